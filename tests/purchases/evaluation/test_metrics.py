import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import whyrec
from whyrec.data.time_windows import Window
from whyrec.purchases.evaluation import metrics
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.ranking import top_places


def evaluate(catalogue, before, bought, lists, new_lists):
    """Evaluate lists of places, for customers who had bought `before` and went on to buy `bought`."""
    counted = sparse.csr_array(np.array([np.isin(np.arange(6), items) for items in bought], np.float32))
    window = Window(9, np.arange(len(bought)), counted[:, catalogue], counted)
    items, bounds = (
        np.array([item for own in before for item in own], np.int32),
        np.cumsum([0, *map(len, before)]),
    )
    histories = Histories(9, np.zeros((len(before), 0)), bounds, items, np.ones_like(items))
    tables = [
        pd.Series(one).explode().rename_axis("row").reset_index(name="place") for one in (lists, new_lists)
    ]
    return metrics.evaluate_lists(np.array(catalogue), window, histories, *tables)


def test_metrics_worked_out_in_full():
    # Both rank the items in order. The first buys ranks 1 (a repeat) and 3; the second buys rank 2.
    cases = evaluate([0, 1, 2, 3], [[0], []], [[0, 2], [1]], [[0, 1, 2, 3]] * 2, [[1, 2, 3], [0, 1, 2, 3]])
    found = metrics.summarise(cases, 8)
    expected = {
        "map@1": (1 + 0) / 2,
        "map@12": ((1 + 2 / 3) / 2 + 1 / 2) / 2,
        "recall@12": 1,
        "repeat_map@12": 1,
        "first_time_map@12": (1 / 2 + 1 / 2) / 2,
        "paper_map@1": 1 / 3,
        "paper_map@12": (1 + 1 / 3 + 1 / 2) / 3,
        "coverage@12": 4 / 8,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert metrics.report(cases)["value"].to_dict() == pytest.approx(
        {name: value for name, value in found.items() if name != "coverage@12"}
    )


def test_a_purchase_outside_the_catalogue_is_a_miss_except_in_the_papers_metric():
    # Items 4 and 5 cannot be ranked. The first buys rank 2 and both of those; the second buys only item 4.
    cases = evaluate([3, 1], [[1, 5], [0]], [[1, 4, 5], [4]], [[0, 1]] * 2, [[0], [0, 1]])
    found = metrics.summarise(cases, 2)
    expected = {
        "map@12": (1 / 2 / 3 + 0) / 2,
        "recall@12": (1 / 3 + 0) / 2,
        "repeat_map@12": 1 / 2 / 2,
        "first_time_map@12": 0,
        "paper_map@12": 1 / 2,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert metrics.report(cases)["cases"][["map@12", "repeat_map@12", "paper_map@12"]].tolist() == [2, 1, 1]


def test_every_catalogue_is_tested_on_the_same_customers_and_purchases():
    whole, few = whyrec.train("shop", "buy-again"), whyrec.train("shop", "buy-again", catalogue=3)
    purchases = whole.data.purchases
    is_later = purchases["date"] >= whole.test_start
    later = purchases[is_later & purchases["customer"].isin(purchases["customer"][~is_later])]
    for run in (whole, few):
        counted = run.cases.set_index("customer")["bought"]
        assert counted.to_dict() == later.groupby("customer")["item"].nunique().to_dict()
    assert whyrec.compare(few, whole).gap["low"] > 0


def test_a_run_stores_the_figures_that_the_baselines_score_on_the_whole_shop():
    figures = whyrec.train("shop", "popularity", catalogue=3).manifest.figures
    for name in ("buy-again", "popularity"):
        theirs = whyrec.train("shop", name).metrics
        assert {key: figures[key][name] for key in figures} == pytest.approx(
            {key: theirs[key] for key in figures}
        )


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=1, max_size=30), st.integers(1, 14))
def test_average_precision_matches_a_plain_loop(items, k):
    scores, bought = map(np.array, zip(*items))
    order = sorted(range(len(items)), key=lambda item: -scores[item])[:k]
    assert top_places(scores[None], k)[0].tolist() == order
    hits = total = 0
    for rank, item in enumerate(order, 1):
        hits += bought[item]
        total += bought[item] * hits / rank
    found = metrics.average_precision(bought[None, order], bought.sum()[None], k)[0]
    assert found == pytest.approx(total / min(k, bought.sum()) if bought.any() else np.nan, nan_ok=True)


def test_the_command_prints_each_figure_with_its_interval_customers_and_baselines(command):
    run, obvious = whyrec.train("shop", "popularity"), whyrec.train("shop", "buy-again")
    lines = command("train", "shop", "popularity")[1].splitlines()
    for metric, counted in (("map@12", "all purchases"), ("first_time_map@12", "first-time purchases")):
        value, low, high, cases = run.evaluate().loc[metric]
        assert (
            f"{value:.3f} (95% interval {low:.3f} to {high:.3f}) over {cases:.0f} returning customers, "
            f"against {obvious.metrics[metric]:.3f} for Buy again and {value:.3f} for Popularity."
        ) in next(line for line in lines if counted in line)
    assert not any("map@100" in line for line in lines)
