"""Reading the two papers' own data, H&M's sales and BRIE's cities, from the files that their authors had."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.data.column_names import columns_named_like
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.importers.read_purchases import build_dataset
from whyrec.importers.sales.attribute_tables import AttributeTable
from whyrec.importers.sales.import_options import ImportOptions
from whyrec.importers.tables.value_parsing import as_ids, is_positive, map_distinct

_ARTICLE_COLUMNS = (
    "product_type_name",
    "product_group_name",
    "index_group_name",
    "graphical_appearance_name",
    "section_name",
)
_CUSTOMER_COLUMNS = ("FN", "Active", "club_member_status", "fashion_news_frequency", "age")


def _hm_file(folder: Path, stem: str) -> Path:
    for suffix in (".csv", ".csv.gz", ".csv.zip", ".zip", ".parquet"):
        if (path := folder / f"{stem}{suffix}").is_file():
            return path
    raise DataError(f"{folder} has no {stem}.csv. Unpack H&M's three files into one folder.")


def read_hm(name: str, folder: Path, max_rows: int | None = None) -> PurchaseData:
    """Read H&M's files, with the paper's five article attributes and every customer one but the postcode."""
    sales = _hm_file(folder, "transactions_train")
    wanted = partial(_wanted_columns, "item", [*_ARTICLE_COLUMNS, "colour_group_name"])
    articles = AttributeTable("item", _hm_file(folder, "articles"), _article_ids, wanted, _prepare_articles)
    wanted = partial(_wanted_columns, "customer", _CUSTOMER_COLUMNS)
    customers = AttributeTable("customer", _hm_file(folder, "customers"), as_ids, wanted, _prepare_customers)
    return build_dataset(name, sales, articles, customers, ImportOptions(max_rows=max_rows))


def _article_ids(ids: pd.Series) -> pd.Series:
    """Pad H&M's article ids to ten digits. Many copies have lost the leading zero in one file or in all."""
    return as_ids(ids).str.zfill(10)


def _wanted_columns(role: str, attributes: Sequence[str], head: pd.DataFrame) -> list[str]:
    """Pick from a table's header the id of `role`, the name and `attributes`."""
    ids, names = columns_named_like(list(head), role), columns_named_like(list(head), "name")
    return [*ids[:1], *names[:1], *head.columns.intersection(attributes)]


def _prepare_articles(articles: pd.DataFrame) -> pd.DataFrame:
    """Keep the paper's attributes of H&M's articles, and add the id to any name that several share.

    The colour is part of the name by now.
    """
    if "name" in articles:
        shared = articles["name"].duplicated(keep=False)
        articles["name"] = articles["name"].mask(shared, articles["name"] + " (" + articles["item"] + ")")
    return articles.filter(["item", "name", *_ARTICLE_COLUMNS])


def _prepare_customers(people: pd.DataFrame) -> pd.DataFrame:
    """Keep the paper's attributes of H&M's customers, with their two flags as yes or no."""
    # These two hold 1.0 or nothing.
    for flag in people.columns.intersection(["FN", "Active"]):
        is_set = map_distinct(people[flag], is_positive).fillna(False).to_numpy(np.intp)
        people[flag] = pd.array(["no", "yes"], "str").take(is_set)
    return people.filter(["customer", *_CUSTOMER_COLUMNS])


def read_city(folder: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """Read [user, item, photo, split] and the photos' embeddings from one of BRIE's city folders.

    The city keeps its authors' training, validation and test photos, and whyrec's protocol builds the test
    cases. The files are pickles, and unpickling can run any code.
    """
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
