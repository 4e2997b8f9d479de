import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from sklearn.linear_model import Ridge

import whyrec
from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.importers.read_purchases import read_purchases
from whyrec.purchases.features import paper_input
from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.facts import CONTINUOUS_KEYS, Facts
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.paper_input import PaperInput
from whyrec.purchases.features.shop_sales import ShopSales
from whyrec.store.datasets import dataset_info, open_dataset
from whyrec.tsetlin.packing import Columns
from whyrec.tsetlin.rules import Rules


def tiny():
    """Seen from day 100: ann bought tea 100, 40 and 10 days ago, and jam 40 and 5 days ago."""
    rows = [
        ("ann", "tea", 0),
        ("ann", "tea", 60),
        ("ann", "jam", 60),
        ("ann", "tea", 90),
        ("ann", "jam", 95),
        ("bob", "mug", 99),
        ("ann", "mug", 100),
    ]
    sales = pd.DataFrame(rows, columns=["customer", "item", "date"])
    items = pd.DataFrame(
        {"item": ["jam", "mug", "tea"], "kind": ["food", "pots", "food"], "price": [2, 9, 1]}
    )
    data = read_purchases(
        "tiny", sales.assign(date=pd.Timestamp(0) + pd.to_timedelta(sales["date"], "D")), items
    )
    return data, Histories.before(data, np.array([0]), 100)


def test_facts_worked_out_in_full():
    data, ann = tiny()
    facts = Facts(data, np.arange(3), CONTINUOUS_KEYS)
    values = facts.values(ann, ShopSales(data, np.arange(3), 100), np.array([0, 3]), np.arange(3))
    found = dict(zip((attribute.name for attribute in facts.attributes), values))
    fade = {age: 0.5 ** (age / 60) for age in (100, 40, 10, 5)}
    faded = np.array([fade[40] + fade[5], 0, fade[100] + fade[40] + fade[10]])
    expected = {
        "Times bought": [2, 0, 3],
        "Times bought in 90 days": [2, 0, 2],
        "Times bought, faded by age": faded,
        "Share of visits with it": [50, 0, 75],
        "Share of recent visits with it": 100 * faded / sum(fade.values()),
        "Days since last bought": [5, np.nan, 10],
        "Visits since last bought": [0, np.nan, 1],
        "Wait against usual gap": [5 / 35, np.nan, 10 / 45],
        "Customer's visits": [4] * 3,
        "Days since last visit": [5] * 3,
        "Customer's repeat share": [60] * 3,
        "Item's sales in 14 days": [100 / 3] * 3,
        "Item's sales so far": [100 / 3, 100 / 6, 50],
        "Same kind before": [100, 0, 100],
        "Its price against their usual": np.array([2, 3, 1]) * 100 / 3 - 100 * (2 * 2 + 3 * 1) / 15,
    }
    for name, numbers in expected.items():
        np.testing.assert_allclose(found[name], numbers, rtol=1e-5, err_msg=name)


def test_the_papers_input_is_latest_first_and_padded():
    data, ann = tiny()
    paper = PaperInput(data, np.zeros((3, 5), np.float32), 6)
    shown = {
        attribute.name: attribute.show(value)
        for attribute, value in zip(paper.attributes, paper.values(ann)[:, 0])
    }
    slots = ["Latest", "2nd latest", "3rd latest", "4th latest", "5th latest", "6th latest"]
    # Jam and tea were bought at one moment, so the id puts tea later.
    assert [shown[f"{slot} purchase: price"] for slot in slots] == ["2", "1", "1", "2", "1", "missing"]
    assert [shown[f"{slot} purchase: days ago"] for slot in slots[:2]] == ["5 days", "10 days"]


def test_folding_in_matches_implicit():
    bought = sparse.csr_array((np.random.default_rng(0).random((40, 25)) < 0.2).astype(np.float32))
    model = AlternatingLeastSquares(5, paper_input.REGULARISATION, paper_input.CONFIDENCE)
    model.item_factors = paper_input.fit_item_factors(bought, 0)
    expected = model.recalculate_user(np.arange(40), sparse.csr_matrix(bought))
    np.testing.assert_allclose(paper_input.FoldIn(model.item_factors)(bought), expected, atol=1e-4)


