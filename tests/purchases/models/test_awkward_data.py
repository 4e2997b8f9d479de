"""Short, tiny, gappy and many-valued data trains and explains, or says what it needs."""

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples


def short(sales, items, customers):
    return sales[sales["date"] < "2024-01-13"], items, customers


def two_items(sales, items, customers):
    return sales[sales["item"] < "i02"], items[:2], customers


def three_customers(sales, items, customers):
    return sales[sales["customer"] < "c003"], items, None


def gaps(sales, items, customers):
    items = items.assign(price=items["price"].where(items.index % 2 == 0), empty=None, same="x")
    return sales, items[:20], customers.assign(region=customers["region"].where(customers.index < 5))[:100]


def many_values(sales, items, customers):
    others = pd.DataFrame({"customer": [f"x{number}" for number in range(5000)]})
    customers = pd.concat([customers, others], ignore_index=True)
    return sales, items, customers.assign(street=[f"Street {number}" for number in customers.index])


@pytest.mark.parametrize("change", [short, two_items, three_customers, gaps, many_values])
def test_it_trains_explains_and_reports(store, tmp_path, change):
    whyrec.import_purchases("odd", *change(*samples.shop_tables()), window="auto")
    assert "Why this product?" in whyrec.report(tmp_path / "odd.html", purchases="odd").read_text()
    for model in ("tsetlin", "tsetlin-paper"):
        run = whyrec.train("odd", model)
        best = run.recommend("c000", 1).iloc[0]
        explanation = run.explain("c000", best["item"])
        assert np.isclose(explanation.base_values + explanation.values.sum(), best["score"], atol=1e-4)
        assert len(run.recommender.features.profile_encoding) < 1000


def test_the_window_and_the_history_given_at_import_are_every_models_defaults(store):
    info = whyrec.import_purchases("mine", *samples.shop_tables(), window=14, history=3)
    run = whyrec.train("mine", "popularity")
    assert info.settings == {"window": 14, "history": 3} and run.settings["history"] == 3
    assert run.test_start == samples.FIRST_DAY + pd.Timedelta(days=samples.DAYS - 14)


def test_an_import_too_short_to_train_on_says_so_at_once(store):
    info = whyrec.import_purchases("brief", short(*samples.shop_tables())[0])
    assert "span 12 days" in info.caveat and "window of 4 days would work" in info.caveat
