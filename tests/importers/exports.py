"""One small shop's sales, and the shapes in which shop systems export them."""

import numpy as np
import pandas as pd

from whyrec.importers.import_purchases import read_and_check_purchases

NAMES = np.array(["Teapot", "Candle", "Notebook", "Apron", "Basket", "Lantern"])


def _lines():
    rows = [(order, line) for order in range(18) for line in range(1 + order % 3)]
    order, line = np.array(rows).T
    product, person = (order + 2 * line + order // 6) % 6, order % 5
    return pd.DataFrame(
        {
            "order": 2001 + order,
            "line": line + 1,
            "person": person + 1,
            "email": [f"buyer{number}@example.com" for number in person + 1],
            "sku": [f"SK-{number}" for number in product],
            "name": NAMES[product],
            "date": (pd.Timestamp("2024-01-15") + pd.to_timedelta(6 * order, "D")).strftime("%Y-%m-%d"),
            "quantity": 1 + order % 4,
            "price": 2.5 + product,
        }
    )


# 36 lines of 18 orders, by 5 people, of 6 products.
LINES = _lines()
FIRST = LINES["line"] == 1


def export(**columns):
    """A table with these headers. A value names a column of `LINES`, or is the column itself."""
    return pd.DataFrame(
        {name: LINES[value] if isinstance(value, str) else value for name, value in columns.items()}
    )


def plain(**more):
    return export(customer="email", item="sku", date="date", **more)


def read(table, *others, **options):
    return read_and_check_purchases("shop", table, *others, **options)


def bought(data):
    rows = data.purchases
    days = rows["date"].dt.strftime("%Y-%m-%d")
    return set(zip(data.customers.index[rows["customer"]], data.items.index[rows["item"]], days))


def expected(customer="email", item="sku", rows=slice(None)):
    return set(LINES[rows][[customer, item, "date"]].astype(str).itertuples(index=False, name=None))


def warned(data):
    return " ".join(data.info.reading.warnings)
