"""The chance that each customer buys an item in the next window, and its check against a later one.

A score only orders one customer's items, and was learned from customers who came back. So a chance is that of
coming back, times that of then buying the item. Both are logistic regressions. Repeats and first purchases
get one each, since a rise in sales that multiplies new buyers does little to those who own the item.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy  # It loads scipy.stats at first use, which spares every process half a second.
from scipy.special import expit

from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask, Window
from whyrec.errors import DataError
from whyrec.intervals import ratio_interval
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel

CAVEAT = "This predicts who will buy anyway. It does not say whom an email would persuade."
_WINDOWS = 3
# The most of each that is sampled from one window.
_CUSTOMERS, _BUYERS, _ITEMS, _MISSES = 30_000, 2000, 400, 40_000
_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)
# An input is capped where only this share of the purchases, and of all the rows, lies above.
_TAIL = 0.01
_BATCH_CUSTOMERS, _BATCH_PAIRS, _BARE_PAIRS = 4096, 1 << 17, 1 << 24
BEST_SELLERS, TOPS, FACTOR = 20, (1000, 100, 10), 1.5
# The sample that the tenths are cut from.
_CHECKED_CUSTOMERS, _CHECKED_ITEMS = 6000, 400


def _activity(histories: Histories, first_day: int) -> np.ndarray:
    """Return a row for each customer of how recently and how much they have bought, on a log scale."""
    count, ages = len(histories), histories.ages
    owners, is_visit = histories.customer_of, histories.is_first_of_visit
    latest, earliest = np.full(count, histories.day - first_day), np.zeros(count)
    np.minimum.at(latest, owners, ages)
    np.maximum.at(earliest, owners, ages)
    tallies = [
        np.bincount(owners, counted & (ages <= days), count)
        for days in (30, 90, 365)
        for counted in (is_visit, True)
    ]
    return np.log1p(np.column_stack([latest.clip(0), earliest.clip(max=365), *tallies]))


@dataclass(frozen=True)
class _Pairs:
    """What the regressions read about some customers (rows) and items (columns).

    `times` is how often each customer has bought each item, and `ages` how many days ago they last did.
    """

    scores: np.ndarray
    times: np.ndarray
    ages: np.ndarray
    activity: np.ndarray
    sales: np.ndarray

    def table(self, is_repeat: bool, mask: np.ndarray) -> np.ndarray:
        """Return a row of inputs for each pair in `mask`. The score comes first."""
        rows, columns = np.nonzero(mask)
        own = [np.log(self.times[mask]), np.log(self.ages[mask])] if is_repeat else []
        return np.column_stack([self.scores[mask], *own, self.activity[rows], self.sales[columns]])


def _pairs_in_batches(
    model: PurchaseModel, customers: np.ndarray, places: np.ndarray, day: int
) -> Iterator[tuple[slice, _Pairs]]:
    """Yield slices of `customers`, each with its features against the catalogue's `places` on `day`."""
    features, data = model.features, model.features.data
    items, end = features.catalogue[places], min(day, data.last_day + 1)
    sold = [data.sales(end - days, end) for days in (7, 30, 90)]
    known = data.items_known_before(end)
    sales = np.log(np.column_stack([(n[items] + 0.5) / (n.sum() / max(known, 1) + 0.5) for n in sold]))
    column_of = np.full(len(data.items), -1)
    column_of[items] = np.arange(len(items))
    step = min(_BATCH_CUSTOMERS, _BATCH_PAIRS // len(places))
    if not features.has_facts:
        # Such a model may score its whole catalogue, and then pick the places.
        step = min(step, 1 + _BARE_PAIRS // len(features.catalogue))
    for start in range(0, len(customers), step):
        histories = Histories.before(data, customers[start : start + step], day)
        scores = np.nan_to_num(model.score(features.inputs(histories, places)))
        columns = column_of[histories.items]
        owned = columns >= 0
        cells = histories.customer_of[owned], columns[owned]
        times, ages = np.zeros(scores.shape), np.full(scores.shape, np.inf)
        np.add.at(times, cells, 1)
        np.minimum.at(ages, cells, histories.ages[owned])
        yield (
            slice(start, start + step),
            _Pairs(scores, times, ages, _activity(histories, data.first_day), sales),
        )


@dataclass(frozen=True)
class _Sample:
    """Rows of inputs from one window, with their labels. Only the share `rate` of the misses is kept."""

    table: np.ndarray
    labels: np.ndarray
    rate: float = 1.0


class _Regression:
    """A logistic regression whose slopes come from several windows, and whose level from the first of them.

    Its first input is cut into linear pieces. Each input is clipped to the range that it learned from, so a
    very active customer or a runaway item gets no chance that nobody has been seen to have.
    """

    def __init__(self, samples: list[_Sample]) -> None:
        from sklearn.linear_model import LogisticRegression

        table, labels = (
            np.vstack([one.table for one in samples]),
            np.concatenate([one.labels for one in samples]),
        )
        sizes = [len(one.labels) for one in samples]
        # With only one outcome there is no slope to learn, and the chance is a smoothed rate.
        self._weights = None
        if labels.all() or not labels.any():
            self._constant = (labels.sum() + 0.5) / (sum(len(one.labels) / one.rate for one in samples) + 1)
            return
        self._most = np.maximum(*(np.quantile(rows, 1 - _TAIL, axis=0) for rows in (table[labels], table)))
        self._least = table.min(axis=0)
        self._knots = np.unique(np.quantile(table[labels, 0], _KNOTS))
        inputs = self._inputs(table)
        middle, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
        earlier = np.eye(len(samples))[:, 1:].repeat(sizes, axis=0)
        weights = np.where(labels, 1, np.repeat([1 / one.rate for one in samples], sizes))
        fitted = LogisticRegression(C=0.1, solver="newton-cholesky")
        fitted.fit(np.hstack([(inputs - middle) / spread, earlier]), labels, weights)
        self._weights = fitted.coef_[0, : len(spread)] / spread
        self._constant = fitted.intercept_[0] - self._weights @ middle

    def _inputs(self, table: np.ndarray) -> np.ndarray:
        table = table.clip(self._least, self._most)
        pieces = table[:, :1].clip(np.r_[-np.inf, self._knots], np.r_[self._knots, np.inf])
        return np.hstack([pieces, table[:, 1:]])

    def __call__(self, table: np.ndarray) -> np.ndarray:
        if self._weights is None:
            return np.full(len(table), self._constant)
        return expit(self._inputs(table) @ self._weights + self._constant)


def _sample_visits(data: PurchaseData, start: int, length: int) -> _Sample:
    """Sample the customers who have a history, labelled with whether they bought in the window."""
    customers = np.random.default_rng(0).permutation(data.customers_before(start))[:_CUSTOMERS]
    buyers = data.customer_of[(data.day_of >= start) & (data.day_of < start + length)]
    activity = _activity(Histories.before(data, customers, start), data.first_day)
    return _Sample(activity, np.isin(customers, buyers))


def _sample_purchases(model: PurchaseModel, window: Window) -> tuple[_Sample, _Sample]:
    """Sample the first purchases and the repeats that a window's buyers could have made.

    The window covers all the dataset's items. Those sampled lean toward recent best sellers.
    """
    data, catalogue, rng = model.features.data, model.features.catalogue, np.random.default_rng(0)
    odds = 1 + data.sales(window.start - 30, window.start)[catalogue]
    places = np.sort(np.argsort(rng.exponential(size=len(odds)) / odds)[:_ITEMS])
    bought = window.bought[:, catalogue[places]].toarray() > 0
    owned = model.features.bought_before(Histories.before(data, window.customers, window.start))[
        :, places
    ].nnz
    rates = [min(1.0, _MISSES / max(count, 1)) for count in (bought.size - owned, owned)]
    tables: tuple[list[np.ndarray], ...] = ([], [])
    labels: tuple[list[np.ndarray], ...] = ([], [])
    for rows, pairs in _pairs_in_batches(model, window.customers, places, window.start):
        draws = rng.random(pairs.scores.shape)
        for is_repeat in (False, True):
            kept = ((pairs.times > 0) == is_repeat) & (bought[rows] | (draws < rates[is_repeat]))
            tables[is_repeat].append(pairs.table(is_repeat, kept))
            labels[is_repeat].append(bought[rows][kept])
    first, again = (_Sample(np.vstack(tables[n]), np.concatenate(labels[n]), rates[n]) for n in (0, 1))
    return first, again


class PurchaseChanceModel:
    """The chance that a customer buys an item, fitted on `task`'s window and those before it."""

    def __init__(self, model: PurchaseModel, task: PredictionTask) -> None:
        self.model = model
        data, length = task.data, task.settings.window
        starts = range(task.start, task.start - _WINDOWS * length, -length)
        windows = [task.window(start, np.arange(len(data.items)), _BUYERS) for start in starts]
        if not (windows := [window for window in windows if len(window.customers)]):
            raise DataError("No returning customer bought in the last windows, so no chance can be measured.")
        self._comes_back = _Regression([_sample_visits(data, window.start, length) for window in windows])
        samples = [_sample_purchases(model, window) for window in windows]
        self._buys = [_Regression(list(kind)) for kind in zip(*samples)]

    def chances(self, customers: np.ndarray, places: np.ndarray, day: int) -> np.ndarray:
        """Return the chance of a purchase in the window from `day`, [customers, places]."""
        chances = np.empty((len(customers), len(places)))
        for rows, pairs in _pairs_in_batches(self.model, customers, places, day):
            for is_repeat in (False, True):
                mask = (pairs.times > 0) == is_repeat
                chances[rows][mask] = self._buys[is_repeat](pairs.table(is_repeat, mask))
            chances[rows] *= self._comes_back(pairs.activity)[:, None]
        return chances

    def prospects(self, place: int, top: int, day: int) -> pd.DataFrame:
        """Return the `top` likeliest buyers of an item, as [customer, chance, expected_revenue]."""
        data = self.model.features.data
        chances = self.chances(np.arange(data.customers_before(day)), np.array([place]), day)[:, 0]
        best = np.argsort(-chances, kind="stable")[:top]
        revenue = chances[best] * data.prices.iat[self.model.features.catalogue[place]]
        return pd.DataFrame(
            {"customer": data.customers.index[best], "chance": chances[best], "expected_revenue": revenue}
        )


def check_chances(model: PurchaseChanceModel, task: PredictionTask) -> pd.DataFrame:
    """Compare the chances with `task`'s window, as the table of `PurchaseRun.calibration`."""
    data, catalogue, rng = task.data, model.model.features.catalogue, np.random.default_rng(0)
    everyone = np.arange(data.customers_before(task.start))
    window = task.window(task.start, catalogue, len(everyone))
    if not len(window.customers):
        raise DataError("No returning customer bought in the held-out window, so no chance can be measured.")

    def outcomes(customers: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        bought, came = np.zeros((len(customers), len(places)), bool), np.isin(window.customers, customers)
        bought[np.isin(customers, window.customers)] = window.bought[came][:, places].toarray()
        return model.chances(customers, places, task.start), bought

    chances, bought = outcomes(
        np.sort(rng.permutation(everyone)[:_CHECKED_CUSTOMERS]),
        np.sort(rng.permutation(len(catalogue))[:_CHECKED_ITEMS]),
    )
    tenths = 1 + np.searchsorted(np.quantile(chances, np.arange(1, 10) / 10), chances, side="right")
    rows = [{"tenth": tenth} | _compare(chances, bought, tenths == tenth) for tenth in np.unique(tenths)]

    sold = data.sales(task.start - task.settings.window, task.start)[catalogue]
    chances, bought = outcomes(everyone, np.argsort(-sold, kind="stable")[:BEST_SELLERS])
    ranks = np.argsort(-chances, axis=0, kind="stable").argsort(axis=0)
    rows += [_compare(chances, bought, ranks < top) | {"top": top} for top in TOPS]

    table = pd.DataFrame(rows).astype({"tenth": "Int64", "top": "Int64"})
    predicted, observed = table["predicted"], table["observed"]
    is_near = predicted.between(observed / FACTOR, observed * FACTOR)
    return table.assign(holds=is_near | predicted.between(table["low"], table["high"]))


def _compare(chances: np.ndarray, bought: np.ndarray, inside: np.ndarray) -> dict[str, float]:
    """Summarise the pairs in the mask `inside`. All three arrays are [customers, items]."""
    totals = np.column_stack([(inside & bought).sum(axis=1), inside.sum(axis=1)])
    hits, pairs = totals.sum(axis=0).tolist()
    low, high = ratio_interval(totals[totals[:, 1] > 0])
    # Resampling customers allows for those who buy many items, but says 0 to 0 if nobody bought.
    exact = scipy.stats.binomtest(hits, pairs).proportion_ci()
    return {
        "pairs": pairs,
        "predicted": chances[inside].mean(),
        "observed": hits / pairs,
        "low": min(low, exact.low),
        "high": max(high, exact.high),
    }
