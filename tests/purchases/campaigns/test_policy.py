from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import whyrec
from whyrec import Policy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter

POLICY = Policy(
    {"department": "toys", "item": ["i00", "i04"]}, {"department": 4}, new_at_least=3, not_bought_in=20
)


@pytest.fixture(scope="module")
def card():
    return whyrec.train("shop", "card")


@pytest.mark.parametrize("model", ["card", "buy-again", "popularity"])
def test_every_list_keeps_the_policy_and_is_full(model):
    run = whyrec.train("shop", model)
    lists, data = pd.concat(run.lists(top=6, policy=POLICY, voice="shopper")), run.data
    assert set(lists["customer"]) == set(data.customers.index)
    for customer, own in lists.groupby("customer"):
        bought, departments = data.purchases_of(customer), data.items["department"][own["item"]]
        lately = bought["item"][bought["date"] > data.purchases["date"].max() - pd.Timedelta(days=20)]
        assert len(own) == 6 and own["score"].is_monotonic_decreasing
        assert not {"i00", "i04", *lately} & set(own["item"]) and "toys" not in set(departments)
        assert departments.value_counts().max() <= 4 and (~own["item"].isin(bought["item"])).sum() >= 3
    assert (
        run.recommend("c001", 6, policy=POLICY)["item"].tolist()
        == lists.query("customer == 'c001'")["item"].tolist()
    )


def test_an_empty_policy_changes_nothing(card):
    people = ["c001", {"purchases": []}, "c002"]
    pd.testing.assert_frame_equal(card.recommend(people, policy=Policy()), card.recommend(people))
    assert card.policy_cost(Policy())["after"] == pytest.approx(card.policy_cost(Policy())["before"])


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(0, 2), st.integers(1, 2))
def test_a_list_is_as_long_as_any_that_the_policy_allows(seed, top, new, most):
    rng, new = np.random.default_rng(seed), min(new, top)
    items = pd.DataFrame(
        {name: pd.Categorical(rng.choice(list("xyz"), 8)) for name in "ab"}, list("01234567")
    )
    scores, before = rng.permutation(8).astype(float), rng.random(8) < 0.6

    def standing(chosen):
        fits = all(items[name].iloc[list(chosen)].value_counts().max() <= most for name in "ab")
        return fits, min(new, np.count_nonzero(~before[list(chosen)])), len(chosen)

    codes = np.array([items[name].cat.codes for name in "ab"])
    sets = [one for size in range(1, top + 1) for one in combinations(range(8), size)]
    best = max(
        (one for one in sets if all(np.bincount(row).max() <= most for row in codes[:, one])),
        key=lambda one: (min(new, np.count_nonzero(~before[list(one)])), len(one)),
    )
    try:
        limits = PolicyFilter(
            Policy({}, {"a": most, "b": most}, new), SimpleNamespace(items=items), np.arange(8), top
        )
    except whyrec.SettingError:
        assert len(best) < new
    else:
        assert standing(limits.choose(scores, before)) == standing(best)


def test_what_was_left_out_is_explained(card):
    plain, policy = (
        card.recommend("c001")["item"],
        Policy({"item": card.recommend("c001")["item"][0]}, {"department": 2}),
    )
    gone = card.left_out("c001", policy)
    assert set(gone["item"]) == set(plain) - set(card.recommend("c001", policy=policy)["item"])
    assert gone["reason"][0] == "first by score, left out because it is excluded"
    assert (
        gone["reason"][1]
        == "fourth by score, left out because the list already has two whose department is “kitchen”"
    )


def test_the_cost_is_that_of_the_lists_themselves(card):
    start, window = card.test_start - pd.Timedelta(days=30), card.recommender.validation_window
    precisions = []
    for customer in card.data.customers.index[window.customers]:
        bought = card.data.purchases_of(customer)
        bought = set(bought["item"][bought["date"].between(start, card.test_start, "left")])
        hits = card.recommend(customer, 12, start, policy=Policy({"department": "toys"}))["item"].isin(bought)
        precisions.append((hits.cumsum() / (hits.index + 1))[hits].sum() / min(12, len(bought)))
    cost = card.policy_cost(Policy({"department": "toys"}))
    assert cost["after"] == pytest.approx(np.mean(precisions))
    assert cost["low"] < cost["after"] - cost["before"] < cost["high"] < 0


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"exclude": {"department": "toy"}}, "Did you mean 'toys'"),
        ({"exclude": {"departmen": "toys"}}, "Did you mean 'department'"),
        ({"exclude": {"item": "i99"}}, "Unknown item 'i99'"),
        ({"exclude": {"price": 3}}, "Unknown price '3'"),
        ({"exclude": {"department": ["toys", "garden", "kitchen"]}}, "excludes all 31"),
        ({"exclude": ["toys"]}, "must be a dict"),
        ({"at_most": {"department": 0}}, "1 or more"),
        ({"at_most": {"department": 1}, "new_at_least": 4}, "lists of only 3"),
        ({"new_at_least": 13}, "13 new items in a list of 12"),
        ({"not_bought_in": -1}, "0 or more"),
        ({"in_stock": ["1", "2"]}, "leading zeros"),
    ],
)
def test_a_policy_that_cannot_be_used_says_why_at_once(card, fields, message):
    with pytest.raises(whyrec.WhyrecError, match=message):
        card.lists(policy=Policy(**fields))


def test_a_policy_that_keeps_all_lists_short_says_so(card, caplog):
    assert len(card.recommend("c001", policy=Policy(at_most={"department": 2}))) == 6
    assert "only 6, not 12" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "item,stock\ni01,3\ni02,0\ni03,-1\ni04,\ni05,0\ni05,2\n",
        "Stock on Monday\n\nSKU;Name;Qty on hand\ni01;a;1.200,5\ni02;b;0,0\n;;\ni05;c;7\n",
        "Product ID\tAvailable\tOn hand\ni01\tYES\t1\ni02\tOut of stock\t4\ni05\tIn stock\t1\n",
    ],
)
def test_stock_is_read_as_it_is_saved(tmp_path, card, content):
    (path := tmp_path / "stock.csv").write_text(content)
    assert set(card.recommend("c001", policy=Policy(stock=path))["item"]) == {"i01", "i05"}


@pytest.mark.parametrize(
    ("content", "message"),
    [("item,colour\ni01,red\n", "no stock column"), ("item,stock\ni01,soon\n", "'soon'")],
)
def test_stock_that_is_unclear_is_refused(tmp_path, content, message):
    (path := tmp_path / "stock.csv").write_text(content)
    with pytest.raises(whyrec.DataError, match=message):
        Policy(stock=path)


def test_a_policy_is_saved_with_its_dataset_and_goes_with_it(store):
    from tests.support import samples

    whyrec.import_purchases("mine", *samples.shop_tables(customers=12))
    assert whyrec.open_policy("mine") == Policy()
    whyrec.save_policy("mine", POLICY)
    with pytest.raises(whyrec.UnknownNameError):
        whyrec.save_policy("mine", Policy({"item": "absent"}))
    assert whyrec.open_policy("mine") == POLICY
    whyrec.delete_dataset("mine")
    assert not list(store.glob("policies/*"))
