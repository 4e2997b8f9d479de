"""Cutting purchases into the time windows that a model learns from and the one that it is tested on."""

import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.model import Settings


class ProtocolSettings(Settings):
    """The settings that every purchase model shares: the catalogue, the windows and the sample sizes."""

    catalogue: Annotated[int, Field(ge=2)] | Literal["all"] = Field(
        400, description="Best sellers to rank, or all"
    )
    window: int = Field(30, ge=1, le=3650, description="Days in a window")
    windows: int = Field(4, ge=1, le=100, description="Most windows to learn from")
    history: int = Field(10, ge=1, le=100, description="Latest purchases in the paper's input")
    train_customers: int = Field(100_000, ge=1, description="Most customers sampled from a training window")
    test_customers: int = Field(10_000, ge=1, description="Most customers sampled from a held-out window")
    # It is stored only where it is set, so that runs from before it existed keep their ids.
    final: bool = Field(False, description="Learn from the newest window too", exclude_if=operator.not_)


@dataclass(frozen=True)
class Window:
    """The returning customers who bought from the catalogue in the window that begins on day `start`.

    `bought` is 0/1 [customers, catalogue].
    """

    start: int
    customers: np.ndarray
    bought: sparse.csr_array


@dataclass(frozen=True, eq=False)
class PredictionTask:
    """The task of predicting the window that begins on day `start`, from what came before it."""

    data: PurchaseData
    settings: ProtocolSettings
    start: int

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
        return PredictionTask(self.data, self.settings, self.start - self.settings.window)

    @cached_property
    def catalogue(self) -> np.ndarray:
        """The items to rank, by purchases before `start`, most first, then by id. Ties rank in this order."""
        data = self.data
        known = data.items_known_before(self.start)
        by_id = data.items.index[:known].argsort()
        order = by_id[np.argsort(-data.sales(data.first_day, self.start)[by_id], kind="stable")]
        return order if self.settings.catalogue == "all" else order[: self.settings.catalogue]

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

    def held_out(self, catalogue: np.ndarray) -> Window:
        """Return the window to be predicted, with at most `test_customers` of its buyers."""
        return self.window(self.start, catalogue, self.settings.test_customers)

    def sample(self, catalogue: np.ndarray) -> Window:
        """Return the window to be predicted, with few enough buyers to be scored again and again."""
        return self.window(self.start, catalogue, min(self.settings.test_customers, 2000))

    def window(self, start: int, catalogue: np.ndarray, most: int) -> Window:
        """Return who bought what from `catalogue` in the window from `start`, for at most `most` buyers."""
        data = self.data
        with_history = data.customers_before(start)
        places = np.full(len(data.items), -1)
        places[catalogue] = np.arange(len(catalogue))
        during = (data.day_of >= start) & (data.day_of < start + self.settings.window)
        rows = np.flatnonzero(during & (data.customer_of < with_history) & (places[data.item_of] >= 0))
        customers, buyers = np.unique(data.customer_of[rows], return_inverse=True)
        shape = (len(customers), len(catalogue))
        columns = places[data.item_of[rows]]
        bought = sparse.csr_array((np.ones(len(rows), np.float32), (buyers, columns)), shape)
        bought.data[:] = 1
        # The sample ignores the run's seed, so that every model is tested on the same customers.
        kept = np.sort(np.random.default_rng(0).permutation(len(customers))[:most])
        return Window(start, customers[kept], bought[kept])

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
