"""A run's tastes as tables: who has each, what it lifts, how that held up, and how its clause formed."""

import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from whyrec.data.time_windows import Window
from whyrec.purchases.explain.scorer import ClauseScorer
from whyrec.purchases.features.attributes import distinct_names, spoken
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.item_similarity import Term
from whyrec.purchases.features.readable.tastes import LEVELS


@dataclass(frozen=True)
class TasteDetails:
    """One taste in full.

    Attributes:
        taste: Its id, such as "T3".
        label: Its label.
        products: `[item, name, buyers]`, with the best known first.
        customers: The ids of those who have bought any of them.
        lifts: `[item, name, 1, 2, 3]`: the points that it gives each item, for a customer who has bought 1 of
            its products, 2, or 3 or more. The largest come first.
        held_up: For test customers "with" and "without" the taste: how many `customers` there were, their
            `first_purchases`, and the `share` of those that were of items which it lifts. It is empty for a
            final run, which has learned from that window.
    """

    taste: str
    label: str
    products: pd.DataFrame
    customers: pd.Index
    lifts: pd.DataFrame
    held_up: pd.DataFrame


class ShopTastes:
    """A model's tastes among the shop's customers, from their purchases before `day`."""

    def __init__(self, model: ClauseScorer, day: int) -> None:
        self._model, self._data, self._day = model, model.features.data, day
        self._tastes = model.features.basket.tastes

    @cached_property
    def _bought(self) -> sparse.csr_array:
        return self._model.features.product_links(self._day).bought.sign().tocsr()

    @cached_property
    def _holders(self) -> sparse.csc_array:
        """Whether each customer has each taste, [customers, tastes]."""
        return sparse.csc_array((self._bought @ self._tastes.products).sign())

    @cached_property
    def table(self) -> pd.DataFrame:
        """[taste, label, products, customers, share], in the order of the tastes."""
        buyers, ids, listed = self._bought.sum(axis=0), self._data.items.index, self._tastes.listed
        products = [
            ids[sorted(items, key=lambda item: -buyers[item])].tolist()
            for items in self._tastes.products.T.tolil().rows
        ]
        customers = np.diff(self._holders.indptr).astype(int)
        return pd.DataFrame(
            {
                "taste": pd.array([taste.id for taste in listed], "str"),
                "label": pd.array([taste.label for taste in listed], "str"),
                "products": pd.Series(products, dtype=object),
                "customers": customers,
                "share": customers / max(1, self._holders.shape[0]),
            }
        )

    def of_customer(self, history: Histories) -> pd.DataFrame:
        """Return the rows of `table` that one customer has, with their own products as `because`."""
        own = self._data.items.index[pd.unique(history.items[::-1])]
        rows = self.table.iloc[np.sort(self._tastes.counts(history).indices)]
        because = pd.Series(
            [own[own.isin(products)].tolist() for products in rows["products"]], rows.index, object
        )
        return rows.assign(because=because).sort_values(
            "because", key=lambda lists: -lists.map(len), kind="stable"
        )

    def details(self, name: str, test: Window | None) -> TasteDetails:
        """Describe one taste, and check it on the `test` window, if there is one."""
        taste, items = self._tastes.position(name), self._data.items
        own = items.index.get_indexer(self.table["products"][taste])
        products = {"item": items.index[own], "name": items["name"].array[own]}
        lifts, holders = self._lifts(taste), self._holders[:, [taste]].nonzero()[0]
        return TasteDetails(
            name,
            self._tastes.listed[taste].label,
            pd.DataFrame(products | {"buyers": self._bought.sum(axis=0)[own].astype(int)}),
            self._data.customers.index[holders],
            lifts,
            self._held_up(taste, items.index.get_indexer(lifts["item"]), test) if test else pd.DataFrame(),
        )

    def _lifts(self, taste: int) -> pd.DataFrame:
        features, basket_rules = self._model.features, self._model.basket_rules
        points = np.zeros((len(features.catalogue), LEVELS))
        if basket_rules:
            own, places = basket_rules.own, basket_rules.places
            for level, (literal, *_) in enumerate(features.basket.taste_bands(taste, own.features)):
                rules = own.literals[own.starts[:-1]] == literal
                points[places[rules], level] = own.weights[rules]
        order = np.argsort(-points.sum(axis=1), kind="stable")
        order = order[points[order].any(axis=1)]
        names = self._data.items["name"].iloc[features.catalogue[order]]
        by_level = pd.DataFrame(points[order], columns=range(1, LEVELS + 1))
        return pd.DataFrame({"item": names.index, "name": names.array}).join(by_level)

    def _held_up(self, taste: int, lifted: np.ndarray, test: Window) -> pd.DataFrame:
        """Compare shares of first purchases, since a taste's customers tend to buy more of everything."""
        histories = Histories.before(self._data, test.customers, test.start)
        firsts = test.counted - test.counted * histories.matrix(test.counted.shape[1])
        has = self._tastes.counts(histories)[:, [taste]].toarray()[:, 0] > 0
        everything, of_lifted = firsts.sum(axis=1), firsts[:, lifted].sum(axis=1)
        rows = {
            side: (
                int(who.sum()),
                int(everything[who].sum()),
                of_lifted[who].sum() / (everything[who].sum() or np.nan),
            )
            for side, who in (("with", has), ("without", ~has))
        }
        return pd.DataFrame.from_dict(rows, "index", columns=["customers", "first_purchases", "share"])


def literal_table(model: ClauseScorer) -> pd.DataFrame:
    """Tabulate the included literals as [examples, taste, literal, kind, depth].

    `examples` is how many the machine had seen at a snapshot, or missing for the model's own, pruned clauses.
    """
    listed, arrays, names = (
        model.features.basket.tastes.listed,
        model.arrays,
        model.features.data.items["name"],
    )
    cells = [(None, taste.id, *cell) for taste in listed for cell in taste.literals.items()]
    if "snapshots.cells" in arrays:
        terms = [Term(*term) for term in json.loads(arrays["snapshots.literals"].tobytes())]
        seen = arrays["snapshots.examples"].tolist()
        cells += [
            (seen[snapshot], listed[taste].id, terms[literal], depth)
            for snapshot, taste, literal, depth in arrays["snapshots.cells"].tolist()
        ]
    names = distinct_names(names).to_dict()

    def words(term: Term) -> str:
        if term.kind == "product":
            return names.get(term.value, term.value)
        return (
            f"Any “{term.value}”" if term.kind == "word" else f"Any {spoken(term.attribute)} “{term.value}”"
        )

    rows = [(examples, taste, words(term), term.kind, depth) for examples, taste, term, depth in cells]
    return pd.DataFrame(rows, columns=["examples", "taste", "literal", "kind", "depth"]).astype(
        {"examples": "Int64"}
    )
