"""The profile that an item's own rules read: the products that a customer bought, and their tastes."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import Attribute, categories_of, distinct_names, spoken
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.category_facts import Traits
from whyrec.purchases.features.readable.tastes import LEVELS, Tastes
from whyrec.purchases.features.readable.threshold_features import NEVER, Recency, ThresholdFeature

RECENT_DAYS = 90
# An antecedent's two features: they have not bought it in the last 90 days, and they have never bought it.
THRESHOLDS = (RECENT_DAYS + 1, NEVER)


class Basket:
    """A profile: the customer's attributes, the days since they bought each antecedent, and their `tastes`.

    An antecedent is what a rule can say that they bought. They are `products` [n], which are items, and then
    `categories` [n, 2], each a trait and one of its values. `product_of` has each item's place among the
    products, or -1. Only stored runs have rules about attributes or categories.
    """

    def __init__(
        self, data: PurchaseData, products: np.ndarray, categories: np.ndarray, tastes: Tastes
    ) -> None:
        self.tastes, self.taste_count = tastes, len(tastes)
        self.products, self._traits = products, Traits(data.item_attributes)
        self.first_antecedent = data.customers.shape[1]
        self.antecedent_count = len(products) + len(categories)
        self.attributes = [
            Attribute(
                f"Customer: {spoken(name)}",
                "customer",
                f"their {spoken(name)} is {{}}",
                absent="it is unknown",
                categories=categories_of(column),
            )
            for name, column in data.customers.items()
        ]
        names = distinct_names(data.items["name"].iloc[products])
        self.attributes += [days_since_bought(f"Bought “{name}”", f"“{name}”") for name in names]
        self.product_of = np.full(len(data.items), -1)
        self.product_of[products] = np.arange(len(products))

        columns = list(self._traits.values.items())
        # The last entry is for the code -1.
        self._category_of = [np.full(len(values) + 1, -1) for _, values in columns]
        for antecedent, (trait, code) in enumerate(categories, len(products)):
            name, value = spoken(columns[trait][0]), columns[trait][1][code]
            about = days_since_bought(f"Bought {name} “{value}”", f"something whose {name} is “{value}”")
            self.attributes.append(replace(about, group="trait", topic="trait"))
            self._category_of[trait][code] = antecedent
        self.first_taste = len(self.attributes)
        self.attributes += tastes.attributes

    def encoding(self) -> Encoding:
        """Return the profile's 0/1 features: two for each antecedent, and then one for a taste's level."""
        return Encoding.from_ranges(
            [
                (index, threshold, np.inf)
                for index, about in enumerate(self.attributes)
                if isinstance(about, ThresholdFeature)
                for threshold in about.thresholds
            ]
        )

    def this_item_attribute(self, product: int) -> Recency:
        """Return a product's attribute as that product's own rules word it, as "this item"."""
        return days_since_bought(self.attributes[self.first_antecedent + product].name, "this item")

    def feature(self, antecedent: int, days: int, size: int) -> int:
        """Return the feature that says that they have not bought an antecedent within `days` (or NEVER).

        `size` is the number of features in the profile's encoding.
        """
        later = len(THRESHOLDS) * (self.antecedent_count - antecedent) + LEVELS * self.taste_count
        return int(size - later + (days == NEVER))

    def taste_bands(self, taste: int, size: int) -> list[tuple[int, ...]]:
        """Return the literals that say that they bought 1 of a taste's products, 2, and so on."""
        first = size - LEVELS * (self.taste_count - taste)
        *lower, top = range(first, first + LEVELS)
        return [*((feature, size + feature + 1) for feature in lower), (top,)]

    def _purchases(self, histories: Histories) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the antecedent, customer and age of each purchase of an antecedent."""
        bought = self._traits.bought(histories)
        antecedents = np.stack([self.product_of[histories.items], *map(np.take, self._category_of, bought)])
        _, purchases = known = np.nonzero(antecedents >= 0)
        return antecedents[known], histories.customer_of[purchases], histories.ages[purchases]

    def values(self, histories: Histories) -> np.ndarray:
        """Return these customers' profiles, float32 [attributes, customers]."""
        values = np.full((len(self.attributes), len(histories)), NEVER, np.float32)
        values[: self.first_antecedent] = histories.attributes.T
        antecedents, customers, ages = self._purchases(histories)
        np.minimum.at(values, (self.first_antecedent + antecedents, customers), ages.astype(np.float32))
        if self.taste_count:
            values[self.first_taste :] = self.tastes.counts(histories).toarray().T
        return values

    def bought(self, histories: Histories) -> sparse.csr_array:
        """Return whether each customer has ever bought each antecedent, 0/1 [customers, antecedents]."""
        antecedents, customers, _ = self._purchases(histories)
        ones = np.ones(len(antecedents), np.float32)
        shape = len(histories), self.antecedent_count
        return sparse.csr_array((ones, (customers, antecedents)), shape).sign()


class _DaysSinceBought(Recency):
    """The days since a customer bought an antecedent."""

    def degree(self, values: np.ndarray) -> np.ndarray:
        """Negate the days since, so that the latest buyers are highest and those who never bought lowest."""
        return -values


def days_since_bought(name: str, what: str) -> Recency:
    return _DaysSinceBought(
        name, "product", what=what, key=name, topic="companions", thresholds=THRESHOLDS, better="less"
    )
