"""What all customers' purchases before a day say about each catalogue item."""

import numpy as np
from scipy import linalg

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import Fact
from whyrec.purchases.features.histories import Histories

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
_SOURCES = 1000
_RIDGE = 300.0


class Market:
    """`facts` has float32 [catalogue] for each of FACTS, by its key.

    `affinity[source_of[i], j]` is EASE's weight from having bought item i to buying catalogue item j. Only
    the best sellers are sources, which keeps the matrix to invert small at any catalogue size.
    """

    def __init__(self, data: PurchaseData, catalogue: np.ndarray, day: int) -> None:
        sales = {days: data.sales(day - days, day) for days in (5, 14, 90)}
        ever = data.sales(data.first_day, day)
        everyone = Histories.of(data, np.arange(data.customers_before(day)), day)
        counts = everyone.counts(len(data.items))
        bought = counts.sign().astype(float).tocsc()
        buyers, repeaters = bought.sum(axis=0), (counts > 1).sum(axis=0)

        def share(sold: np.ndarray) -> np.ndarray:
            return 100 * sold / max(sold.sum(), 1)

        # Both ratios get a few imagined average sales, so that one sale does not make an extreme value.
        trend = (sales[14] + 2) / (sales[90] * sales[14].sum() / max(sales[90].sum(), 1) + 2)
        loyalty = 100 * (repeaters + 5 * repeaters.sum() / max(buyers.sum(), 1)) / (buyers + 5)
        facts = {
            "sales_in_14_days": share(sales[14]),
            "sales_so_far": share(ever),
            "sales_in_5_days": share(sales[5]),
            "sales_trend": trend,
            "repeat_buyers": loyalty,
        }
        self.facts = {key: values[catalogue].astype(np.float32) for key, values in facts.items()}

        sources = np.argsort(-buyers, kind="stable")[: max(1, min(_SOURCES, np.count_nonzero(buyers)))]
        self.source_of = np.full(len(data.items), -1)
        self.source_of[sources] = np.arange(len(sources))
        from_sources = bought[:, sources].T
        gram = (from_sources @ from_sources.T).toarray() + _RIDGE * np.eye(len(sources))
        inverse = linalg.inv(gram, assume_a="pos")
        # A source may not predict itself, which gives EASE's closed form. Other items get ridge regression.
        self.affinity = np.empty((len(sources), len(catalogue)), np.float32)
        is_source = self.source_of[catalogue] >= 0
        own = self.source_of[catalogue[is_source]]
        self.affinity[:, is_source] = (np.eye(len(sources)) - inverse / inverse.diagonal())[:, own]
        others = np.flatnonzero(~is_source)
        for places in np.array_split(others, 1 + len(others) // 4096):
            self.affinity[:, places] = inverse @ (from_sources @ bought[:, catalogue[places]]).toarray()