def test_affinity_is_ridge_regression_from_the_other_items():
    data = open_dataset(dataset_info("shop"))
    day = data.last_day
    shop_sales, bought = (
        ShopSales(data, np.arange(30), day),
        Histories.before(data, np.arange(160), day).matrix(31).toarray(),
    )
    others = np.delete(np.arange(30), 7)
    expected = Ridge(300, fit_intercept=False).fit(bought[:, others], bought[:, 7]).coef_
    np.testing.assert_allclose(shop_sales.affinity[shop_sales.source_of[others], 7], expected, atol=1e-6)
    assert shop_sales.affinity[shop_sales.source_of[7], 7] == 0


def test_giftshop_follows_the_protocol():
    task = PredictionTask.test(open_dataset(dataset_info("giftshop")), ProtocolSettings())
    assert [task.start - window.start for window in task.training] == [120, 90, 60, 30]
    assert task.held_out(task.catalogue).bought.shape == (1375, 3676)
    assert task.held_out(task.catalogue[:400]).counted.nnz == task.held_out(task.catalogue).bought.nnz
    recent = task.data.sales(task.start - 14, task.start)[task.catalogue]
    assert recent[0] > 0 and (np.diff(recent) <= 0).all()


def test_a_short_history_says_what_is_needed(store):
    whyrec.import_purchases(
        "short", pd.DataFrame({"customer": "a", "item": "x", "date": pd.date_range("2024-01-01", periods=21)})
    )
    with pytest.raises(whyrec.DataError, match=r"span 21 days.*window of 7"):
        whyrec.train("short", "tsetlin")
    assert whyrec.train("short", "tsetlin", window=7).recommend("a")["item"].tolist() == ["x"]


ATTRIBUTES = [
    Attribute("Size", "item", whole=True),
    Attribute("Colour", "item", categories=("red", "tan", "grey")),
]
VALUES = np.array(
    [[size, colour] for size in (0, 1, 2, 3, 4, np.nan) for colour in (0, 1, 2, np.nan)], np.float32
).T
ENCODING = Encoding.fit(ATTRIBUTES, VALUES, (0, 0.4, 0.7, 1))


def test_both_packings_hold_the_same_bits():
    assert ENCODING.low.tolist() == [1, 2, 3, 4, 0, 1, 2]
    np.testing.assert_array_equal(
        ENCODING.columns(VALUES).words[..., 0] & 0xFFFFFF,
        Columns.from_bits(ENCODING.bits(VALUES)).words[..., 0] & 0xFFFFFF,
    )


@given(st.sets(st.integers(0, 13), min_size=1, max_size=5))
def test_folding_never_changes_what_a_clause_does(literals):
    def fired(clause):
        return Rules.from_lists([{tuple(clause): 1}], 7).fired(ENCODING.columns(VALUES))[0].tolist()

    folded = ENCODING.fold(literals)
    assert fired(literals) == ([False] * 24 if folded is None else fired(sum(folded.values(), ())))
    assert (folded is None) == (not any(fired(literals)))


def test_conditions_in_words():
    def words(*literals):
        return [condition.text for condition in ENCODING.conditions(literals, ATTRIBUTES)]

    assert words(0, 1, 10, 4, 12) == ["Size is 2 to 3", "Colour is red"]
    assert words(9, 10, 11, 12) == ["Size is at most 2", "Colour is not red or tan"]
    assert words(2) + words(1, 9) == ["Size is at least 3", "Size is 2"]


@given(st.permutations(CONTINUOUS_KEYS), st.integers(1, len(CONTINUOUS_KEYS)))
def test_a_fact_has_the_same_values_in_any_company_and_order(keys, count):
    data, ann = tiny()
    asked = ann, ShopSales(data, np.arange(3), 100), np.array([0, 3]), np.arange(3)
    every, some = Facts(data, np.arange(3), CONTINUOUS_KEYS), Facts(data, np.arange(3), keys[:count])
    expected = every.values(*asked)[[every.rows[fact.key] for fact in some.attributes]]
    np.testing.assert_array_equal(some.values(*asked), expected)


def test_a_run_keeps_the_facts_that_it_was_trained_on(monkeypatch):
    run = whyrec.train("shop", "buy-again")
    before = run.recommend("c001")
    monkeypatch.setattr(run.config.model_class, "facts", ("visits",))
    pd.testing.assert_frame_equal(whyrec.open_run(run.id).recommend("c001"), before)
    with pytest.raises(whyrec.StoreError, match=r"newer whyrec \(fact 'weather'\)"):
        Facts(run.data, np.arange(3), ["weather"])
