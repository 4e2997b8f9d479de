"""Cutting purchases into the time windows that a model learns from and the one that it is tested on."""

import operator
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.model import Settings

Catalogue = Annotated[
    Annotated[int, Field(ge=2)] | Literal["all"], Field(description="Recent best sellers to rank, or all")
]
# The days of sales that order a catalogue. Each span breaks the ties of the one before.
_SALES_SPANS = (14, 90)


class ProtocolSettings(Settings):
    """The settings that every purchase model shares: the catalogue, the windows and the sample sizes."""

    catalogue: Catalogue = "all"
    window: int = Field(30, ge=1, le=3650, description="Days in a window")
    windows: int = Field(4, ge=1, le=100, description="Most windows to learn from")
    history: int = Field(10, ge=1, le=100, description="Latest purchases in the paper's input")
    train_customers: int = Field(100_000, ge=1, description="Most customers sampled from a training window")
    test_customers: int = Field(10_000, ge=1, description="Most customers sampled from a held-out window")
    # It is stored only where it is set, so that runs from before it existed keep their ids.
    final: bool = Field(False, description="Learn from the newest window too", exclude_if=operator.not_)
    _catalogue_only: bool = PrivateAttr(False)

    @property
    def catalogue_only(self) -> bool:
        """Whether tests count only purchases of catalogue items, as in runs that an earlier release stored.

        No one can ask for that. An edit of such a run inherits it, so that the two can be compared.
        """
        return self._catalogue_only

    def counting(self, *, catalogue_only: bool) -> Self:
        """Return the same settings, for tests that count every purchase or only those of the catalogue."""
        copy = self.model_copy()
        copy._catalogue_only = catalogue_only
        return copy


@dataclass(frozen=True)
class Window:
    """Returning customers, and what they bought in the window that begins on day `start`.

    `bought` is 0/1 [customers, catalogue]. `counted` is 0/1 [customers, the dataset's items], and has every
    purchase that a metric counts.
    """

    start: int
    customers: np.ndarray
    bought: sparse.csr_array
    counted: sparse.csr_array


@dataclass(frozen=True, eq=False)
class PredictionTask:
    """The task of predicting the window that begins on day `start`, from what came before it.

    `memo` holds what one fit has worked out, for the run's other fit. It is never shared between runs, so
    that each pays its own cost.
    """

    data: PurchaseData
    settings: ProtocolSettings
    start: int
    memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def test(cls, data: PurchaseData, settings: ProtocolSettings) -> "PredictionTask":
        """Return the task of predicting the data's last window."""
        return cls(data, settings, data.last_day + 1 - settings.window)

    @classmethod
    def learned(cls, data: PurchaseData, settings: ProtocolSettings) -> "PredictionTask":
        """Return the task that a run's model learns for: the test window, or for a final run the next."""
        return cls(data, settings, data.last_day + 1) if settings.final else cls.test(data, settings)

    def earlier(self) -> "PredictionTask":
        """Return the same task one window sooner. From the test task, that is the validation task."""
        return PredictionTask(self.data, self.settings, self.start - self.settings.window, self.memo)

    @cached_property
    def items_by_sales(self) -> np.ndarray:
        """Every item known before `start`, by its last 14 days' sales, then by longer spans, then by id."""
        data = self.data
        known = data.items_known_before(self.start)
        firsts = [*(self.start - days for days in _SALES_SPANS), data.first_day]
        sales = [-data.sales(first, self.start)[:known] for first in firsts]
        return np.lexsort([data.id_rank[:known], *reversed(sales)])

    @cached_property
    def catalogue(self) -> np.ndarray:
        """The items to rank, which are the head of `items_by_sales`. Equal scores rank in this order."""
        size = self.settings.catalogue
        return self.items_by_sales if size == "all" else self.items_by_sales[:size]

    @cached_property
    def training(self) -> list[Window]:
        """The windows to learn from, earliest first.

        Only the latest may have less than a window's length of history before it.
        """
        length, first = self.settings.window, self.data.first_day
        starts = [self.start - length * back for back in range(self.settings.windows, 0, -1)]
        starts = [start for start in starts[:-1] if start >= first + length] + starts[-1:]
        windows = (self.window(start, self.catalogue, self.settings.train_customers) for start in starts)
        return [window for window in windows if len(window.customers)]

    def held_out(self, catalogue: np.ndarray, most: int | None = None) -> Window:
        """Return the window to be predicted, with all that its buyers bought, in `catalogue` or not.

        It has at most `most` buyers, and by default `test_customers`.
        """
        counted = catalogue if self.settings.catalogue_only else np.arange(len(self.data.items))
        return self._window(self.start, catalogue, counted, most or self.settings.test_customers)

    def sample(self, catalogue: np.ndarray) -> Window:
        """Return the window to be predicted, with few enough buyers to be scored again and again."""
        return self.held_out(catalogue, min(self.settings.test_customers, 2000))

    def window(self, start: int, catalogue: np.ndarray, most: int) -> Window:
        """Return who bought what from `catalogue` in the window from `start`, for at most `most` buyers."""
        return self._window(start, catalogue, catalogue, most)

    def _window(self, start: int, catalogue: np.ndarray, counted: np.ndarray, most: int) -> Window:
        """Return the window from `start`, for at most `most` returning buyers of the `counted` items."""
        data = self.data
        is_counted = np.zeros(len(data.items), bool)
        is_counted[counted] = True
        during = (data.day_of >= start) & (data.day_of < start + self.settings.window)
        is_returning = data.customer_of < data.customers_before(start)
        rows = np.flatnonzero(during & is_returning & is_counted[data.item_of])
        customers, buyers = np.unique(data.customer_of[rows], return_inverse=True)
        shape = (len(customers), len(data.items))
        purchases = sparse.csr_array((np.ones(len(rows), np.float32), (buyers, data.item_of[rows])), shape)
        purchases.data[:] = 1
        # The sample ignores the run's seed, so that every model is tested on the same customers.
        kept = np.sort(np.random.default_rng(0).permutation(len(customers))[:most])
        purchases = purchases[kept]
        return Window(start, customers[kept], purchases[:, catalogue].sorted_indices(), purchases)

    def obstacle(self) -> tuple[str, str] | None:
        """Return why no model can be trained for this task and what to do about it, or None if one can."""
        days, length = self.data.last_day - self.data.first_day + 1, self.settings.window
        if days <= 2 * length:
            cause = (
                f"The purchases span {days} days, but training needs over {2 * length}: "
                f"some history, then {length} to learn from and {length} to test on."
            )
            shorter = f"Import or train with a window of {days // 3} or less."
            return cause, shorter if days >= 3 else "Import a longer history."
        if not self.training:
            cause = (
                "No returning customer bought a catalogue item in a training window, so there is nothing to "
                "learn from."
            )
            return cause, "Set a longer window or a larger catalogue."
        return None

    def check(self) -> None:
        if obstacle := self.obstacle():
            raise DataError(" ".join(obstacle))
