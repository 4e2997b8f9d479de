"""Reasons are few, add up, are true, and point the way that they moved the score."""

import re

import pandas as pd
import pytest

import whyrec
from tests.support.order_book import OrderBook
from whyrec.purchases.explain.analyst_sentences import REMAINDER

BAD_NEWS = re.compile(r"\b(not|never|under|below|little|none|far)\b| 0%| 0 times")


@pytest.fixture(params=["tsetlin", "card", "tsetlin-paper", "buy-again"])
def run(request):
    return whyrec.train("shop", request.param)


def test_at_most_five_lines_and_a_remainder_add_up_to_the_score(run):
    for row in run.recommend(["c002", "c011"], 100).iloc[::10].itertuples():
        reasons = run.reasons(row.customer, row.item)
        assert (reasons["reason"] != REMAINDER).sum() <= 5 and reasons["reason"].is_unique
        assert reasons["contribution"].sum() == pytest.approx(row.score, abs=1e-4)


def test_a_contrast_adds_up_to_the_gap_either_way_round(run):
    scores = run.recommend("c002", 100, run.test_start).set_index("item")["score"]
    for item, other in (scores.index[[0, 1]], scores.index[[-1, 2]], scores.index[[4, 4]]):
        there, back = (run.contrast("c002", *pair, run.test_start) for pair in ((item, other), (other, item)))
        assert list(there) == ["reason", "contribution"] and len(there) <= 6
        assert there["contribution"].sum() == pytest.approx(scores[item] - scores[other], abs=1e-4)
        assert back["contribution"].sum() == pytest.approx(scores[other] - scores[item], abs=1e-4)
    with pytest.raises(whyrec.UnknownNameError, match="Did you mean"):
        run.contrast("c002", "i01", "i1")


def test_a_contrast_names_only_what_differs():
    run = whyrec.train("shop", "card")
    record = {"purchases": [("i03", f"2024-06-0{day}") for day in (1, 2, 3)]}
    lines = run.contrast(record, "i03", "i06")["reason"]
    assert ": 3 against 0" in lines[0] and not lines.str.contains("department").any()


@pytest.mark.real_data
@pytest.mark.parametrize("model", ["tsetlin", "card"])
def test_on_real_sales_a_reason_for_is_good_news_and_one_against_is_bad(model):
    run = whyrec.train("giftshop", model, validation=False)
    book, signs = OrderBook.of(run.data, run.test_start, run.tastes() if run.has_tastes else None), set()
    for customer in run.data.customers.index[:2000:100]:
        for item in run.recommend(customer, 400, run.test_start)["item"].iloc[[0, 5, 60, 399]]:
            assistant = book.reader(customer, item)
            for reason, points in run.reasons(customer, item, run.test_start).itertuples(index=False):
                plain = re.sub(r" ?\(?“.*?”\)?", "", reason)
                if reason != REMAINDER:
                    assert bool(BAD_NEWS.search(plain)) == (points < 0), reason
                    signs.add(points > 0)
                if "goes with" in reason:
                    assert all(assistant.holds(f"they bought {name}") for name in re.findall("“.*?”", reason))
                elif found := re.fullmatch(r"(.* of the “(.+)” products), (.*?)( \(\d+ more of .*)?", reason):
                    is_one = item in book.tastes[found[2]]
                    assert assistant.holds(found[1]) and is_one == (found[3] == "and this is another")
                elif reason != REMAINDER and "does well" not in reason:
                    first, _, second = plain.partition(", and ")
                    subject = "" if second.startswith(("it ", "they ")) else f"{first.split()[0]} "
                    assert assistant.holds(first) and (not second or assistant.holds(subject + second))
    assert signs == {True, False}


@pytest.mark.parametrize("model", ["tsetlin", "card", "buy-again"])
def test_a_quiet_fortnight_is_never_the_reason_for_a_staple(store, model):
    first = pd.Timestamp("2024-01-01")
    rows = [(f"c{one}", "staple", 2 * one + 28 * month) for one in range(8) for month in range(5)]
    rows += [(f"c{one}", f"rare {one}", one) for one in range(8)] + [("c3", "rare 3", 150)]
    rows = [(customer, item, first + pd.Timedelta(days=day)) for customer, item, day in rows]
    whyrec.import_purchases("quiet", pd.DataFrame(rows, columns=["customer", "item", "date"]))
    reasons = whyrec.train("quiet", model).reasons("c0", "staple")
    praise = reasons.loc[reasons["contribution"] > 0, "reason"]
    assert len(praise) and not praise.str.contains("14 days").any() and not any(map(BAD_NEWS.search, praise))


def test_repeats_and_new_items_are_listed_apart():
    run = whyrec.train("shop", "tsetlin")
    whole, bought = run.recommend("c002", 100)["item"], set(run.data.purchases_of("c002")["item"])
    again, new = run.repeats_and_new("c002", 3, None).values()
    assert again["item"].tolist() == whole[whole.isin(bought)][:3].tolist()
    assert new["item"].tolist() == run.recommend("c002", 3, exclude_bought=True)["item"].tolist()
    assert whole[new["rank"] - 1].tolist() == new["item"].tolist()
    assert list(run.repeats_and_new({}, 3, None)) == ["New to them"]


def test_the_papers_model_names_its_starting_score_and_keeps_its_sentences_short():
    run = whyrec.train("shop", "tsetlin-paper")
    best = run.recommend("c002", 12)
    tables = [run.reasons("c002", item).set_index("reason")["contribution"] for item in best["item"]]
    assert sum(abs(table.get(REMAINDER, 0)) for table in tables) < sum(t.abs().sum() for t in tables) / 5
    clauses = [clause for item in best["item"] for clause in run.item_clauses(item).clauses]
    longest = max(clauses, key=lambda clause: len(clause.conditions))
    assert longest.summary.endswith(f", and {len(longest.conditions) - 2} more conditions hold")
