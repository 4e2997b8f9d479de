"""What all customers' purchases before a day say about each catalogue item."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import Fact
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.threshold_features import NEVER, Pace, Place

FACTS = (
    Fact(
        "Item's sales in 14 days",
        "item",
        "it made {} of the last 14 days' sales",
        "%",
        key="sales_in_14_days",
        topic="sales",
    ),
    Fact(
        "Item's sales so far", "item", "it has made {} of all sales", "%", key="sales_so_far", topic="sales"
    ),
    Fact(
        "Item's sales in 5 days",
        "item",
        "it made {} of the last 5 days' sales",
        "%",
        key="sales_in_5_days",
        topic="sales",
    ),
    Fact(
        "Item's sales trend",
        "item",
        "its sales are {} its 90-day pace",
        "×",
        key="sales_trend",
        topic="sales",
    ),
    Fact(
        "Item's repeat buyers",
        "item",
        "{} of its buyers bought it again",
        "%",
        key="repeat_buyers",
        topic="sales",
    ),
)
_PLACES = tuple(best + 1 for best in (3, 5, 10, 20, 50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000))
PLAIN_FACTS = (
    Place(
        "Sales rank, last 7 days",
        "item",
        period="of the last 7 days",
        key="place_in_7_days",
        meaning="Its place among all the shop’s items, by purchases in the last 7 days.",
        topic="sales",
        thresholds=_PLACES,
        better="less",
        recent=True,
    ),
    Place(
        "Sales rank, last 14 days",
        "item",
        period="of the last 14 days",
        key="place_in_14_days",
        meaning="Its place among all the shop’s items, by purchases in the last 14 days.",
        topic="sales",
        thresholds=_PLACES,
        better="less",
        recent=True,
    ),
    Place(
        "Sales rank, usual week",
        "item",
        period="of a usual week",
        key="usual_place",
        meaning=("Its place among all items, by the middle count of the 13 weeks up to yesterday."),
        topic="sales",
        thresholds=_PLACES,
        better="less",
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


class ShopSales:
    """Each part is worked out when it is first needed. `sources` may be given, where rules name them."""

    def __init__(
        self, data: PurchaseData, catalogue: np.ndarray, day: int, sources: np.ndarray | None = None
    ) -> None:
        self.data, self.catalogue, self.day = data, catalogue, day
        if sources is not None:
            self.sources = sources
        self._facts: dict[str, np.ndarray] = {}

    def fact(self, key: str) -> np.ndarray:
        """float32 [catalogue], for one of FACTS or PLAIN_FACTS."""
        if key not in self._facts:
            self._facts[key] = self._of_every_item(key)[self.catalogue].astype(np.float32)
        return self._facts[key]

    def _of_every_item(self, key: str) -> np.ndarray:
        match key:
            case "sales_in_5_days":
                return _shares(self._sales(5))
            case "sales_in_14_days":
                return _shares(self._sales(14))
            case "sales_so_far":
                return _shares(self._sales(self.day - self.data.first_day))
            # These two ratios get a few imagined average sales, so that one sale makes no extreme value.
            case "sales_trend":
                lately, longer = self._sales(14), self._sales(90)
                return (lately + 2) / (longer * lately.sum() / max(longer.sum(), 1) + 2)
            case "repeat_buyers":
                average = 5 * self._repeaters.sum() / max(self.buyers.sum(), 1)
                return 100 * (self._repeaters + average) / (self.buyers + 5)
            case "place_in_7_days":
                return _places(self._sales(7))
            case "place_in_14_days":
                return _places(self._sales(14))
            case "usual_place":
                return _places(self._usual_week)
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
        everyone = Histories.of(self.data, np.arange(self.data.customers_before(self.day)), self.day)
        return everyone.counts(len(self.data.items))

    @cached_property
    def buyers(self) -> np.ndarray:
        """How many customers have bought each item."""
        return np.bincount(self._counts.indices, minlength=len(self.data.items))

    @cached_property
    def _repeaters(self) -> np.ndarray:
        return np.bincount(self._counts.indices[self._counts.data > 1], minlength=len(self.data.items))

    @cached_property
    def sources(self) -> np.ndarray:
        """The items that others may go with. They are those with the most buyers, which keeps EASE small."""
        return np.argsort(-self.buyers, kind="stable")[: np.clip(np.count_nonzero(self.buyers), 1, SOURCES)]

    @cached_property
    def source_of(self) -> np.ndarray:
        """Each item's place among the sources, or -1."""
        places = np.full(len(self.data.items), -1)
        places[self.sources] = np.arange(len(self.sources))
        return places

    @cached_property
    def affinity(self) -> np.ndarray:
        """float32 [sources, catalogue]: EASE's weight from having bought a source to buying an item."""
        affinity = np.empty((len(self.sources), len(self.catalogue)), np.float32)
        for places, weights in self.ease(np.arange(len(self.catalogue)), _RIDGE):
            affinity[:, places] = weights
        return affinity

    def ease(
        self, places: np.ndarray, ridge: float, customers: np.ndarray | slice = slice(None)
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A few of `places` at a time, with their weights [sources, places] from these customers."""
        bought = self._counts[customers].sign().astype(float).tocsc()
        from_sources, identity = bought[:, self.sources].T, np.eye(len(self.sources))
        inverse = linalg.inv((from_sources @ from_sources.T).toarray() + ridge * identity, assume_a="pos")
        # A source may not predict itself, which gives EASE's closed form. Other items get ridge regression.
        as_source = self.source_of[self.catalogue[places]]
        yield places[as_source >= 0], (identity - inverse / inverse.diagonal())[:, as_source[as_source >= 0]]
        others = places[as_source < 0]
        for some in np.array_split(others, 1 + len(others) // 4096):
            yield some, inverse @ (from_sources @ bought[:, self.catalogue[some]]).toarray()


def _shares(sold: np.ndarray) -> np.ndarray:
    return 100 * sold / max(sold.sum(), 1)


def _places(sold: np.ndarray) -> np.ndarray:
    sold_more = len(sold) - np.searchsorted(np.sort(sold), sold, side="right")
    return np.where(sold > 0, 1 + sold_more, NEVER)
