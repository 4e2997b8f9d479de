"""The profile that an item's own rules read: a customer's attributes, and the products they bought."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import Attribute, categories_of, spoken
from whyrec.purchases.features.encoding import MOST_CATEGORIES, Encoding, common_categories
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.category_facts import Traits
from whyrec.purchases.features.readable.threshold_features import NEVER, Recency

RECENT_DAYS = 90
# An antecedent's two features: they have not bought it in the last 90 days, and they have never bought it.
THRESHOLDS = (RECENT_DAYS + 1, NEVER)
# The numbers of one digit, such as 0.5, 3 and 40.
_ROUND_NUMBERS = np.array([float(f"{digit}e{power}") for power in range(-2, 10) for digit in range(1, 10)])


class Basket:
    """A profile of the customer's own attributes, then the days since they bought each antecedent.

    An antecedent is what a rule can say that they bought. They are `products` [n], which are items, and then
    `categories` [n, 2], each a trait and one of its values. `product_of` has each item's place among the
    products, or -1.
    """

    def __init__(self, data: PurchaseData, products: np.ndarray, categories: np.ndarray) -> None:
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
        names = data.items["name"].iloc[products]
        names = names.mask(names.duplicated(keep=False), names + " (" + names.index + ")")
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

    @staticmethod
    def top_categories(data: PurchaseData, day: int) -> np.ndarray:
        """Return the (trait, code) of each trait's values that were bought most before `day`."""
        sold, categories = data.sales(data.first_day, day), []
        for trait, codes in enumerate(Traits(data.item_attributes).codes):
            counts = np.bincount(codes[codes >= 0], sold[codes >= 0])
            common = np.argsort(-counts, kind="stable")[: min(MOST_CATEGORIES, np.count_nonzero(counts))]
            categories += [(trait, code) for code in sorted(common)]
        return np.array(categories, np.int64).reshape(-1, 2)

    def encoding(self, sample: Histories) -> Encoding:
        """Choose the profile's 0/1 features. A number gets the round thresholds that divide `sample`."""
        features: list[tuple[int, float, float]] = []
        for index, (about, values) in enumerate(zip(self.attributes, sample.attributes.T)):
            known = values[~np.isnan(values)]
            if about.categories is not None:
                features += [(index, code, code) for code in common_categories(known)]
            elif len(known):
                low, high = np.percentile(known, [5, 95])
                cuts = _ROUND_NUMBERS[(low < _ROUND_NUMBERS) & (high >= _ROUND_NUMBERS)][-12:]
                features += [(index, cut, np.inf) for cut in cuts]
        for index in range(self.first_antecedent, len(self.attributes)):
            features += [(index, threshold, np.inf) for threshold in THRESHOLDS]
        return Encoding.from_ranges(features)

    def this_item_attribute(self, product: int) -> Recency:
        """Return a product's attribute as that product's own rules word it, as "this item"."""
        return days_since_bought(self.attributes[self.first_antecedent + product].name, "this item")

    def feature(self, antecedent: int, days: int, size: int) -> int:
        """Return the feature that says that they have not bought an antecedent within `days` (or NEVER).

        `size` is the number of features in the profile's encoding.
        """
        return int(size - len(THRESHOLDS) * (self.antecedent_count - antecedent) + (days == NEVER))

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
