"""Learning an item's own rules, which speak to a customer who has never bought it.

Most say "they bought X", for the products with the strongest links to the item: half by what the same
customers bought, a quarter by shared baskets, and a quarter by likeness. A new arrival also gets a head start
for being like items that sell. A rule's weight is its strength, times a scale that all rules of its kind
share. The scales are fitted on first purchases, with links from before each training window.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.product_links import ProductLinks, strongest_links
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.tsetlin.selection.forward_selection import Weights

# The three kinds of link, and then a new arrival's head start.
KINDS = 4


@dataclass(frozen=True)
class ProductRuleLimits:
    """Up to `count` product rules an item, from EASE with this `ridge`.

    Unless `only_new`, a rule leaves out its condition that the item is new to the customer.
    """

    count: int
    ridge: float
    only_new: bool = True


@dataclass(frozen=True)
class Strengths:
    """The strengths of some items' rules: `links`, each [dataset items, catalogue], and `head_starts`."""

    links: list[sparse.csr_array]
    head_starts: np.ndarray

    @classmethod
    def measure(
        cls, features: Features, day: int, limits: ProductRuleLimits, places: np.ndarray | None = None
    ) -> "Strengths":
        """Find the strongest links to `places`, by default all that get rules, in the sales before `day`."""
        links, catalogue = features.product_links(day), features.catalogue
        shape, head_starts = (len(features.data.items), len(catalogue)), np.zeros(len(catalogue), np.float32)
        places = links.targets(catalogue) if places is None else places
        if not (limits.count and len(places)):
            return cls([sparse.csr_array(shape, dtype=np.float32)] * (KINDS - 1), head_starts)
        items, quarter = catalogue[places], limits.count // 4
        found = [
            _keep_strongest(
                links, links.same_buyers(items, limits.ridge), limits.count - 2 * quarter, places, shape
            ),
            _keep_strongest(links, links.same_basket(items), quarter, places, shape),
            _keep_strongest(links, links.likeness(items), quarter, places, shape),
        ]
        if limits.only_new and (is_arrival := np.isin(items, links.arrivals)).any():
            head_starts[places[is_arrival]] = links.sales_of_look_alikes(items[is_arrival])
        return cls(found, head_starts)

    def totals(self, histories: Histories) -> list[sparse.csr_array]:
        """Sum each kind's strengths over each customer's purchases: [customers, catalogue]."""
        bought = histories.matrix(self.links[0].shape[0])
        return [bought @ kind for kind in self.links]


def _keep_strongest(
    links: ProductLinks, values: np.ndarray, count: int, places: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """Keep each place's `count` strongest links. A strength is the root of one, to even them out."""
    columns, strongest = strongest_links(values, count)
    rows, ranks = strongest.nonzero()
    where = links.sources[columns[rows, ranks]], places[rows]
    return sparse.csr_array((np.sqrt(strongest[rows, ranks]), where), shape)


def learn_rules(
    features: Features,
    day: int,
    limits: ProductRuleLimits,
    scales: np.ndarray,
    places: np.ndarray | None = None,
) -> dict[int, Weights]:
    """Learn the own rules of `places`, by default all that get some, from the purchases before `day`."""
    if not scales.any():
        return {}
    strengths = Strengths.measure(features, day, limits, places)
    basket, size = features.basket, len(features.profile_encoding)
    antecedent_of = basket.product_of.tolist()
    itself = basket.product_of[features.catalogue].tolist()
    never = [basket.feature(product, NEVER, size) for product in range(len(basket.products))]
    banks: dict[int, Weights] = {}
    # Where the data goes on past `day`, an arrival may sell in it, and would then be counted twice.
    for place in np.flatnonzero(strengths.head_starts * (day > features.data.last_day)).tolist():
        if itself[place] >= 0:
            banks[place] = {features.head_start_clause(place): scales[-1] * strengths.head_starts[place]}
    total = sparse.coo_array(sum(scale * kind for scale, kind in zip(scales, strengths.links)))
    for source, place, weight in zip(*(part.tolist() for part in (*total.coords, total.data))):
        if antecedent_of[source] >= 0:
            is_new = (never[itself[place]],) if limits.only_new and itself[place] >= 0 else ()
            banks.setdefault(place, {})[size + never[antecedent_of[source]], *is_new] = weight
    return banks
