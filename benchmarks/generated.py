"""Generated datasets of the papers' sizes. They measure time and memory, and say nothing of quality."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import whyrec

CITIES = {"gijon": (5_139, 598, 18_679), "london": (134_816, 13_888, 479_798)}


def _skewed(rng, count, draws, power):
    """Draw each of `count` values once, and the other draws with long-tailed popularity."""
    odds = (np.arange(count) + 10.0) ** -power
    return rng.permutation(np.r_[np.arange(count), rng.choice(count, draws - count, p=odds / odds.sum())])


def import_city(name, training_photos=None):
    """Import generated photos of the size of one of the BRIE paper's cities.

    With `training_photos`, that many are in the training split and the rest in the test split.
    """
    users, items, photos = CITIES[name]
    rng = np.random.default_rng(0)
    user, item = _skewed(rng, users, photos, 0.6), _skewed(rng, items, photos, 0.7)
    table = pd.DataFrame({"user": user, "item": item, "photo": np.arange(photos)})
    if training_photos:
        table["split"] = np.where(table.index < training_photos, "train", "test")
    tastes = rng.random((256, 1536), np.float32)
    embeddings = np.empty((photos, 1536), np.float16)
    for rows in np.array_split(np.arange(photos), 64):
        embeddings[rows] = rng.random((len(rows), 1536), np.float32) + 0.2 * tastes[user[rows] % 256]
    return whyrec.import_photos(name, table, embeddings, words=("diner", "restaurant")).name


def import_shop(name="shop", customers=200_000, items=28_729, purchases=940_816, days=180):
    """Import a generated shop, whose attributes are about as varied as the five in the Tsetlin paper."""
    rng = np.random.default_rng(0)
    customer, item = _skewed(rng, customers, purchases, 0.4), _skewed(rng, items, purchases, 0.85)
    # Two purchases in five stay within the customer's own tenth of the catalogue.
    loyal = (rng.random(purchases) < 0.4) & (item < items // 2)
    item = np.where(loyal, item - item % 10 + customer % 10, item)
    day = rng.integers(days, size=purchases)
    sales = pd.DataFrame({"customer": customer, "item": item, "day": day})
    while (twice := sales.duplicated()).any():
        sales.loc[twice, "day"] = rng.integers(days, size=twice.sum())
    sales["date"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(sales.pop("day"), "D")
    sizes = {"type": 120, "group": 15, "index": 5, "look": 30, "section": 55}
    attributes = {
        key: np.char.add(key, _skewed(rng, size, items, 1).astype(str)) for key, size in sizes.items()
    }
    attributes["index"] = np.char.add("index", (np.arange(items) % 5).astype(str))
    people = {"age": rng.integers(16, 80, customers), "member": rng.choice(["yes", "no"], customers)}
    item_table = pd.DataFrame({"item": np.arange(items), **attributes})
    return whyrec.import_purchases(
        name, sales, item_table, pd.DataFrame({"customer": np.arange(customers), **people})
    ).name


def write_hm(folder, scale):
    """Write H&M's three files: two years of baskets, 64-digit customer ids and 10-digit article ids."""
    rows, customers, items = (int(scale * size) for size in (31_000_000, 1_400_000, 105_000))
    rng = np.random.default_rng(0)
    people = pa.array([rng.bytes(32).hex() for _ in range(customers)])
    articles = pa.array([f"{108_775_000 + 7 * number:010}" for number in range(items)])
    days = pa.array(pd.date_range("2018-09-20", periods=734).strftime("%Y-%m-%d"))
    plain = csv.WriteOptions(quoting_style="none")

    baskets = np.sort(rng.integers(rows // 3, size=rows))
    customer = _skewed(rng, customers, rows // 3, 0.45)[baskets]
    item = _skewed(rng, items, rows, 0.6)
    loyal = (rng.random(rows) < 0.4) & (item < items // 2)
    item = np.where(loyal, item - item % 10 + customer % 10, item)
    sales = {
        "t_dat": pa.DictionaryArray.from_arrays(baskets * len(days) // (rows // 3), days),
        "customer_id": pa.DictionaryArray.from_arrays(customer, people),
        "article_id": pa.DictionaryArray.from_arrays(item, articles),
        "price": rng.integers(100, 6000, rows) / 59_000,
        "sales_channel_id": rng.integers(1, 3, rows),
    }
    csv.write_csv(pa.table(sales), folder / "transactions_train.csv", plain)

    sizes = {"prod": items // 2, "product_type": 131, "product_group": 19, "index_group": 5}
    sizes |= {"graphical_appearance": 30, "section": 56}
    columns = {
        f"{key}_name": [f"{key} {n}" for n in _skewed(rng, size, items, 1)] for key, size in sizes.items()
    }
    csv.write_csv(pa.table({"article_id": articles, **columns}), folder / "articles.csv", plain)
    columns = {
        flag: pa.array(np.ones(customers), mask=rng.random(customers) < 0.65) for flag in ("FN", "Active")
    }
    columns |= {
        "club_member_status": rng.choice(["ACTIVE", "PRE-CREATE", "LEFT CLUB"], customers),
        "fashion_news_frequency": rng.choice(["NONE", "Regularly", "Monthly"], customers),
        "age": pa.array(rng.integers(16, 90, customers), mask=rng.random(customers) < 0.01),
        "postal_code": people.take(rng.integers(customers // 4, size=customers)),
    }
    csv.write_csv(pa.table({"customer_id": people, **columns}), folder / "customers.csv", plain)
