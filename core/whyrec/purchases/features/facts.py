"""The facts that a run reads, as one table. The paper's input cannot express those about a pair."""

from collections.abc import Sequence

import numpy as np

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import NewerError
from whyrec.purchases.features import history_facts, shop_sales, trait_facts
from whyrec.purchases.features.attributes import Fact
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable import habits, traits

# The quantiles near which a fact gets a threshold.
LEVELS = (0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)

DECLARED = {
    fact.key: fact
    for fact in (*history_facts.FACTS, *shop_sales.FACTS, *habits.FACTS, *shop_sales.PLAIN_FACTS)
}
PLAIN = (*(fact.key for fact in (*habits.FACTS, *shop_sales.PLAIN_FACTS)), traits.KEY)
# Each of these keys stands for a fact about each attribute of the items.
_FAMILIES: dict[str, type[trait_facts.TraitFits] | type[traits.Traits]] = {
    trait_facts.KEY: trait_facts.TraitFits,
    traits.KEY: traits.Traits,
}
# A stored run that does not list its facts reads these, in this order. So this list never changes.
RICH = (
    "times_bought",
    "times_in_90_days",
    "faded_times",
    "share_of_visits",
    "faded_share_of_visits",
    "days_since_bought",
    "visits_since_bought",
    "wait_against_gap",
    "affinity",
    "visits",
    "days_since_visit",
    "repeat_share",
    "sales_in_14_days",
    "sales_so_far",
    "sales_in_5_days",
    "sales_trend",
    "repeat_buyers",
    trait_facts.KEY,
)


class Facts:
    """`attributes` are the facts that `keys` name, and `rows` has each one's place, by its key."""

    def __init__(self, data: PurchaseData, catalogue: np.ndarray, keys: Sequence[str]) -> None:
        self.catalogue = catalogue.astype(np.int64)
        self.attributes: list[Fact] = []
        self._families: list[tuple[trait_facts.TraitFits | traits.Traits, slice]] = []
        for key in keys:
            if key in _FAMILIES:
                family, first = _FAMILIES[key](data.item_attributes), len(self.attributes)
                self.attributes += family.facts
                self._families.append((family, slice(first, len(self.attributes))))
            elif key in DECLARED:
                self.attributes.append(DECLARED[key])
            else:
                raise NewerError.about("This run", f"fact {key!r}")
        self.rows = {fact.key: row for row, fact in enumerate(self.attributes)}

    def values(
        self, histories: Histories, sales: shop_sales.ShopSales, bounds: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """float32 [facts, pairs]. Customer i is paired with catalogue places[bounds[i]:bounds[i + 1]]."""
        bounds, places = bounds.astype(np.int64), places.astype(np.int64, copy=False)
        candidates = self.catalogue[places]
        past = histories.bounds.astype(np.int64), histories.items, histories.ages.astype(np.int32, copy=False)
        # A kernel works out all of its facts. Those that this run does not read go to a spare row.
        spare = len(self.attributes)
        out = np.empty((spare + 1, len(places)), np.float32)

        def rows_of(declared: Sequence[Fact]) -> list[int]:
            return [self.rows.get(fact.key, spare) for fact in declared]

        if self._read(history_facts.FACTS):
            rows = history_facts.Rows(*rows_of(history_facts.FACTS))
            history_facts.fill(*past, bounds, places, self.catalogue, *self._affinity(sales), rows, out)
        if self._read(habits.FACTS):
            habits.fill(
                *past, bounds, candidates, len(sales.data.items), habits.Rows(*rows_of(habits.FACTS)), out
            )
        for key in self._read(shop_sales.FACTS + shop_sales.PLAIN_FACTS):
            sales.fact(key).take(places, out=out[self.rows[key]], mode="clip")
        for family, family_rows in self._families:
            family.fill(histories, bounds, candidates, out[family_rows])
        return out[:spare]

    def _read(self, declared: Sequence[Fact]) -> list[str]:
        return [fact.key for fact in declared if fact.key in self.rows]

    def _affinity(self, sales: shop_sales.ShopSales) -> tuple[np.ndarray, np.ndarray]:
        """The market's `source_of` and `affinity`. They are costly, so they are empty unless read."""
        if "affinity" in self.rows:
            return sales.source_of, sales.affinity
        return np.full(len(sales.data.items), -1), np.zeros((0, 0), np.float32)


def warm_up(keys: Sequence[str]) -> None:
    """Compile the kernels that these facts need."""
    for module in (history_facts, habits):
        if any(fact.key in keys for fact in module.FACTS):
            module.warm_up()
    for family in (trait_facts, traits):
        if family.KEY in keys:
            family.warm_up()
