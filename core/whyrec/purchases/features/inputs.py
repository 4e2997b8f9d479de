"""Building a model's input from customers' histories. What is fitted here is stored with the run."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np
from scipy import sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask
from whyrec.model import Arrays
from whyrec.purchases.features import facts, paper_input
from whyrec.purchases.features.attributes import Attribute, attribute_values
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.paper_input import fit_item_factors
from whyrec.purchases.features.product_links import ProductLinks
from whyrec.purchases.features.readable.basket import Basket
from whyrec.purchases.features.readable.tastes import Tastes
from whyrec.purchases.features.readable.threshold_features import NEVER, SalesRank, ThresholdFeature
from whyrec.purchases.features.shop_sales import ShopSales

InputKind = Literal["paper", "facts", "full"]
# "plain" is the input of the points models: the threshold facts, and the basket.
AnyInputKind = InputKind | Literal["plain"]
_BIN_PAIRS = 400_000


@dataclass(frozen=True)
class Inputs:
    """A model's input for some customers against the catalogue items at `places`.

    `facts` is [facts, customers, items], and `fact_rows` gives each fact's row, by its key. A part
    that the model does not use has no rows. `histories` are what it was all derived from, for a model that
    reads purchases as they are.
    """

    facts: np.ndarray
    make_profile: Callable[[], np.ndarray]
    places: np.ndarray
    fact_rows: Mapping[str, int]
    histories: Histories | None = None

    @cached_property
    def profile(self) -> np.ndarray:
        """What is known of a customer alone, [attributes, customers]: the paper's input, or their basket."""
        return self.make_profile()

    def fact(self, key: str) -> np.ndarray:
        """Return the values of the fact with this key, [customers, items]."""
        return self.facts[self.fact_rows[key]]

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of customers and of items."""
        return self.facts.shape[1], len(self.places)

    @property
    def pair_facts(self) -> np.ndarray:
        """The facts with a column for each pair, [facts, customers * items]."""
        return self.facts.reshape(len(self.facts), self.shape[0] * self.shape[1])

    def table(self) -> np.ndarray:
        """Return the input for a single item as [customers, attributes]: the facts, then the profile."""
        return np.vstack([self.facts[:, :, 0], self.profile]).T

    def with_table(self, table: np.ndarray) -> "Inputs":
        """Return the inputs for the same single item, with the rows of `table` as the customers."""
        values = np.asarray(table, np.float32).T
        facts, profile = np.split(values, [len(self.facts)])
        return replace(self, facts=facts[:, :, None], make_profile=lambda: profile, histories=None)


class Features:
    """A run's fitted feature pipeline: its catalogue, facts, profile and their encodings.

    All that was fitted is in `arrays`. `shop_sales(day)` and `product_links(day)` come from the sales before
    a day. Those are known up to `last_day`, by default the data's own.
    """

    def __init__(self, data: PurchaseData, slots: int, arrays: Arrays, last_day: int | None = None) -> None:
        self.data, self.slots, self.arrays = data, slots, arrays
        self.catalogue = arrays["catalogue"]
        # A later day sees the sales as they stood then.
        end = (data.last_day if last_day is None else last_day) + 1
        self.shop_sales = lru_cache(maxsize=3)(lambda day: ShopSales(data, self.catalogue, min(day, end)))
        self.product_links = lru_cache(maxsize=1)(lambda day: ProductLinks(data, min(day, end)))
        # In training, it is the task's.
        self.memo: dict[Hashable, Any] = {}

    @staticmethod
    def warm_up(kind: AnyInputKind, fact_keys: Sequence[str]) -> None:
        """Import and compile what building features needs, so that neither counts as its cost."""
        Encoding.from_ranges([]).columns(np.zeros((1, 1)))
        if kind in ("paper", "full"):
            import implicit.cpu.als  # noqa: F401
        if kind != "paper":
            facts.warm_up(fact_keys)

    @classmethod
    def fit(cls, task: PredictionTask, kind: AnyInputKind, fact_keys: Sequence[str], seed: int) -> "Features":
        """Fit the features that a model of this input `kind` reads.

        ALS factors and quantile thresholds are fitted once, on the days before the earliest training window.
        """
        data, earliest = task.data, task.training[0].start
        features = cls(data, task.settings.history, {"catalogue": task.catalogue})
        features.memo = task.memo
        rng = np.random.default_rng(seed)
        known = np.arange(data.customers_before(earliest))
        sample = Histories.before(data, rng.permutation(known)[:5000], earliest)
        if kind in ("paper", "full"):
            bought = Histories.before(data, known, earliest).matrix(data.items_known_before(earliest))
            features.arrays["factors"] = fit_item_factors(bought, seed)
            values = features.profile.values(sample)
            encoding = Encoding.fit(features.profile.attributes, values, paper_input.LEVELS)
            features.arrays |= encoding.to_arrays("paper")
        if kind != "paper":
            features.arrays["facts.keys"] = np.frombuffer(" ".join(fact_keys).encode(), np.uint8)
        if kind == "plain":
            features._fit_readable(task)
        elif kind != "paper":
            pairs, _ = features.sample_candidates(sample, _BIN_PAIRS // len(sample), rng)
            values = features.facts.values(sample, features.shop_sales(earliest), pairs.indptr, pairs.indices)
            encoding = Encoding.fit(features.facts.attributes, values, facts.LEVELS)
            features.arrays |= encoding.to_arrays("facts")
        return features

    def _fit_readable(self, task: PredictionTask) -> None:
        """Fit the input of a points model, whose thresholds are fixed.

        The data decides only which products a rule may name, and which sales ranks are high.
        """
        self.arrays["basket.products"] = self.product_links(task.start).products(self.catalogue)
        self.arrays["basket.kinds"] = np.zeros((0, 2), np.int64)
        self.arrays |= self.basket.encoding().to_arrays("basket")
        sold = np.count_nonzero(self.shop_sales(task.start).buyers)
        thresholds = [
            (row, threshold, np.inf)
            for row, fact in enumerate(self.threshold_features)
            for threshold in fact.thresholds
            # To be among the 50 best of 60 is no distinction.
            if not isinstance(fact, SalesRank) or threshold - 1 <= sold / 2
        ]
        self.arrays |= Encoding.from_ranges(thresholds).to_arrays("facts")

    @property
    def has_facts(self) -> bool:
        return "facts.source" in self.arrays

    @property
    def has_paper(self) -> bool:
        """Whether the profile is the paper's input."""
        return "paper.source" in self.arrays

    @property
    def has_basket(self) -> bool:
        """Whether this is the input of a points model: threshold facts, and the basket as profile."""
        return "basket.products" in self.arrays

    @property
    def has_tastes(self) -> bool:
        return self.has_basket and self.basket.taste_count > 0

    @property
    def has_profile(self) -> bool:
        return self.has_paper or self.has_basket

    @cached_property
    def profile(self) -> paper_input.PaperInput | Basket:
        if self.has_basket:
            return self.basket
        return paper_input.PaperInput(self.data, self.arrays["factors"], self.slots)

    @cached_property
    def basket(self) -> Basket:
        tastes = Tastes.from_arrays(self.arrays, len(self.data.items))
        return Basket(self.data, self.arrays["basket.products"], self.arrays["basket.kinds"], tastes)

    def with_tastes(self, tastes: Tastes) -> "Features":
        """Return the same features with these tastes in the basket, in place of any others."""
        features = Features(self.data, self.slots, self.arrays | tastes.to_arrays())
        features.arrays |= features.basket.encoding().to_arrays("basket")
        features.shop_sales, features.product_links = self.shop_sales, self.product_links
        return features

    def head_start_clause(self, place: int) -> tuple[int, ...]:
        """Return the own clause that says only "they have never bought this item", or () if there is none."""
        product = self.basket.product_of[self.catalogue[place]]
        return (self.basket.feature(product, NEVER, len(self.profile_encoding)),) if product >= 0 else ()

    @property
    def threshold_features(self) -> list[ThresholdFeature]:
        """The facts that have fixed thresholds. For a points model that is all of them."""
        return [fact for fact in self.facts.attributes if isinstance(fact, ThresholdFeature)]

    @cached_property
    def facts(self) -> facts.Facts:
        listed = self.arrays.get("facts.keys")
        keys = facts.CONTINUOUS_KEYS if listed is None else listed.tobytes().decode().split()
        return facts.Facts(self.data, self.catalogue, keys)

    @cached_property
    def profile_encoding(self) -> Encoding:
        return Encoding.from_arrays(self.arrays, "basket" if self.has_basket else "paper")

    @cached_property
    def fact_encoding(self) -> Encoding:
        return Encoding.from_arrays(self.arrays, "facts")

    @property
    def attributes(self) -> list[Attribute]:
        """Every attribute of the input, in the order of `Inputs.table`."""
        attributes: list[Attribute] = []
        if self.has_facts:
            attributes += self.facts.attributes
        if self.has_profile:
            attributes += self.profile.attributes
        return attributes

    @cached_property
    def item_traits(self) -> np.ndarray:
        """The items' attributes as `attribute_values` gives them, float64 [items, item attributes]."""
        return attribute_values(self.data.item_attributes, np.float64)

    def profile_values(self, histories: Histories) -> np.ndarray:
        """Return these customers' profiles, [attributes, customers], with no rows if there is no profile."""
        return (
            self.profile.values(histories) if self.has_profile else np.empty((0, len(histories)), np.float32)
        )

    def inputs(self, histories: Histories, places: np.ndarray | None = None) -> Inputs:
        """Build the input for every customer against every one of `places`, or the whole catalogue."""
        places = np.arange(len(self.catalogue)) if places is None else places
        count = len(histories)
        values, rows = np.empty((0, 0), np.float32), {}
        if self.has_facts:
            bounds, rows = len(places) * np.arange(count + 1), self.facts.rows
            sales = self.shop_sales(histories.day)
            values = self.facts.values(histories, sales, bounds, np.tile(places, count))
        by_pair = values.reshape(len(values), count, len(places))
        return Inputs(by_pair, lambda: self.profile_values(histories), places, rows, histories)

    def sample_candidates(
        self, histories: Histories, draws: int, rng: np.random.Generator
    ) -> tuple[sparse.csr_array, np.ndarray]:
        """Sample candidate pairs, 0/1 [customers, catalogue], with each item's chance of being drawn.

        What a customer bought before is always in. The rest lean toward best sellers, the hard negatives.
        """
        count, size = len(histories), len(self.catalogue)
        odds = np.sqrt(1 + self.data.sales(histories.day - 90, histories.day)[self.catalogue])
        odds /= odds.sum()
        drawn = (np.arange(count).repeat(draws), rng.choice(size, count * draws, p=odds))
        pairs = sparse.csr_array((np.ones(count * draws, np.float32), drawn), (count, size))
        return (pairs + self.bought_before(histories)).sign(), 1 - (1 - odds) ** draws

    def bought_before(self, histories: Histories) -> sparse.csr_array:
        """Return whether each customer has bought each catalogue item, 0/1 [customers, catalogue]."""
        return histories.matrix(len(self.data.items))[:, self.catalogue]
