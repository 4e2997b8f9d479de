import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec import Policy
from whyrec.purchases.features.item_similarity import text_vectors


@pytest.fixture(scope="module")
def run():
    return whyrec.train("shop", "popularity")


def baskets_of(run):
    """Each basket's day, and its set of ids."""
    sales = run.data.purchases.assign(id=run.data.items.index[run.data.item_of], day=run.data.day_of)
    return [(day, set(ids)) for (_, day), ids in sales.groupby(["customer", "day"])["id"]]


@pytest.mark.parametrize("basket", [["i01"], ["i02", "i03", "i30"]])
def test_scores_follow_the_documented_formula(run, basket):
    ids = run.data.items.index
    both, sales = np.zeros((len(ids), len(ids))), np.zeros(len(ids))
    for day, items in baskets_of(run):
        age, held = run.data.last_day - day, ids.isin(items)
        both += np.outer(held, held) * 0.5 ** (age / 180) / max(len(items) - 1, 1) ** 0.5
        sales += held * 0.5 ** (age / 7)
    sales, totals, vectors = sales / sales.max(), both.diagonal() + 25, text_vectors(run.data).toarray()
    prior = 0.3 * (vectors @ vectors.T) ** 2 * np.sqrt(sales + 0.001) + 0.1 * sales / len(basket) ** 0.5
    parts = ((totals.max() / totals) ** 0.2 * both + 25 * prior) / totals[:, None]
    expected = pd.Series(parts[ids.isin(basket)].sum(axis=0), ids).drop(basket).nlargest(8)
    block = run.goes_with(basket, 8)
    assert list(block) == ["item", "name", "score", "reason"] and block["item"].tolist() == list(
        expected.index
    )
    assert block["score"].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)


def test_every_reason_is_true(run, tmp_path):
    blocks = pd.read_parquet(run.write_goes_with(tmp_path / "blocks.parquet", 30))
    baskets, items = [basket for _, basket in baskets_of(run)], run.data.items
    kinds, lately = set(), run.data.sales(run.data.last_day - 13, run.data.last_day + 1)
    for row in blocks.itertuples():
        kinds.add(kind := row.reason.removesuffix(" " + items["name"][row.product]))
        own = [basket for basket in baskets if row.product in basket]
        shared = sum(row.item in basket for basket in own)
        assert {
            "Often bought with": shared >= max(5, len(own) / 20),
            "Also bought with": shared > 0,
            "Similar to": items["department"][row.item] == items["department"][row.product],
            "One of our best sellers this fortnight": (lately >= lately[run.data.item(row.item)]).sum() <= 7,
            "From our range": shared == 0,
        }[kind]
    assert len(kinds) == 5


def test_an_unsold_product_gets_what_it_is_like(run):
    block = run.goes_with("i30")
    assert set(run.data.items["department"][block["item"]]) == {"garden"}
    assert set(block["reason"]) == {"Similar to Thing 30"}


def test_no_purchase_from_as_of_on_is_used(store):
    sales, items, _ = samples.shop_tables(customers=60)
    day = samples.FIRST_DAY + pd.Timedelta(days=100)
    blocks = []
    for name, kept in (("whole", sales), ("cut", sales[sales["date"] < day])):
        whyrec.import_purchases(name, kept, items)
        run = whyrec.train(name, "popularity", validation=False)
        blocks.append(run.goes_with(["i01", "i05"], 31, day))
    pd.testing.assert_frame_equal(*blocks)
    assert len(run.goes_with("i01", as_of="2000-01-01")) == 6


def test_an_item_first_sold_in_the_test_window_can_be_offered(store):
    sales, _, _ = samples.shop_tables(customers=60)
    late = sales[sales["date"] >= samples.TEST_START].assign(item="new")
    whyrec.import_purchases("mine", pd.concat([sales, late]))
    run = whyrec.train("mine", "popularity", validation=False)
    assert "new" in run.goes_with("i01")["item"].array
    assert "new" not in run.goes_with("i01", 99, run.test_start)["item"].array
    assert len(run.goes_with("new", as_of=run.test_start)) == 6


def test_a_policy_holds_and_an_excluded_product_is_never_named(run):
    stocked = [f"i{number:02}" for number in range(2, 20)]
    policy = Policy({"item": "i01"}, {"department": 2}, new_at_least=9, in_stock=stocked)
    block, free = run.goes_with("i01", policy=policy), run.goes_with("i01", 30)
    free = free[free["item"].isin(stocked)]
    expected = free.groupby(run.data.items["department"][free["item"]].array).head(2)
    assert block["item"].tolist() == expected["item"].tolist()
    assert not block["reason"].str.contains("Thing").any()
    assert run.goes_with("i01", policy=Policy(in_stock=["i01"])).empty


def test_the_file_and_the_command_give_the_librarys_blocks(run, command, tmp_path, monkeypatch):
    monkeypatch.setattr("whyrec.purchases.campaigns.goes_with._BATCH_PAIRS", 200)
    assert command("goes-with", "shop", "popularity", "-o", tmp_path / "blocks.csv", "--top", 3)[0] == 0
    blocks = pd.read_csv(tmp_path / "blocks.csv")
    assert blocks["rank"].tolist() == [1, 2, 3] * 31
    for product, block in blocks.groupby("product"):
        found = block.iloc[:, 2:].reset_index(drop=True)
        pd.testing.assert_frame_equal(found, run.goes_with(product, 3))
    printed = command("goes-with", "shop", "popularity", "i01", "i04", "--json")[1]
    assert printed == run.goes_with(["i04", "i01", "i01"]).to_dict("records")
    assert "either" in command("goes-with", "shop", "popularity")[2]


def test_a_basket_dated_today_counts_and_moves_nobody_elses_list():
    run = whyrec.train("shop", "buy-again")
    visitor = {"purchases": [("i29", "2031-05-06 14:30")]}
    alone = run.recommend(visitor, 3)
    pd.testing.assert_frame_equal(alone, run.recommend(visitor, 3, "2031-05-07"))
    assert alone["item"][0] == "i29" and run.record(visitor)["purchases"] == [("i29", "2031-05-06T14:30:00")]
    together = pd.concat([alone, run.recommend("c001", 3)], ignore_index=True)
    pd.testing.assert_frame_equal(run.recommend([visitor, "c001"], 3), together)
    with pytest.raises(whyrec.SettingError, match="as_of='2031-05-07'"):
        run.explain([visitor, "c001"], "i29")
