"""Reading the clauses that score one item."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.errors import unknown
from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.encoding import Condition, Encoding
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.rules.clause_model import ClauseModel
from whyrec.tsetlin.rules import Rules

IMPOSSIBLE = "its conditions contradict each other, so it never fires"


@dataclass(frozen=True)
class Clause:
    """`name` is S1, S2, ... in the shared bank and I1, I2, ... in the item's own, heaviest first."""

    name: str
    bank: str
    weight: float
    conditions: list[Condition]
    # Its place in its bank, and its literals as trained, before any was folded away.
    index: int
    literals: np.ndarray

    @property
    def text(self) -> str:
        return "; ".join(condition.text for condition in self.conditions) or IMPOSSIBLE


def _kind(conditions: Sequence[Condition]) -> str:
    required, forbidden = any(c.required for c in conditions), any(c.forbidden for c in conditions)
    return "both" if required and forbidden else "required" if required else "forbidden"


class ItemClauses:
    """The shared bank and one item's own. A condition's `attribute` indexes `attributes`."""

    def __init__(self, model: ClauseModel, place: int) -> None:
        self.features, self.place = model.features, place
        self.attributes: list[Attribute] = model.features.attributes
        self.banks = {"shared": model.shared, "own": model.own_bank(place)}
        self.clauses = [
            clause for bank, rules in self.banks.items() if rules for clause in self._read(bank, rules)
        ]

    def _read(self, bank: str, rules: Rules) -> list[Clause]:
        encoding, offset = self.encoding(bank)
        return [
            Clause(
                f"{'S' if bank == 'shared' else 'I'}{number}",
                bank,
                float(rules.weights[index]),
                encoding.conditions(rules.clause(index), self.attributes, offset),
                int(index),
                rules.clause(index),
            )
            for number, index in enumerate(rules.heaviest_first(), 1)
        ]

    def values(self, histories: Histories) -> np.ndarray:
        """[customers, attributes]."""
        return self.features.inputs(histories, np.array([self.place])).table()

    def fired(self, histories: Histories) -> np.ndarray:
        """bool [clauses, customers]."""
        features, inputs = self.features, self.features.inputs(histories, np.array([self.place]))
        parts = [np.empty((0, len(histories)), bool)]
        if shared := self.banks["shared"]:
            parts.append(
                shared.fired(features.fact_encoding.columns(inputs.pair_facts))[shared.heaviest_first()]
            )
        if own := self.banks["own"]:
            parts.append(own.fired(features.paper_encoding.columns(inputs.paper))[own.heaviest_first()])
        return np.vstack(parts)

    def failing(self, history: Histories) -> list[list[Condition]]:
        """For each clause, the conditions that one customer does not meet."""
        values = self.values(history)[0]
        return [[c for c in clause.conditions if not c.holds(values[c.attribute])] for clause in self.clauses]

    def encoding(self, bank: str) -> tuple[Encoding, int]:
        """A bank's encoding, and where its attributes start in `attributes`."""
        if bank == "shared":
            return self.features.fact_encoding, 0
        return self.features.paper_encoding, len(self.attributes) - len(self.features.paper.attributes)

    def grid(self, clauses: Sequence[Clause], level: str, focus: str = "") -> pd.DataFrame:
        """[clause, column, parent, order, kind, text] for each filled cell of the inclusion heatmap.

        A column is a group, an attribute or a literal, as `level` says. `focus` keeps to one group. `kind`
        is "required", "forbidden" or "both". Literals are as trained; the other levels are folded.
        """
        cells = []
        for clause in clauses:
            encoding, offset = self.encoding(clause.bank)
            if level == "literals":
                for literal in clause.literals:
                    feature = literal % len(encoding)
                    source = offset + encoding.source[feature]
                    asked, plain = (
                        encoding.condition([one], source, self.attributes) for one in (literal, feature)
                    )
                    cells.append((clause.name, plain.label, source + feature / len(encoding), asked))
            else:
                cells += [
                    (clause.name, c.about.section if level == "groups" else c.about.name, c.attribute, c)
                    for c in clause.conditions
                ]
        merged: dict[tuple[str, str], list[Condition]] = {}
        orders: dict[str, float] = {}
        for name, column, order, condition in cells:
            if focus in ("", condition.about.section):
                merged.setdefault((name, column), []).append(condition)
                orders.setdefault(column, order)
        rows = [
            (
                name,
                column,
                parts[0].about.name if level == "literals" else parts[0].about.section,
                orders[column],
                _kind(parts),
                [part.text for part in parts],
            )
            for (name, column), parts in merged.items()
        ]
        return pd.DataFrame(rows, columns=["clause", "column", "parent", "order", "kind", "text"])

    def named(self, name: str) -> Clause:
        clauses = {clause.name: clause for clause in self.clauses}
        if name not in clauses:
            raise unknown("clause", name, clauses)
        return clauses[name]

    def table(self) -> pd.DataFrame:
        """[clause, bank, weight, conditions, text]."""
        rows = [(c.name, c.bank, c.weight, len(c.conditions), c.text) for c in self.clauses]
        return pd.DataFrame(rows, columns=["clause", "bank", "weight", "conditions", "text"])
