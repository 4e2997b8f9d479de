"""Customers' purchase histories as they stood on a given day. Every feature is derived from these."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import attribute_values


@dataclass(frozen=True)
class Histories:
    """The attributes and past purchases of some customers, as known on `day`.

    Customer i bought items[bounds[i]:bounds[i + 1]], oldest first, `ages` days before `day`. `attributes` is
    float32 [customers, attributes]: numbers, category codes, or NaN. `traits` is the same for each purchase's
    item attributes, and is given only where a record may have changed some. `numbers` has each customer's
    position in the dataset, where these are its own customers, unedited.
    """

    day: int
    attributes: np.ndarray
    bounds: np.ndarray
    items: np.ndarray
    ages: np.ndarray
    traits: np.ndarray | None = None
    numbers: np.ndarray | None = None

    @classmethod
    def before(cls, data: PurchaseData, customers: np.ndarray, day: int) -> "Histories":
        """Collect what the dataset's `customers`, given by position, bought before `day`."""
        starts = data.customer_bounds[customers]
        sizes = data.customer_bounds[customers + 1] - starts
        customer_of = np.arange(len(customers)).repeat(sizes)
        rows = np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes)[customer_of]
        before = data.day_of[rows] < day
        bounds = np.searchsorted(customer_of[before], np.arange(len(customers) + 1))
        attributes = attribute_values(data.customers.iloc[customers])
        items, ages = data.item_of[rows[before]], day - data.day_of[rows[before]]
        return cls(day, attributes, bounds, items, ages, numbers=customers)

    def __len__(self) -> int:
        return len(self.attributes)

    @property
    def customer_of(self) -> np.ndarray:
        """Each purchase's customer, as a row of these histories."""
        return np.arange(len(self)).repeat(np.diff(self.bounds))

    @property
    def is_first_of_visit(self) -> np.ndarray:
        """A mask of the purchases that are their customer's first of the day."""
        return (np.diff(self.customer_of, prepend=-1) != 0) | (np.diff(self.ages, prepend=-1) != 0)

    def slice(self, start: int, stop: int) -> "Histories":
        bounds = self.bounds[start : stop + 1]
        rows = slice(bounds[0], bounds[-1])
        traits = None if self.traits is None else self.traits[rows]
        numbers = None if self.numbers is None else self.numbers[start:stop]
        attributes, items = self.attributes[start:stop], self.items[rows]
        return Histories(self.day, attributes, bounds - bounds[0], items, self.ages[rows], traits, numbers)

    def within(self, days: int) -> "Histories":
        """Return the same customers with only their purchases of the last so many days."""
        kept = self.ages <= days
        bounds = np.r_[0, kept.cumsum()][self.bounds]
        traits = None if self.traits is None else self.traits[kept]
        return Histories(self.day, self.attributes, bounds, self.items[kept], self.ages[kept], traits)

    def counts(self, item_count: int) -> sparse.csr_array:
        """Return how often each customer bought each item, [customers, items]."""
        ones = np.ones(len(self.items), np.float32)
        matrix = sparse.csr_array((ones, self.items, self.bounds), (len(self), item_count), copy=True)
        matrix.sum_duplicates()
        return matrix

    def matrix(self, item_count: int) -> sparse.csr_array:
        """Return whether each customer has ever bought each item, 0/1 [customers, items]."""
        return self.counts(item_count).sign()


@dataclass(frozen=True)
class CandidatePairs:
    """The (customer, item) pairs to compute facts for. All arrays are int64.

    Customer i of `histories` is paired with the catalogue's places[bounds[i]:bounds[i + 1]]. `items` has the
    same items by their positions in the dataset.
    """

    histories: Histories
    bounds: np.ndarray
    places: np.ndarray
    items: np.ndarray

    @property
    def purchases(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The histories' bounds, items and ages, in the types that the kernels are compiled for."""
        histories = self.histories
        return histories.bounds.astype(np.int64), histories.items, histories.ages.astype(np.int32, copy=False)
