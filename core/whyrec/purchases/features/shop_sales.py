"""What all customers' purchases before a day say about each item: sales facts, and EASE weights."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import linalg, sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import UNREAD, Fact, continuous_fact
from whyrec.purchases.features.histories import CandidatePairs, Histories
from whyrec.purchases.features.readable.threshold_features import NEVER, Pace, SalesRank

_sales_fact = partial(continuous_fact, "item", "sales")
CONTINUOUS_FACTS = (
    _sales_fact("sales_in_14_days", "Item's sales in 14 days", "it made {} of the last 14 days' sales", "%"),
    _sales_fact("sales_so_far", "Item's sales so far", "it has made {} of all sales", "%"),
    _sales_fact("sales_in_5_days", "Item's sales in 5 days", "it made {} of the last 5 days' sales", "%"),
    _sales_fact("sales_trend", "Item's sales trend", "its sales are {} its 90-day pace", "×"),
    _sales_fact("repeat_buyers", "Item's repeat buyers", "{} of its buyers bought it again", "%"),
)
_TOPS = (3, 5, 10, 20, 50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000)
_sales_rank = partial(
    SalesRank, group="item", topic="sales", thresholds=tuple(top + 1 for top in _TOPS), better="less"
)
THRESHOLD_FACTS = (
    *(
        _sales_rank(
            f"Sales rank, last {days} days",
            period=f"of the last {days} days",
            key=f"place_in_{days}_days",
            meaning=f"Its place among all the shop’s items, by purchases in the last {days} days.",
            recent=True,
        )
        for days in (7, 14)
    ),
    _sales_rank(
        "Sales rank, usual week",
        period="of a usual week",
        key="usual_place",
        meaning="Its place among all items, by the middle count of the 13 weeks up to yesterday.",
    ),
    Pace(
        "Pace of sales",
        "item",
        "it sold {} as much as usual in the last 14 days",
        key="pace",
        meaning=(
            "Its purchases in the last 14 days, divided by two usual weeks. A usual week is the middle count "
            "of the 13 weeks up to yesterday, and at least 1."
        ),
        topic="sales",
        thresholds=(25, 50, 75, 150, 200, 300),
        better="more",
        recent=True,
    ),
)
SOURCES = 1000
_RIDGE = 300.0
_WEEKS = 13
_ITEMS_AT_ONCE = 4096


class ShopSales:
    """The shop's sales before `day`, as statistics of each item that are computed when first needed."""

    def __init__(self, data: PurchaseData, catalogue: np.ndarray, day: int) -> None:
        self.data, self.catalogue, self.day = data, catalogue, day
        self._facts: dict[str, np.ndarray] = {}

    def fact(self, key: str) -> np.ndarray:
        """Return one sales fact for every catalogue item, float32 [catalogue]."""
        if key not in self._facts:
            self._facts[key] = self._compute_fact(key)[self.catalogue].astype(np.float32)
        return self._facts[key]

    def _compute_fact(self, key: str) -> np.ndarray:
        """Compute one sales fact for every item of the dataset, in the catalogue or not."""
        match key:
            case "sales_in_5_days":
                return _sales_shares(self._sales(5))
            case "sales_in_14_days":
                return _sales_shares(self._sales(14))
            case "sales_so_far":
                return _sales_shares(self._sales(self.day - self.data.first_day))
            # These two ratios get a few average sales as pseudo-counts, so one sale makes no extreme value.
            case "sales_trend":
                recent, longer = self._sales(14), self._sales(90)
                return (recent + 2) / (longer * recent.sum() / max(longer.sum(), 1) + 2)
            case "repeat_buyers":
                average = 5 * self._repeat_buyers.sum() / max(self.buyers.sum(), 1)
                return 100 * (self._repeat_buyers + average) / (self.buyers + 5)
            case "place_in_7_days":
                return _sales_ranks(self._sales(7))
            case "place_in_14_days":
                return _sales_ranks(self._sales(14))
            case "usual_place":
                return _sales_ranks(self._usual_week)
            case "pace":
                return 100 * self._sales(14) / (2 * np.maximum(self._usual_week, 1))
        raise KeyError(key)

    def _sales(self, days: int) -> np.ndarray:
        return self.data.sales(self.day - days, self.day)

    @cached_property
    def _usual_week(self) -> np.ndarray:
        """The median of each item's sales in the last 13 whole weeks, or in as many as there are."""
        data, items = self.data, len(self.data.items)
        count = int(np.clip((self.day - data.first_day) // 7, 1, _WEEKS))
        during = (data.day_of < self.day) & (data.day_of >= self.day - 7 * count)
        weeks_ago = (self.day - 1 - data.day_of[during]).astype(np.int64) // 7
        weekly = np.bincount(weeks_ago * items + data.item_of[during], minlength=count * items)
        return np.median(weekly.reshape(count, items), axis=0)

    @cached_property
    def _counts(self) -> sparse.csr_array:
        """How often each customer has bought each item, [customers, items]."""
        everyone = Histories.before(self.data, np.arange(self.data.customers_before(self.day)), self.day)
        return everyone.counts(len(self.data.items))

    @cached_property
    def buyers(self) -> np.ndarray:
        """How many customers have bought each item."""
        return np.bincount(self._counts.indices, minlength=len(self.data.items))

    @cached_property
    def _repeat_buyers(self) -> np.ndarray:
        return np.bincount(self._counts.indices[self._counts.data > 1], minlength=len(self.data.items))

    @cached_property
    def sources(self) -> np.ndarray:
        """The items that EASE predicts from: those with the most buyers, which keeps it small."""
        return np.argsort(-self.buyers, kind="stable")[: np.clip(np.count_nonzero(self.buyers), 1, SOURCES)]

    @cached_property
    def source_of(self) -> np.ndarray:
        """Each item's index among the `sources`, or -1."""
        places = np.full(len(self.data.items), -1)
        places[self.sources] = np.arange(len(self.sources))
        return places

    @cached_property
    def affinity(self) -> np.ndarray:
        """The EASE weight from each source to each item, float32 [sources, catalogue]."""
        bought = self._counts.sign().astype(float).tocsc()
        return np.ascontiguousarray(ease_weights(bought, self.sources, self.catalogue, _RIDGE).T)


class SalesFacts:
    """The `FactGroup` of the facts about an item's sales, which are the same for every customer."""

    facts: Sequence[Fact] = (*CONTINUOUS_FACTS, *THRESHOLD_FACTS)
    keys: ClassVar[tuple[str, ...]] = tuple(fact.key for fact in facts)

    def __init__(self, items: pd.DataFrame) -> None:
        pass

    def fill(self, pairs: CandidatePairs, sales: ShopSales, rows: Sequence[int], out: np.ndarray) -> None:
        for key, row in zip(self.keys, rows):
            if row != UNREAD:
                sales.fact(key).take(pairs.places, out=out[row], mode="clip")

    @staticmethod
    def warm_up() -> None:
        """Do nothing, since these facts have no kernel to compile."""


def ease_weights(
    bought: sparse.csc_array, sources: np.ndarray, items: np.ndarray, ridge: float
) -> np.ndarray:
    """Return the EASE weight (Steck, 2019) from each source to each item, float32 [items, sources].

    Both are columns of `bought` [customers, items]. The Gram matrix is inverted in double precision, and the
    rest is worked out in the precision of `bought`.
    """
    from_sources, identity = bought[:, sources].tocsr(), np.eye(len(sources))
    gram = (from_sources.T @ from_sources).toarray()
    inverse = linalg.inv(gram + ridge * identity, assume_a="pos").astype(bought.dtype)
    source_of = np.full(bought.shape[1], -1)
    source_of[sources] = np.arange(len(sources))
    as_source, weights = source_of[items], np.empty((len(items), len(sources)), np.float32)
    # A source may not predict itself, which gives EASE's closed form. Other items get ridge regression.
    weights[as_source >= 0] = (identity - inverse / inverse.diagonal()).T[as_source[as_source >= 0]]
    others = np.flatnonzero(as_source < 0)
    for some in np.array_split(others, 1 + len(others) // _ITEMS_AT_ONCE):
        weights[some] = (bought[:, items[some]].T @ from_sources).toarray() @ inverse
    return weights


def _sales_shares(sold: np.ndarray) -> np.ndarray:
    return 100 * sold / max(sold.sum(), 1)


def _sales_ranks(sold: np.ndarray) -> np.ndarray:
    """Return each item's sales rank from 1, or NEVER if it sold nothing. Ties share their best rank."""
    sold_more = len(sold) - np.searchsorted(np.sort(sold), sold, side="right")
    return np.where(sold > 0, 1 + sold_more, NEVER)
