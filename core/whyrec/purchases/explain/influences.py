"""Which of a customer's own purchases lifted an item.

A player is a distinct item in their history, with all their purchases of it. The baseline is the same
customer with an empty history.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from whyrec.purchases.explain.attribution import sample_shapley_values
from whyrec.purchases.explain.scorer import Scorer
from whyrec.purchases.features.histories import Histories

# From one customer and some places to [their distinct items in order, places]: what each adds to no history.
ExactInfluences = Callable[[Histories, np.ndarray], np.ndarray]

# Random orders of the players, each walked in and out again in one call to the model.
ORDERS = 16
# For each of many customers, in lists and charts.
FEW_ORDERS = 2
# The most purchases that all the orders may hand to the model, and that one call may.
_BUDGET, _BATCH = 4_000_000, 500_000
_TRIED_ALONE = 1000


@dataclass(frozen=True)
class Influences:
    """How far each of a customer's purchases moved some items' scores.

    `values` is [items, places], and each column adds up to that place's score less its `base`. `items` are
    positions in the dataset, which the customer bought so many `times`. `average` is the mean base
    of the whole catalogue.
    """

    items: np.ndarray
    times: np.ndarray
    values: np.ndarray
    base: np.ndarray
    average: float
    exact: bool

    @property
    def scores(self) -> np.ndarray:
        return self.base + self.values.sum(axis=0)

    def strongest(self, column: int) -> np.ndarray:
        """Order the rows of `values` by how much they lift one place, most first."""
        return np.argsort(-self.values[:, column], kind="stable")


def histories_with_only(history: Histories, kept: np.ndarray) -> Histories:
    """Repeat one customer for each row of the mask `kept` [rows, their distinct items], with those alone."""
    _, player = np.unique(history.items, return_inverse=True)
    stays = kept[:, player]
    _, rows = stays.nonzero()
    attributes = history.attributes.repeat(len(kept), axis=0)
    bounds = np.r_[0, stays.sum(axis=1).cumsum()]
    traits = None if history.traits is None else history.traits[rows]
    return Histories(history.day, attributes, bounds, history.items[rows], history.ages[rows], traits)


def scores_with_only(
    model: Scorer, history: Histories, kept: np.ndarray, places: np.ndarray | None = None
) -> np.ndarray:
    """Score one customer with each row of `kept` as their history, for `places` or the whole catalogue."""
    calls = min(len(kept), 1 + len(kept) * len(history.items) // (2 * _BATCH))
    batches = (histories_with_only(history, part) for part in np.array_split(kept, calls))
    return np.vstack([model.score(model.features.inputs(batch, places)) for batch in batches]).astype(float)


@lru_cache(maxsize=16)
def _starting_scores(model: Scorer, day: int, attributes: bytes) -> np.ndarray:
    """Score the catalogue for a customer with these attributes and no purchases."""
    nothing, known = np.zeros(0, np.int32), np.frombuffer(attributes, np.float32)[None].copy()
    blank = Histories(day, known, np.zeros(2, int), nothing, nothing)
    return model.score(model.features.inputs(blank))[0].astype(float)


def measure_influences(
    model: Scorer,
    history: Histories,
    places: np.ndarray,
    seed: int,
    orders: int,
    exact: ExactInfluences | None,
) -> Influences:
    """Split some items' scores among one customer's purchases: by `exact` if given, and else by sampling."""
    model.require_edits()
    items, times = np.unique(history.items, return_counts=True)
    starts = _starting_scores(model, history.day, history.attributes.astype(np.float32).tobytes())
    base, average = starts[places], float(starts.mean())
    if not len(items):
        return Influences(items, times, np.zeros((0, len(places))), base, average, True)
    if exact:
        return Influences(items, times, exact(history, places), base, average, True)
    # Both walks of one order are every order of two players.
    is_exact = len(items) <= 2
    orders = 1 if is_exact else int(np.clip(_BUDGET // (len(items) * len(history.items)), 1, orders))
    none, every = np.zeros((1, len(items))), np.ones((1, len(items)))
    values = sample_shapley_values(
        lambda kept: scores_with_only(model, history, kept > 0, places), none, every, orders, seed
    )
    return Influences(items, times, values.reshape(len(items), len(places)), base, average, is_exact)


@lru_cache(maxsize=32)
def best_single_purchases(model: Scorer, place: int, day: int) -> np.ndarray:
    """Return the best sellers that would lift an item as someone's only purchase, strongest first."""
    items, width = model.features.catalogue[:_TRIED_ALONE], model.features.data.customers.shape[1]
    unknown = np.full((len(items) + 1, width), np.nan, np.float32)
    bounds = np.r_[0, np.arange(len(items) + 1)]
    histories = Histories(day, unknown, bounds, items.astype(np.int32), np.ones(len(items), np.int32))
    scores = model.score(model.features.inputs(histories, np.array([place])))[:, 0]
    lifts = scores[1:] - scores[0]
    return items[np.argsort(-lifts, kind="stable")[: np.count_nonzero(lifts > 0)]]
