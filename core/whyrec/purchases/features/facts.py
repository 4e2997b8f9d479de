"""The facts that a run reads, as one table. The paper's input cannot express those about a pair."""

from collections.abc import Sequence

import numpy as np

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import NewerError
from whyrec.purchases.features import history_facts, market, trait_facts
from whyrec.purchases.features.attributes import Fact
from whyrec.purchases.features.histories import Histories

# The quantiles near which a fact gets a threshold.
LEVELS = (0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995)

DECLARED = {fact.key: fact for fact in (*history_facts.FACTS, *market.FACTS)}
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
        self.traits: trait_facts.TraitFits | None = None
        self.attributes: list[Fact] = []
        for key in keys:
            if key == trait_facts.KEY:
                self.traits = trait_facts.TraitFits(data.item_attributes)
                self._trait_rows = slice(len(self.attributes), len(self.attributes) + len(self.traits.facts))
                self.attributes += self.traits.facts
            elif key in DECLARED:
                self.attributes.append(DECLARED[key])
            else:
                raise NewerError.about("This run", f"fact {key!r}")
        self.rows = {fact.key: row for row, fact in enumerate(self.attributes)}

    def values(
        self, histories: Histories, sales: market.Market, bounds: np.ndarray, places: np.ndarray
    ) -> np.ndarray:
        """float32 [facts, pairs]. Customer i is paired with catalogue places[bounds[i]:bounds[i + 1]]."""
        bounds, places = bounds.astype(np.int64), places.astype(np.int64, copy=False)
        # The kernel works out all of its facts. Those that this run does not read go to a spare row.
        spare = len(self.attributes)
        out = np.empty((spare + 1, len(places)), np.float32)
        history_facts.fill(
            histories.bounds.astype(np.int64),
            histories.items,
            histories.ages.astype(np.int32, copy=False),
            bounds,
            places,
            self.catalogue,
            sales.source_of,
            sales.affinity,
            history_facts.Rows(*(self.rows.get(fact.key, spare) for fact in history_facts.FACTS)),
            out,
        )
        for key in self.rows.keys() & sales.facts.keys():
            sales.facts[key].take(places, out=out[self.rows[key]], mode="clip")
        if self.traits:
            self.traits.fill(histories, bounds, self.catalogue[places], out[self._trait_rows])
        return out[:spare]


def warm_up() -> None:
    history_facts.warm_up()
    trait_facts.warm_up()
