"""The papers' own data. No copy is at hand, so these files are generated in their documented shape."""

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec.store.datasets import dataset_info, open_dataset


@pytest.mark.parametrize("zeros_lost_in", [(), ("sales",), ("articles",), ("sales", "articles")])
def test_hms_files_with_or_without_their_leading_zeros(store, tmp_path, zeros_lost_in):
    sales, items, customers = samples.shop_tables()

    def article(ids, file):
        return "0" * (file not in zeros_lost_in) + "1087750" + ids.str[1:]

    rows = {"t_dat": sales["date"], "customer_id": sales["customer"], "price": 0.05, "sales_channel_id": 2}
    pd.DataFrame(rows | {"article_id": article(sales["item"], "sales")}).to_csv(
        tmp_path / "transactions_train.csv", index=False
    )
    rows = {
        "article_id": article(items["item"], "articles"),
        "product_code": 108775,
        "prod_name": items["name"],
    }
    pd.DataFrame(rows | {"section_name": items["department"], "detail_desc": "Soft, with a strap."}).to_csv(
        tmp_path / "articles.csv", index=False
    )
    rows = {"customer_id": customers["customer"], "FN": [1.0, None] * 80, "age": [None, 30] * 80}
    pd.DataFrame(rows | {"postal_code": "ab12"}).to_csv(tmp_path / "customers.csv", index=False)

    data = open_dataset(whyrec.import_hm("hm", tmp_path))

    assert data.items.loc["0108775004"].to_dict() == {"name": "Thing 4", "section_name": "kitchen"}
    assert data.customers.loc["c001"].to_dict() == {"age": 30, "FN": "no"}
    assert len(data.purchases) == len(sales.drop_duplicates())


@pytest.mark.parametrize("suffix", [".csv", ".csv.gz", ".csv.zip", ".parquet"])
def test_hms_articles_of_one_name_are_told_apart(store, tmp_path, suffix):
    ids = [108775015, 108775044, 108775051, 110065001]
    tables = {
        "transactions_train": {"t_dat": "2020-09-01", "customer_id": "0a", "article_id": ids, "price": 0.05},
        "customers": {"customer_id": ["0a"], "Active": [None], "club_member_status": ["ACTIVE"]},
        "articles": {
            "article_id": ids,
            "product_code": [108775, 108775, 108775, 110065],
            "prod_name": ["Strap top", "Strap top", "Strap top", "Shirt"],
            "colour_group_name": ["Black", "White", "White", "Black"],
        },
    }
    for stem, columns in tables.items():
        table = pd.DataFrame(columns)
        (table.to_parquet if suffix == ".parquet" else table.to_csv)(
            tmp_path / f"{stem}{suffix}", index=False
        )
    data = open_dataset(whyrec.import_hm("hm", tmp_path))
    assert data.items.to_dict("list") == {
        "name": [
            "Strap top, Black",
            "Strap top, White (0108775044)",
            "Strap top, White (0108775051)",
            "Shirt",
        ]
    }
    assert data.prices.tolist() == [0.05] * 4 and data.customers.loc["0a", "Active"] == "no"


def test_a_city_keeps_its_splits_and_loads_only_when_trusted(store, tmp_path, command):
    (folder := tmp_path / "gijon" / "data_10+10").mkdir(parents=True)
    vectors = np.random.default_rng(0).random((6, 1536), np.float32)
    ids = ["id_user", "id_restaurant", "id_img"]
    train = pd.DataFrame(
        [(0, 0, 0, 1)] * 20 + [(1, 1, 1, 1), (1, 2, 5, 1), (0, 1, 1, 0)], columns=[*ids, "take"]
    )
    tables = {
        "IMG_VEC": vectors,
        "TRAIN_IMG": train,
        "DEV_IMG": pd.DataFrame([(1, 0, 2, 1, 0), (1, 0, 0, 0, 0)], columns=[*ids, "is_dev", "id_test"]),
        "TEST_IMG": pd.DataFrame([(0, 1, 3, 1, 0), (0, 1, 1, 0, 0)], columns=[*ids, "is_dev", "id_test"]),
    }
    for name, content in tables.items():
        pd.to_pickle(content, folder / name)

    assert "--trust-pickle" in command("import", "brie", "gijon", folder.parent)[2]
    assert command("import", "brie", "gijon", folder.parent, "--trust-pickle")[0] == 0

    data = open_dataset(dataset_info("gijon"))
    splits = dict(zip(data.photos, data.table["split"]))
    assert splits == {"0": "train", "1": "train", "5": "train", "2": "validation", "3": "test"}
    np.testing.assert_array_equal(data.subject[data.photo("5")], vectors[5])


def test_no_other_importer_unpickles(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    with pytest.raises(whyrec.DataError, match=r"as a \.npy array"):
        whyrec.import_photos("objects", samples.gallery_tables()[0], tmp_path / "objects.npy")
