"""The two papers' own data, in the files that their authors had."""

from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.data.reading.purchases import read_purchases
from whyrec.data.reading.roles import read_table
from whyrec.data.reading.values import as_ids
from whyrec.errors import DataError

_ARTICLE_COLUMNS = (
    "product_type_name",
    "product_group_name",
    "index_group_name",
    "graphical_appearance_name",
    "section_name",
)
_CUSTOMER_COLUMNS = ("FN", "Active", "club_member_status", "fashion_news_frequency", "age")


def _hm_file(folder: Path, stem: str) -> Path:
    for suffix in (".csv", ".csv.gz", ".parquet"):
        if (path := folder / f"{stem}{suffix}").is_file():
            return path
    raise DataError(f"{folder} has no {stem}.csv. Unpack H&M's three files into one folder.")


def read_hm(name: str, folder: Path) -> PurchaseData:
    """With the five article attributes that the paper uses, and every customer attribute but the postcode."""
    sales, articles, customers = (
        _hm_file(folder, stem) for stem in ("transactions_train", "articles", "customers")
    )
    items = read_table(articles, ("item",), ("name",), {}).filter(["item", "name", *_ARTICLE_COLUMNS])
    people = read_table(customers, ("customer",), (), {}).filter(["customer", *_CUSTOMER_COLUMNS])
    # These two hold 1.0 or nothing.
    for flag in people.columns.intersection(["FN", "Active"]):
        people[flag] = np.where(pd.to_numeric(people[flag], errors="coerce") > 0, "yes", "no")
    # Article ids have ten digits, and many copies have lost the leading zero in one file or in all.
    return read_purchases(name, sales, items, people, item_ids=lambda ids: as_ids(ids).str.zfill(10))


def read_city(folder: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """[user, item, photo, split] and its embeddings, from a BRIE city folder. Unpickling can run any code."""
    root = folder / "data_10+10" if (folder / "data_10+10").is_dir() else folder

    def load(name: str) -> pd.DataFrame:
        if not (root / name).is_file():
            raise DataError(f"{root} has no {name}. Name a city's folder, such as data/gijon.")
        try:
            return pd.read_pickle(root / name, compression=None)
        except Exception as error:
            raise DataError(f"Cannot read {root / name} as a pickle ({type(error).__name__}).") from error

    def positives(name: str, flag: str, split: str) -> pd.DataFrame:
        rows, names = load(name), {"id_user": "user", "id_restaurant": "item", "id_img": "photo"}
        if not isinstance(rows, pd.DataFrame) or not {flag, *names} <= set(rows):
            raise DataError(f"{root / name} must be a table with {', '.join(names)} and {flag}.")
        kept = rows.loc[rows[flag] == 1, list(names)].drop_duplicates().astype(int)
        return kept.rename(columns=names).assign(split=split)

    # A photo keeps its first split. TRAIN_DEV_IMG repeats the training photos, and adds validation ones.
    parts = [
        positives("TEST_IMG", "is_dev", "test"),
        positives("DEV_IMG", "is_dev", "validation"),
        positives("TRAIN_IMG", "take", "train"),
    ]
    if (root / "TRAIN_DEV_IMG").is_file():
        parts.append(positives("TRAIN_DEV_IMG", "take", "validation"))
    table = pd.concat(parts).drop_duplicates(["user", "item", "photo"], ignore_index=True)
    vectors = np.asarray(load("IMG_VEC"), np.float32)
    if not table["photo"].between(0, len(vectors) - 1).all():
        raise DataError(f"IMG_VEC has {len(vectors):,} rows, and the tables name photos beyond them.")
    return table, vectors[table["photo"]]
