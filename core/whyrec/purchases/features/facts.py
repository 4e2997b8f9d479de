"""The registry of facts, and the table of those that a run reads.

Every fact belongs to a `FactGroup`, which declares it and computes it. To add a fact, add it to a group, or
add a group to `_GROUPS`. The paper's input cannot express the facts about a pair.
"""

from collections.abc import Sequence
from typing import ClassVar, Protocol

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import NewerError
from whyrec.purchases.features.attribute_match_facts import AttributeMatchFacts
from whyrec.purchases.features.attributes import UNREAD, Fact
from whyrec.purchases.features.histories import CandidatePairs, Histories
from whyrec.purchases.features.history_facts import HistoryFacts
from whyrec.purchases.features.readable.category_facts import Traits
from whyrec.purchases.features.readable.habit_facts import HabitFacts
from whyrec.purchases.features.shop_sales import THRESHOLD_FACTS, SalesFacts, ShopSales


class FactGroup(Protocol):
    """Some facts that are computed together, made from the table of item attributes.

    `keys` are those by which a run can ask for its `facts`. A group with a fact for each attribute has one
    key, which stands for them all, and a fact's own key is then "<key>:<attribute>".
    """

    keys: ClassVar[tuple[str, ...]]
    facts: Sequence[Fact]

    def __init__(self, items: pd.DataFrame) -> None: ...

    def fill(self, pairs: CandidatePairs, sales: ShopSales, rows: Sequence[int], out: np.ndarray) -> None:
        """Write `facts[i]` for every pair into `out[rows[i]]`. A row that is UNREAD may be skipped."""

    @staticmethod
    def warm_up() -> None:
        """Compile the group's kernel, if it has one."""


# The quantiles near which a fact gets a threshold.
LEVELS = (0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)

_GROUPS: tuple[type[FactGroup], ...] = (HistoryFacts, HabitFacts, SalesFacts, AttributeMatchFacts, Traits)
_GROUP_OF = {key: group for group in _GROUPS for key in group.keys}
# The facts with fixed, round thresholds, which `card` and `tsetlin` read. Only stored runs read the rank
# in a usual week, since at the turn of a season it fills every list with last season's best sellers.
THRESHOLD_KEYS = (*HabitFacts.keys, *(fact.key for fact in THRESHOLD_FACTS if fact.recent), *Traits.keys)
# A stored run that does not list its facts reads these, in this order. So this list never changes.
_CONTINUOUS = """
    times_bought times_in_90_days faded_times share_of_visits faded_share_of_visits days_since_bought
    visits_since_bought wait_against_gap affinity visits days_since_visit repeat_share
    sales_in_14_days sales_so_far sales_in_5_days sales_trend repeat_buyers trait_fits
"""
CONTINUOUS_KEYS = tuple(_CONTINUOUS.split())


class Facts:
    """The facts that some `keys` name, in order: `attributes` lists them, and `rows` has each key's row."""

    def __init__(self, data: PurchaseData, catalogue: np.ndarray, keys: Sequence[str]) -> None:
        self.catalogue = catalogue.astype(np.int64)
        self.attributes: list[Fact] = []
        groups: dict[type[FactGroup], FactGroup] = {}
        for key in keys:
            if (kind := _GROUP_OF.get(key)) is None:
                raise NewerError.about("This run", f"fact {key!r}")
            if kind not in groups:
                groups[kind] = kind(data.item_attributes)
            self.attributes += [fact for fact in groups[kind].facts if fact.key.partition(":")[0] == key]
        self.rows = {fact.key: row for row, fact in enumerate(self.attributes)}
        self._groups = [group for group in groups.values() if group.facts]

    def values(
        self, histories: Histories, sales: ShopSales, bounds: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """Compute every fact for some (customer, item) pairs, as float32 [facts, pairs].

        Customer i is paired with the catalogue's places[bounds[i]:bounds[i + 1]].
        """
        places = places.astype(np.int64, copy=False)
        pairs = CandidatePairs(histories, bounds.astype(np.int64), places, self.catalogue[places])
        out = np.empty((len(self.attributes) + 1, len(places)), np.float32)
        for group in self._groups:
            group.fill(pairs, sales, [self.rows.get(fact.key, UNREAD) for fact in group.facts], out)
        return out[:UNREAD]


def warm_up(keys: Sequence[str]) -> None:
    """Compile the kernels that these facts need."""
    for group in _GROUPS:
        if not set(group.keys).isdisjoint(keys):
            group.warm_up()
