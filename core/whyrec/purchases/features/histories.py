"""What is known of some customers on a given day. Every feature is derived from this record."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import attribute_values


@dataclass(frozen=True)
class Histories:
    """Customer i bought items[bounds[i]:bounds[i + 1]], oldest first, `ages` days before `day`.

    `attributes` is float32 [customers, attributes]: numbers, category codes, or NaN. `traits` is the same
    for each purchase's item attributes, and is given only where a record may have changed some.
    `numbers` has each one's place in the dataset, where these are its own customers, unedited.
    """

    day: int
    attributes: np.ndarray
    bounds: np.ndarray
    items: np.ndarray
    ages: np.ndarray
    traits: np.ndarray | None = None
    numbers: np.ndarray | None = None

    @classmethod
    def of(cls, data: PurchaseData, customers: np.ndarray, day: int) -> "Histories":
        starts = data.customer_bounds[customers]
        sizes = data.customer_bounds[customers + 1] - starts
        owners = np.arange(len(customers)).repeat(sizes)
        rows = np.arange(sizes.sum()) + (starts - sizes.cumsum() + sizes)[owners]
        before = data.day_of[rows] < day
        bounds = np.searchsorted(owners[before], np.arange(len(customers) + 1))
        attributes = attribute_values(data.customers.iloc[customers])
        items, ages = data.item_of[rows[before]], day - data.day_of[rows[before]]
        return cls(day, attributes, bounds, items, ages, numbers=customers)

    def __len__(self) -> int:
        return len(self.attributes)

    @property
    def owners(self) -> np.ndarray:
        """Each purchase's customer, as a row of these histories."""
        return np.arange(len(self)).repeat(np.diff(self.bounds))

    @property
    def opens_visit(self) -> np.ndarray:
        """bool [purchases]: it is its customer's first of that day."""
        return (np.diff(self.owners, prepend=-1) != 0) | (np.diff(self.ages, prepend=-1) != 0)

    def slice(self, start: int, stop: int) -> "Histories":
        bounds = self.bounds[start : stop + 1]
        rows = slice(bounds[0], bounds[-1])
        traits = None if self.traits is None else self.traits[rows]
        return Histories(
            self.day,
            self.attributes[start:stop],
            bounds - bounds[0],
            self.items[rows],
            self.ages[rows],
            traits,
            None if self.numbers is None else self.numbers[start:stop],
        )

    def within(self, days: int) -> "Histories":
        """With only the purchases of the last so many days."""
        kept = self.ages <= days
        bounds = np.r_[0, kept.cumsum()][self.bounds]
        traits = None if self.traits is None else self.traits[kept]
        return Histories(self.day, self.attributes, bounds, self.items[kept], self.ages[kept], traits)

    def counts(self, item_count: int) -> sparse.csr_array:
        """[customers, items]: how often each bought each."""
        ones = np.ones(len(self.items), np.float32)
        matrix = sparse.csr_array((ones, self.items, self.bounds), (len(self), item_count), copy=True)
        matrix.sum_duplicates()
        return matrix

    def matrix(self, item_count: int) -> sparse.csr_array:
        """0/1 [customers, items]: what each has ever bought."""
        return self.counts(item_count).sign()
