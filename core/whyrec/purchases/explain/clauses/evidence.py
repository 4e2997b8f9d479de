"""What became of the customers for whom each clause fired, in a window that the model never saw."""

import json
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd

from whyrec.arguments import CountOrZero, Expected, Name, public, where
from whyrec.data.time_windows import Window
from whyrec.errors import unknown
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses, summarise
from whyrec.purchases.features.encoding import Condition
from whyrec.purchases.features.histories import Histories
from whyrec.store.exports import to_csv

# A clause that fires for fewer customers than this has a rate that is mostly chance.
ENOUGH = 20

_IS_EVIDENCE: Any = Annotated[Any, where(lambda one: isinstance(one, Evidence))]
OtherEvidence = Annotated["Evidence", Expected("another item's run.evidence(item)", _IS_EVIDENCE)]


class Evidence:
    """How each of an item's clauses fared in the test window, which the model never saw.

    Attributes:
        item: The item's id.
        customers: The ids of the window's customers.
        base_rate: The share of them who bought the item.
    """

    def __init__(self, item: ItemClauses, window: Window) -> None:
        self._item, data = item, item.features.data
        self.item = data.items.index[item.features.catalogue[item.place]]
        self.customers = data.customers.index[window.customers]
        self._bought = window.bought[:, [item.place]].toarray()[:, 0] > 0
        self._is_new = np.ones(len(window.customers), bool)
        self._fired = np.zeros((len(item.clauses), 0), bool)
        if len(window.customers):
            histories = Histories.before(data, window.customers, window.start)
            self._fired = item.fired(histories)
            self._is_new = item.features.bought_before(histories)[:, [item.place]].toarray()[:, 0] == 0
        self.base_rate = float(self._bought.mean()) if len(self._bought) else np.nan

    @cached_property
    def table(self) -> pd.DataFrame:
        """The clauses, with the `customers` that each fires for, their share, buying `rate` and `lift`.

        `lift` is against all customers. For a clause that fires only for those who are new to the item, it
        is against all who are.
        """
        counts = pd.Series(self._fired.sum(axis=1))
        rate = (self._fired & self._bought).sum(axis=1) / counts
        lift = rate / np.array([self._peers(fired)[0] for fired in self._fired])
        return self._item.table().assign(
            customers=counts, coverage=counts / len(self.customers), rate=rate, lift=lift
        )

    def _peers(self, fired: np.ndarray) -> tuple[float, str]:
        """Return `peers` for a clause that fires for this mask of the customers."""
        if fired.any() and self._is_new[fired].all() and not self._is_new.all():
            return float(self._bought[self._is_new].mean()), "all who were new to it"
        return self.base_rate, "all"

    @public
    def search(self, attribute: Name = "", by: Name = "weight") -> pd.DataFrame:
        """Find the clauses that use an attribute.

        Args:
            attribute: Its name, or "Any purchase: NAME" for all the latest purchases. By default, any.
            by: "weight", "coverage" or "lift", to sort by, largest first.

        Returns:
            Rows of `table`.
        """
        if by not in (orders := ("weight", "coverage", "lift")):
            raise unknown("order", by, orders)
        names = {name for one in self._item.attributes for name in (one.name, one.family)}
        if attribute and attribute not in names:
            raise unknown("attribute", attribute, names)
        uses = [
            not attribute or any(attribute in (c.about.name, c.about.family) for c in clause.conditions)
            for clause in self._item.clauses
        ]
        rows = self.table[np.array(uses, bool)]
        keys = rows[by].abs().where((by != "lift") | (rows["customers"] >= ENOUGH))
        return rows.loc[keys.sort_values(ascending=False, kind="stable").index]

    @public
    def examples(self, clause: Name, count: CountOrZero = 6) -> pd.DataFrame:
        """Draw some of the customers for whom a clause fires.

        Args:
            clause: Its id, such as "S3".
            count: The most customers to give.

        Returns:
            [customer, bought], where `bought` says whether they then bought the item.
        """
        index = self.table["clause"].tolist().index(self._item.named(clause).name)
        rows = np.random.default_rng(0).permutation(np.flatnonzero(self._fired[index]))[:count]
        return pd.DataFrame({"customer": self.customers[rows], "bought": self._bought[rows]})

    @public
    def audience(self, count: CountOrZero = 3) -> list[str]:
        """Say whom the item is for and not for, from the heaviest clauses that tell its customers apart.

        Args:
            count: The most clauses in its favour to describe. One against it follows them.

        Returns:
            A sentence for each clause.
        """
        table, least = self.table, min(ENOUGH, len(self.customers) // 10 + 1)
        # A shared clause about the customer alone moves every item alike, so it says nothing of this one.
        specific = [
            clause.bank == "own" or any(c.about.group == "customer and item" for c in clause.conditions)
            for clause in self._item.clauses
        ]
        is_telling = np.array(specific, bool) & (table["customers"] >= least) & (table["coverage"] <= 0.9)
        telling = table[is_telling].sort_values("weight", kind="stable")
        # What is particular to this item comes before what holds for all.
        if self._item.features.has_basket:
            telling = telling.sort_values("bank", ascending=False, kind="stable")
        weights = telling["weight"]
        chosen = [*telling.index[weights > 0][::-1][:count], *telling.index[weights < 0][:1]]
        sentences = []
        for index, row in zip(chosen, table.loc[chosen].itertuples()):
            # What a clause asks of the item itself holds for all of these customers.
            conditions = self._item.clauses[index].conditions
            who = summarise([c for c in conditions if c.about.group != "item"])
            rate, whom = peers(self, row.clause)
            sentences.append(
                f"It scores {'higher' if row.weight > 0 else 'lower'} when {who}. "
                f"Of {row.customers:,} such customers, {row.rate:.0%} bought it, against "
                f"{rate:.0%} of {whom}."
            )
        return sentences

    @public
    def compare(self, other: OtherEvidence) -> pd.DataFrame:
        """Compare two items by how far the clauses that use each attribute move a typical score.

        That is the sum of their weights, each times its coverage. Shared clauses fire differently for each
        item.

        Args:
            other: The other item's evidence, from `run.evidence`.

        Returns:
            [first, second] by attribute, with the largest difference first.
        """

        def pull(evidence: Evidence) -> pd.Series:
            rows = [
                (family, clause.weight * coverage)
                for clause, coverage in zip(evidence._item.clauses, evidence.table["coverage"])
                for family in {condition.about.family for condition in clause.conditions}
            ]
            return pd.DataFrame(rows, columns=["attribute", "pull"]).groupby("attribute")["pull"].sum()

        table = pd.concat([pull(self), pull(other)], axis=1, keys=["first", "second"]).astype(float).fillna(0)
        gaps = (table["first"] - table["second"]).abs()
        return table.loc[gaps.sort_values(ascending=False, kind="stable").index]

    @public
    def to_csv(self) -> str:
        """Export `table`.

        Returns:
            CSV that is safe to open in a spreadsheet.
        """
        return to_csv(self.table)

    @public
    def to_json(self) -> str:
        """Export `table` with each condition spelled out.

        Returns:
            JSON. A missing value is below every threshold.
        """
        rows = json.loads(self.table.to_json(orient="records", double_precision=15))
        for row, clause in zip(rows, self._item.clauses):
            row["conditions"] = [_condition_as_json(condition) for condition in clause.conditions] or None
        return json.dumps({"item": self.item, "clauses": rows}, indent=1, ensure_ascii=False)


def _condition_as_json(condition: Condition) -> dict[str, object]:
    about = condition.about
    if about.categories is None:
        parts = {"at_least": condition.required, "under": condition.forbidden}
        limits = {key: float(f"{bounds[0]:.7g}") for key, bounds in parts.items() if bounds}
        return {"attribute": about.name, **limits}
    key, codes = ("is", condition.required) if condition.required else ("is_not", condition.forbidden)
    return {"attribute": about.name, key: [about.show(code) for code in codes]}


def peers(evidence: Evidence, clause: str) -> tuple[float, str]:
    """Return the buying rate that a clause's should be read against, and whose it is, in words.

    A first purchase is far rarer than a repeat, so a clause that fires only before one has its own.
    """
    return evidence._peers(evidence._fired[evidence.table["clause"].tolist().index(clause)])
