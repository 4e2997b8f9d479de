"""Whether an explanation is true: take away the purchases that it names, and see how far the item falls."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from whyrec.arguments import Progress
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.explain.explainer import Explainer
from whyrec.purchases.explain.influences import scores_with_only
from whyrec.purchases.explain.scorer import Scorer
from whyrec.purchases.features.histories import Histories

SIZES = (1, 2, 3, 5)
FIRST, FIRST_NEW = "first", "first new"
NAMED, RECENT, RANDOM = "named", "most recent", "random"
# With fewer distinct items, the three ways would remove much the same ones.
FEWEST_ITEMS = 10
_DRAWS = 5
_KEYS = ["target", "removed", "k"]


def measure_faithfulness(
    model: Scorer, explainer: Explainer, day: int, count: int, progress: Progress
) -> pd.DataFrame:
    """Remove the purchases that an explanation names, and others, and tabulate how far the item falls.

    The table is [target, removed, k, fall, low, high, customers], where `fall` is a mean number of places.
    """
    model.require_edits()
    data, rng = model.features.data, np.random.default_rng(0)
    everyone = Histories.before(data, np.arange(data.customers_before(day)), day)
    eligible = np.flatnonzero(np.diff(everyone.matrix(len(data.items)).indptr) >= FEWEST_ITEMS)
    # The sample ignores the run's seed, so that every model is tried on the same customers.
    chosen, falls = rng.permutation(eligible)[:count], []
    for done, number in enumerate(chosen):
        progress("Removing purchases", done / len(chosen))
        history = everyone.slice(number, number + 1)
        falls += [(number, *fall) for fall in _falls(model, explainer, history, rng)]
    rows = []
    for keys, group in pd.DataFrame(falls, columns=["customer", *_KEYS, "fall"]).groupby(_KEYS):
        mean = bootstrap_mean(group["fall"], group["customer"])
        rows.append((*keys, mean["value"], mean["low"], mean["high"], group["customer"].nunique()))
    return pd.DataFrame(rows, columns=[*_KEYS, "fall", "low", "high", "customers"])


def _falls(
    model: Scorer, explainer: Explainer, history: Histories, rng: np.random.Generator
) -> Iterator[tuple[str, str, int, int]]:
    """Yield (target, which purchases were removed, how many, the places fallen) for one customer.

    The first item is ranked among all, and the first new one among those that they had not bought.
    """
    scores = model.score(model.features.inputs(history))[0]
    items, from_the_end = np.unique(history.items[::-1], return_index=True)
    is_new = ~np.isin(model.features.catalogue, items)
    fields = {FIRST: np.arange(len(scores))} | ({FIRST_NEW: np.flatnonzero(is_new)} if is_new.any() else {})
    tops = {target: field[scores[field].argmax()] for target, field in fields.items()}
    places = np.unique(list(tops.values()))
    found = explainer.influences(history, places)
    unexplained = [(RECENT, np.argsort(from_the_end))]
    unexplained += [(RANDOM, rng.permutation(len(items))) for _ in range(_DRAWS)]
    for target, place in tops.items():
        orders = [(NAMED, found.strongest(int(np.searchsorted(places, place)))), *unexplained]
        kept = np.array([np.argsort(order) >= k for _, order in orders for k in SIZES])
        after, field = scores_with_only(model, history, kept), fields[target]
        own, others = after[:, [place]], after[:, field]
        ahead = ((others > own) | ((others == own) & (field < place))).sum(axis=1)
        trials = ((removed, k) for removed, _ in orders for k in SIZES)
        yield from ((target, removed, k, fall) for (removed, k), fall in zip(trials, ahead))
