"""Learning an item's own rules, which speak to a customer who has never bought it.

A card's say "they bought X", and those of `tsetlin` "they bought so many of this taste's products". Either
way they name the sources with the strongest links to the item: half by what the same customers bought, a
quarter by shared baskets, and a quarter by likeness. A new arrival also gets a head start for being like
items that sell. A rule's weight is its strength, times a scale that all rules of its kind share. The scales
are fitted on first purchases, with links from before each training window.

A link's strength is its square root, and a kind that predicts nothing gets no points. A taste has three
rules: for 1 of its products, for 2, and for 3 or more. Their points grow with the square root of that count.
Only a final run gives head starts, and an update ends one once the item has sold.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.product_links import ProductLinks, TasteLinks, strongest_links
from whyrec.purchases.features.readable.tastes import LEVELS, Tastes, as_strength
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.tsetlin.selection.forward_selection import Literals, Weights

# The three kinds of link, and then a new arrival's head start.
KINDS = 4


@dataclass(frozen=True)
class ProductRuleLimits:
    """Up to `count` sources an item, which are `tastes` or else products, and the regression's `ridge`."""

    count: int
    ridge: float
    tastes: Tastes | None = None


@dataclass(frozen=True)
class Strengths:
    """The strengths of some items' rules as of `day`: `links`, each [sources, catalogue], and `head_starts`.

    The sources are `tastes`, or else the dataset's items.
    """

    day: int
    links: list[sparse.csr_array]
    head_starts: np.ndarray
    tastes: Tastes | None

    @classmethod
    def measure(
        cls, features: Features, day: int, limits: ProductRuleLimits, places: np.ndarray | None = None
    ) -> "Strengths":
        """Find the strongest links to `places`, by default all that get rules, in the sales before `day`."""
        links, catalogue = features.product_links(day), features.catalogue
        items = catalogue[links.targets(catalogue) if places is None else places]
        # A run's two fits have all their days but one in common. Each learns tastes of its own.
        memo = features.memo if limits.tastes is None else {}
        if (key := (day, limits.count, limits.ridge, np.sort(items).tobytes())) not in memo:
            memo[key] = _strengths_by_item(links, items, limits)
        kinds, head_starts = memo[key]
        by_place = [kind[:, catalogue].sorted_indices() for kind in kinds]
        return cls(day, by_place, head_starts[catalogue], limits.tastes)

    def totals(self, histories: Histories) -> list[sparse.csr_array]:
        """Sum each kind's strengths over each customer's purchases: [customers, catalogue]."""
        if self.tastes is None:
            sources = histories.matrix(self.links[0].shape[0])
        else:
            sources = self.tastes.counts(histories)
            sources.data = as_strength(sources.data)
        return [sources @ kind for kind in self.links]

    def rules(self, features: Features, scales: np.ndarray) -> dict[int, Weights]:
        """Return each place's own rules at these `scales`. The basket of `features` holds any `tastes`."""
        basket, size = features.basket, len(features.profile_encoding)
        never = [basket.feature(product, NEVER, size) for product in range(len(basket.products))]
        itself, banks = basket.product_of[features.catalogue].tolist(), dict[int, Weights]()
        # At 1, an arrival sells as its look-alikes do, which is the most that likeness can promise.
        head_starts = min(scales[-1], 1) * self.head_starts
        # Where the data goes on past `day`, an arrival may sell in it, and would then be counted twice.
        for place in np.flatnonzero(self.head_starts * (self.day > features.data.last_day)).tolist():
            if itself[place] >= 0:
                banks[place] = {features.head_start_clause(place): head_starts[place]}

        # The clauses by which each source speaks, each with a multiple of its weight.
        clauses: list[list[tuple[Literals, float]]]
        if self.tastes is None:
            clauses = [[((size + never[one],), 1)] if one >= 0 else [] for one in basket.product_of.tolist()]
        else:
            multiples = as_strength(np.arange(1, LEVELS + 1)).tolist()
            clauses = [
                list(zip(basket.taste_bands(taste, size), multiples)) for taste in range(len(self.tastes))
            ]
        total = sparse.coo_array(sum(scale * kind for scale, kind in zip(scales, self.links)))
        for source, place, weight in zip(*(part.tolist() for part in (*total.coords, total.data))):
            is_new = (never[itself[place]],) if itself[place] >= 0 else ()
            for literals, multiple in clauses[source]:
                banks.setdefault(place, {})[literals + is_new] = weight * multiple
        return banks


def _strengths_by_item(
    links: ProductLinks, items: np.ndarray, limits: ProductRuleLimits
) -> tuple[list[sparse.csr_array], np.ndarray]:
    """Return the links and head starts of `Strengths` for some items, by their positions in the dataset."""
    tastes, size, quarter = limits.tastes, len(links.data.items), limits.count // 4
    shape, head_starts = (size if tastes is None else len(tastes), size), np.zeros(size, np.float32)
    if not (limits.count and len(items) and shape[0]):
        return [sparse.csr_array(shape, dtype=np.float32)] * (KINDS - 1), head_starts

    def strongest(values: np.ndarray, count: int = quarter) -> sparse.csr_array:
        """Keep each item's strongest links. A strength is the root of one, to even them out."""
        columns, best = strongest_links(values, count)
        rows, ranks = best.nonzero()
        sources = links.sources[columns[rows, ranks]] if tastes is None else columns[rows, ranks]
        return sparse.csr_array((np.sqrt(best[rows, ranks]), (sources, items[rows])), shape, np.float32)

    if tastes is None:
        by_buyers = links.same_buyers(items, limits.ridge)
        others = [strongest(links.same_basket(items)), strongest(links.likeness(items))]
    else:
        from_tastes = TasteLinks(links, tastes, items)
        by_buyers = from_tastes.same_buyers(limits.ridge)
        others = [strongest(from_tastes.same_basket()), strongest(from_tastes.likeness(by_buyers))]
    if len(arrivals := items[np.isin(items, links.arrivals)]):
        head_starts[arrivals] = links.sales_of_look_alikes(arrivals)
    return [strongest(by_buyers, limits.count - 2 * quarter), *others], head_starts
