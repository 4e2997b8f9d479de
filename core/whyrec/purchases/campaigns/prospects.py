"""The chance that each customer buys an item in the next window.

A score only orders one customer's items, and was learned from customers who came back. So a chance also
needs how active the customer is. It is a logistic regression on both, fitted on everyone with a history.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from whyrec.data.time_windows import PredictionTask
from whyrec.errors import DataError
from whyrec.intervals import ratio_interval
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.ranking import scores_in_batches

CAVEAT = "This predicts who will buy anyway. It does not say whom an email would persuade."
_MOST_CUSTOMERS, _MOST_PAIRS = 6000, 12_000_000
_MISSES = 150_000
_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97, 0.995)
_CHUNK = 20_000


def _activity_features(histories: Histories, first_day: int) -> np.ndarray:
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
    return np.log1p(np.column_stack([latest, earliest.clip(max=365), *tallies]))


@dataclass(frozen=True)
class _PairFeatures:
    """What the regression reads about customers (rows) and items (columns).

    `times` is how often each customer has bought each item before.
    """

    scores: np.ndarray
    times: np.ndarray
    activity: np.ndarray
    sales: np.ndarray

    @classmethod
    def build(cls, model: PurchaseModel, histories: Histories, place: int | None = None) -> "_PairFeatures":
        """Gather the features of some customers against the whole catalogue, or against one place of it."""
        features, data = model.features, model.features.data
        items = features.catalogue if place is None else features.catalogue[[place]]
        if place is None:
            scores = np.vstack([scores for _, scores in scores_in_batches(model, histories)])
        else:
            scores = model.score(features.inputs(histories, np.array([place])))
        times = histories.counts(len(data.items))[:, items].toarray()
        day = min(histories.day, data.last_day + 1)
        sold = [data.sales(day - days, day) for days in (14, 90)]
        sales = np.column_stack([np.log((counts[items] + 0.5) / (counts.mean() + 0.5)) for counts in sold])
        return cls(np.nan_to_num(scores), times, _activity_features(histories, data.first_day), sales)

    def table(self, rows: np.ndarray, columns: np.ndarray, knots: np.ndarray) -> np.ndarray:
        """Return the regression's input for some pairs, with the score cut into linear pieces at `knots`."""
        scores, times = self.scores[rows, columns], self.times[rows, columns]
        pieces = [scores.clip(low, high) for low, high in zip([-np.inf, *knots], [*knots, np.inf])]
        activity, is_repeat = self.activity[rows], times[:, None] > 0
        return np.column_stack(
            [*pieces, is_repeat, np.log1p(times), activity, is_repeat * activity, self.sales[columns]]
        )


def _sample_window(model: PurchaseModel, task: PredictionTask) -> tuple[_PairFeatures, np.ndarray]:
    """Return the features of a sample of customers, and a mask of what they bought in `task`'s window."""
    data, catalogue = task.data, model.features.catalogue
    most = min(_MOST_CUSTOMERS, max(200, _MOST_PAIRS // len(catalogue)))
    customers = np.sort(np.random.default_rng(0).permutation(data.customers_before(task.start))[:most])
    window = task.window(task.start, catalogue, len(data.customers))
    sampled = np.isin(window.customers, customers)
    if not sampled.any():
        raise DataError("No returning customer bought in the held-out window, so no chance can be measured.")
    bought = np.zeros((len(customers), len(catalogue)), bool)
    bought[np.searchsorted(customers, window.customers[sampled])] = window.bought[sampled].toarray()
    return _PairFeatures.build(model, Histories.before(data, customers, task.start)), bought


class PurchaseChanceModel:
    """A logistic regression for the chance that a customer buys an item, fitted on `task`'s window."""

    def __init__(self, model: PurchaseModel, task: PredictionTask) -> None:
        from sklearn.linear_model import LogisticRegression

        self.model = model
        pairs, bought = _sample_window(model, task)
        rate = min(1.0, _MISSES / bought.size)
        is_sampled = np.random.default_rng(0).random(bought.shape, np.float32) < rate
        rows, columns = np.nonzero(bought | is_sampled)
        self._knots = np.unique(np.quantile(pairs.scores[rows, columns], _KNOTS))
        table, labels = pairs.table(rows, columns, self._knots), bought[rows, columns]
        if labels.all():
            raise DataError("Every customer bought every item in the window, so no chance can be measured.")
        middle, spread = table.mean(axis=0), table.std(axis=0) + 1e-6
        fitted = LogisticRegression(C=0.1, solver="newton-cholesky").fit((table - middle) / spread, labels)
        self._weights = fitted.coef_[0] / spread
        # Misses were sampled, which multiplied the odds by 1 / rate.
        self._offset = fitted.intercept_[0] - self._weights @ middle + np.log(rate)

    def _predict(self, pairs: _PairFeatures) -> np.ndarray:
        """Return the chance of a purchase for each pair: [customers, items]."""
        chances = np.empty(pairs.scores.size, np.float32)
        for start in range(0, len(chances), _CHUNK):
            flat = np.arange(start, min(start + _CHUNK, len(chances)))
            table = pairs.table(*np.divmod(flat, pairs.scores.shape[1]), self._knots)
            chances[flat] = expit(table @ self._weights + self._offset)
        return chances.reshape(pairs.scores.shape)

    def prospects(self, place: int, top: int, day: int) -> pd.DataFrame:
        """Return the `top` likeliest buyers of an item, as [customer, chance, expected_revenue]."""
        data = self.model.features.data
        customers = np.arange(data.customers_before(day))
        parts = [np.zeros(0)]
        for start in range(0, len(customers), _CHUNK):
            histories = Histories.before(data, customers[start : start + _CHUNK], day)
            parts.append(self._predict(_PairFeatures.build(self.model, histories, place))[:, 0])
        chances = np.concatenate(parts)
        best = np.argsort(-chances, kind="stable")[:top]
        revenue = chances[best] * data.prices.iat[self.model.features.catalogue[place]]
        return pd.DataFrame(
            {"customer": data.customers.index[best], "chance": chances[best], "expected_revenue": revenue}
        )

    def calibration(self, task: PredictionTask) -> pd.DataFrame:
        """Compare the chances with a later window: [tenth, pairs, predicted, observed, low, high]."""
        pairs, bought = _sample_window(self.model, task)
        chances = self._predict(pairs)
        tenths = np.searchsorted(np.quantile(chances, np.arange(1, 10) / 10), chances, side="right")
        rows = []
        for tenth in range(10):
            if (inside := tenths == tenth).any():
                totals = np.column_stack([(inside & bought).sum(axis=1), inside.sum(axis=1)])
                low, high = ratio_interval(totals[totals[:, 1] > 0])
                predicted = float(chances[inside].mean())
                rows.append((tenth + 1, inside.sum(), predicted, bought[inside].mean(), low, high))
        return pd.DataFrame(rows, columns=["tenth", "pairs", "predicted", "observed", "low", "high"])
