import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whyrec.purchases.evaluation import metrics
from whyrec.purchases.models.ranking import top_places


def test_metrics_worked_out_in_full():
    # Both rank the items in order. The first buys ranks 1 (a repeat) and 3; the second buys rank 2.
    scores = np.array([[4.0, 3, 2, 1]] * 2)
    bought, before = (
        np.array([[1, 0, 1, 0], [0, 1, 0, 0]], bool),
        np.array([[1, 0, 0, 0], [0, 0, 0, 0]], bool),
    )
    found = metrics.summarise(metrics.evaluate_cases(scores, bought, before), 8)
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
    assert metrics.report(metrics.evaluate_cases(scores, bought, before))["value"].to_dict() == pytest.approx(
        {name: value for name, value in found.items() if name != "coverage@12"}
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
