"""What goes with a product or a basket, from the baskets before a day. A basket is one customer's day.

Each product of the basket gives a candidate the share of its own baskets that held the candidate too. That
share is shrunk toward what the product is like and what sells now, so a product with no sales has a block.

Let n_i be the weight of product i's baskets, and n_ij that of those which also held j. A basket's weight
fades with age, and is divided by the square root of its size less one. s_j is j's faded sales as a share of
the best seller's, and cos_ij the cosine of TF-IDF vectors of names and attributes. A candidate j scores this
for each product i of a basket of m:

    (d_j n_ij + 25 (0.3 cos_ij^2 sqrt(s_j + 0.001) + 0.1 s_j / sqrt(m))) / (n_i + 25)
    with d_j = ((max n + 25) / (n_j + 25))^0.2

The constants are the same for every shop. They were chosen on windows that end 90 days or more before each
benchmark shop's last day. `python -m benchmarks.goes_with` judges the blocks on held-out baskets.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.arguments import Progress
from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.campaigns.allowed_items import ruled_out
from whyrec.purchases.campaigns.policy import Policy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter
from whyrec.purchases.campaigns.shopper_reasons import DEFAULTS
from whyrec.purchases.features.item_similarity import text_vectors

# The days in which a basket's weight halves, and those in which a sale's does.
_BASKET_HALF_LIFE, _SALES_HALF_LIFE = 180, 7
# A product's own baskets count for half once they weigh this much.
_SHRINKAGE = 25
# A candidate is divided by this power of its own baskets, so that what is in every basket counts less.
_DAMPING = 0.2
_LIKENESS, _SALES = 0.3, 0.1
# Likeness lifts only so many of the items that sell best now, which bounds its cost in a large catalogue.
_MOST_ALIKE = 5000
# What a reason needs. "Often" takes a number of the product's baskets and a share of them.
_OFTEN, _OFTEN_SHARE, _SIMILAR_COSINE, _BEST_SELLERS, _FORTNIGHT = 5, 0.05, 0.4, 50, 14
# Pairs of a product and a candidate that are scored at once.
_BATCH_PAIRS = 1 << 22
_NO_POLICY = Policy()


class GoesWith:
    """Ranks a catalogue for baskets, from the purchases before `day`. Items are positions in the dataset."""

    def __init__(self, data: PurchaseData, catalogue: np.ndarray, day: int) -> None:
        self.data, self.known = data, data.items_known_before(day)
        before = data.day_of < day
        items, days = data.item_of[before], data.day_of[before]
        firsts = np.flatnonzero(data.opens_basket(before))
        bounds, ages = np.r_[firsts, len(items)], days.max(initial=0) - days[firsts]
        baskets = sparse.csr_array((np.ones(len(items)), items, bounds), (len(firsts), len(data.items)))
        # A pair says less in a large basket.
        weights = 0.5 ** (ages / _BASKET_HALF_LIFE) / np.sqrt(np.maximum(np.diff(bounds) - 1, 1))
        self._baskets_of = baskets.T.tocsr()
        self._weighted_baskets_of = (self._baskets_of * weights).tocsr()
        self._totals = self._baskets_of @ weights + _SHRINKAGE
        selling = self._baskets_of @ 0.5 ** (ages / _SALES_HALF_LIFE)
        selling /= selling.max() or 1

        # The catalogue's own order, and its newest items, may come from later sales.
        known = catalogue[catalogue < self.known]
        self.candidates = known[np.lexsort((data.id_rank[known], -selling[known]))]
        self._contents, self._selling = baskets[:, self.candidates], selling[self.candidates]
        self._damping = (self._totals.max() / self._totals[self.candidates]) ** _DAMPING
        self._appeal = _LIKENESS * _SHRINKAGE * np.sqrt(self._selling + 1e-3)
        self._appeal[_MOST_ALIKE:] = 0
        self._vectors = text_vectors(data, self.known).copy()
        self._vectors.resize(len(data.items), self._vectors.shape[1])
        self._terms = self._vectors[self.candidates[:_MOST_ALIKE]].T.tocsr()
        lately = self._baskets_of @ (ages < _FORTNIGHT).astype(float)
        famous = min(_BEST_SELLERS, int(np.count_nonzero(selling)) // 4)
        self._is_best_seller = lately[self.candidates] > np.sort(lately)[-famous - 1]

    def blocks(
        self, baskets: Sequence[Sequence[int]], top: int, policy: Policy | None
    ) -> Iterator[pd.DataFrame]:
        """Yield each basket's best items, some baskets at a time, as [basket, item, name, score, reason]."""
        policy = policy or _NO_POLICY
        if policy.new_at_least or policy.sizes:
            # A block has no customer, who has a size or to whom an item could be new.
            policy = replace(policy, new_at_least=0, sizes={})
        chooser = PolicyFilter(policy, self.data, self.candidates, top)
        chooser.log_warnings()
        names = self.data.items["name"].to_numpy(object, copy=True)
        names[ruled_out(policy, self.data)] = "your choice"
        batch_of = np.cumsum([len(basket) for basket in baskets]) * len(self.candidates) // _BATCH_PAIRS
        for start, stop in pairwise([*np.unique(batch_of, return_index=True)[1], len(baskets)]):
            table = self._rank(baskets[start:stop], chooser, names)
            yield table.assign(basket=table["basket"] + start)

    def every_block(self, top: int, policy: Policy | None, progress: Progress) -> Iterator[pd.DataFrame]:
        """Yield the block of each product of the shop, as [product, rank, item, name, score, reason]."""
        for table in self.blocks([[product] for product in range(self.known)], top, policy):
            table.insert(0, "rank", table.groupby("basket").cumcount() + 1)
            products = table.pop("basket").to_numpy()
            table.insert(0, "product", self.data.items.index[products])
            yield table
            progress("Writing blocks", (products.max(initial=0) + 1) / self.known)

    def _rank(
        self, baskets: Sequence[Sequence[int]], chooser: PolicyFilter, names: np.ndarray
    ) -> pd.DataFrame:
        """Rank the candidates for a batch of baskets. A reason calls the baskets' products by `names`."""
        sizes = np.array([len(basket) for basket in baskets])
        products, bounds = np.concatenate(baskets).astype(int), np.r_[0, sizes.cumsum()]
        shares = sparse.csr_array(
            (1 / self._totals[products], np.arange(len(products)), bounds), (len(baskets), len(products))
        )
        together = self._weighted_baskets_of[products] @ self._contents
        together.data *= self._damping[together.indices]
        alike = (self._vectors[products] @ self._terms).toarray() ** 2 * self._appeal[:_MOST_ALIKE]
        # An empty basket gets what sells now.
        by_sales = _SALES * np.where(sizes, _SHRINKAGE * shares.sum(axis=1), 1) / np.sqrt(sizes.clip(1))
        scores = (shares @ together).toarray()
        scores[:, :_MOST_ALIKE] += shares @ alike
        place_of = np.full(len(self.data.items), -1)
        place_of[self.candidates] = np.arange(len(self.candidates))
        barred, is_owned = np.flatnonzero(~chooser.allowed), np.zeros(len(self.candidates), bool)
        chosen = []
        for basket, own, weight in zip(baskets, scores, by_sales):
            own += weight * self._selling
            inside = place_of[list(basket)]
            own[barred] = own[inside[inside >= 0]] = -np.inf
            chosen.append(chooser.choose(own, is_owned))
        rows = np.arange(len(baskets)).repeat([len(one) for one in chosen])
        places = np.concatenate(chosen).astype(int)

        # Of the reasons that are true of an item, it gets the one that added most to its score.
        is_famous = self._is_best_seller[places]
        reasons = np.where(is_famous, DEFAULTS["best_seller_now"], DEFAULTS["other"]).astype(object)
        most = is_famous * by_sales[rows] * self._selling[places] / sizes[rows].clip(1)
        links = shares[rows].tocoo()
        if links.nnz:
            sources, targets = links.col, places[links.row]
            baskets_of = self._baskets_of[products]
            counts = (baskets_of @ self._contents)[sources, targets]
            is_often = counts >= np.maximum(_OFTEN, _OFTEN_SHARE * baskets_of.sum(axis=1)[sources])
            cosines = (self._vectors[products[sources]] * self._vectors[self.candidates[targets]]).sum(axis=1)
            likeness = (cosines >= _SIMILAR_COSINE) * cosines**2 * self._appeal[targets]
            sharing = together[sources, targets]
            words = np.select(
                [likeness > sharing, is_often], ["Similar to", "Often bought with"], "Also bought with"
            )
            parts = links.data * np.maximum(likeness, sharing)
            for row, part, opening, name in zip(links.row, parts, words, names[products[sources]]):
                if part > most[row]:
                    most[row], reasons[row] = part, f"{opening} {name}"
        listed = self.data.items["name"].iloc[self.candidates[places]]
        table = {"basket": rows, "item": listed.index, "name": listed.array, "score": scores[rows, places]}
        return pd.DataFrame(table | {"reason": pd.array(reasons, "str")})
