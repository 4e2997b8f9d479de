"""The words of a points model's condition are true of the raw purchases."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples
from tests.support.order_book import OrderBook
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses


def every_condition(reading, bank):
    """Each that a rule could hold: one side of a threshold, or a range between two."""
    encoding, offset = reading.encoding(bank)
    for source in np.unique(encoding.source):
        features = np.flatnonzero(encoding.source == source).tolist()
        clauses = [[feature] for feature in features]
        if reading.attributes[offset + source].categories is None:
            clauses += [[feature + len(encoding)] for feature in features]
        if bank == "shared":
            clauses += [[low, high + len(encoding)] for low, high in combinations(features, 2)]
        for clause in clauses:
            yield from encoding.conditions(clause, reading.attributes, offset)


@pytest.mark.parametrize("as_of", ["2024-02-10", "2024-06-29"])
def test_every_possible_condition_means_what_it_says(as_of):
    sales, items, customers = samples.shop_tables()
    run, seen = whyrec.train("shop", "tsetlin"), set()
    book = OrderBook(
        sales, items.set_index("item"), customers.set_index("customer"), pd.Timestamp(as_of), run.tastes()
    )
    for customer, item in [("c000", "i00"), ("c002", "i05"), ("c017", "i29"), ("c040", "i01")]:
        for one in (item, run.recommend(customer, 1, as_of)["item"][0]):
            reading, assistant = (
                ItemClauses(run.recommender.model, run.recommender.place(one)),
                book.reader(customer, one),
            )
            values = reading.values(run.recommender.histories(customer, as_of))[0]
            for condition in (*every_condition(reading, "shared"), *every_condition(reading, "own")):
                holds = condition.holds(values[condition.attribute])
                # A condition on another product, or on a taste, is the same for each of a customer's items.
                if "“" in condition.text and one != item:
                    continue
                assert assistant.holds(condition.text) == holds, (customer, one, condition.text)
                seen.add((condition.text, holds))
    assert len({text for text, holds in seen if holds}) > 150


@pytest.mark.real_data
@pytest.mark.parametrize("model", ["tsetlin", "card"])
def test_a_shop_assistant_gets_the_same_score_on_real_sales(model):
    run = whyrec.train("giftshop", model, validation=False)
    book = OrderBook.of(run.data, run.test_start, run.tastes() if run.has_tastes else None)
    for customer in run.data.customers.index[:1000:200]:
        for only_new in (False, True):
            best = run.recommend(customer, 1, run.test_start, exclude_bought=only_new).iloc[0]
            assistant, rules = book.reader(customer, best["item"]), run.clauses(best["item"])
            fires = [all(map(assistant.holds, text.split("; "))) for text in rules["text"]]
            assert rules["weight"][fires].sum() == best["score"]


@pytest.mark.real_data
def test_thresholds_do_not_depend_on_the_data():
    one, other = (
        whyrec.train(dataset, "card", validation=dataset != "giftshop").recommender.features
        for dataset in ("shop", "giftshop")
    )
    for key in ("bought", "last_bought", "in_share_of_visits", "pace"):
        thresholds = [f.fact_encoding.low[f.fact_encoding.source == f.facts.rows[key]] for f in (one, other)]
        np.testing.assert_array_equal(*thresholds)


def test_items_with_no_real_value_of_a_trait_share_nothing(store):
    sales, items, _ = samples.shop_tables(customers=30, items=9)
    whyrec.import_purchases("shop", sales, items.assign(theme=["None", "Other", "birds"] * 3 + ["birds"]))
    run = whyrec.train("shop", "card")
    record = {"purchases": [(item, "2024-06-01") for item in ("i00", "i01", "i02")]}
    counts = [
        run.explain(record, item)["Purchases with its theme"].display_data for item in ("i03", "i04", "i05")
    ]
    assert counts == ["0", "0", "1"]
