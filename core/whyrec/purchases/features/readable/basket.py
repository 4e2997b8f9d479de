"""What an item's own rules may ask of a customer: who they are, and which products and traits they bought."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import Attribute, categories_of, spoken
from whyrec.purchases.features.encoding import MOST_CATEGORIES, Encoding
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.threshold_features import NEVER, Recency
from whyrec.purchases.features.readable.traits import Traits

LATELY = 90
# A thing's features: they have not bought it lately, and they have never bought it.
THRESHOLDS = (LATELY + 1, NEVER)
# The numbers of one digit, such as 0.5, 3 and 40.
_ROUND = np.array([float(f"{digit}e{power}") for power in range(-2, 10) for digit in range(1, 10)])


class Basket:
    """Its attributes are the customer's own, then the days since they bought each thing.

    The things are `products` [n], which are items, and then `kinds` [n, 2]: a trait and one of its values.
    """

    def __init__(self, data: PurchaseData, products: np.ndarray, kinds: np.ndarray) -> None:
        self.products, self._traits = products, Traits(data.item_attributes)
        self.first_thing, self.things = data.customers.shape[1], len(products) + len(kinds)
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
        self.attributes += [_thing(f"Bought “{name}”", f"“{name}”") for name in names]
        self._product_of = np.full(len(data.items), -1)
        self._product_of[products] = np.arange(len(products))

        columns = list(self._traits.values.items())
        # The last place takes the code -1.
        self._kind_of = [np.full(len(values) + 1, -1) for _, values in columns]
        for thing, (trait, code) in enumerate(kinds, len(products)):
            name, value = spoken(columns[trait][0]), columns[trait][1][code]
            about = _thing(f"Bought {name} “{value}”", f"something whose {name} is “{value}”")
            self.attributes.append(replace(about, group="trait", topic="trait"))
            self._kind_of[trait][code] = thing

    @staticmethod
    def common_kinds(data: PurchaseData, day: int) -> np.ndarray:
        """Each trait's values that were bought most before `day`."""
        sold, kinds = data.sales(data.first_day, day), []
        for trait, codes in enumerate(Traits(data.item_attributes).codes):
            counts = np.bincount(codes[codes >= 0], sold[codes >= 0])
            common = np.argsort(-counts, kind="stable")[: min(MOST_CATEGORIES, np.count_nonzero(counts))]
            kinds += [(trait, code) for code in sorted(common)]
        return np.array(kinds, np.int64).reshape(-1, 2)

    def encoding(self, sample: Histories) -> Encoding:
        """A number gets the round thresholds that divide the sample."""
        features: list[tuple[int, float, float]] = []
        for index, (about, values) in enumerate(zip(self.attributes, sample.attributes.T)):
            known = values[~np.isnan(values)]
            if about.categories is not None:
                codes, counts = np.unique(known, return_counts=True)
                common = np.sort(codes[np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]])
                features += [(index, code, code) for code in common]
            elif len(known):
                low, high = np.percentile(known, [5, 95])
                features += [(index, cut, np.inf) for cut in _ROUND[(low < _ROUND) & (high >= _ROUND)][-12:]]
        for index in range(self.first_thing, len(self.attributes)):
            features += [(index, threshold, np.inf) for threshold in THRESHOLDS]
        return Encoding.of(features)

    def as_itself(self, product: int) -> Recency:
        """A product's attribute as that product's own rules speak of it."""
        return _thing(self.attributes[self.first_thing + product].name, "this item")

    def feature(self, thing: int, days: int, size: int) -> int:
        """Which of `size` features says that they have not bought a thing in LATELY days, or NEVER."""
        return int(size - len(THRESHOLDS) * (self.things - thing) + (days == NEVER))

    def _purchases(self, histories: Histories) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The thing, customer and age of each purchase of a thing."""
        bought = self._traits.bought(histories)
        things = np.stack([self._product_of[histories.items], *map(np.take, self._kind_of, bought)])
        _, purchases = known = np.nonzero(things >= 0)
        customers = histories.owners
        return things[known], customers[purchases], histories.ages[purchases]

    def values(self, histories: Histories) -> np.ndarray:
        """float32 [attributes, customers]."""
        values = np.full((len(self.attributes), len(histories)), NEVER, np.float32)
        values[: self.first_thing] = histories.attributes.T
        things, customers, ages = self._purchases(histories)
        np.minimum.at(values, (self.first_thing + things, customers), ages.astype(np.float32))
        return values

    def bought(self, histories: Histories) -> sparse.csr_array:
        """0/1 [customers, things]."""
        things, customers, _ = self._purchases(histories)
        ones = np.ones(len(things), np.float32)
        return sparse.csr_array((ones, (customers, things)), (len(histories), self.things)).sign()


class _Bought(Recency):
    def degree(self, values: np.ndarray) -> np.ndarray:
        """Its value is the days since, so the latest buyers are highest and those who never did lowest."""
        return -values


def _thing(name: str, what: str) -> Recency:
    return _Bought(
        name, "product", what=what, key=name, topic="companions", thresholds=THRESHOLDS, better="less"
    )
