"""Reading the clauses that score one item."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.errors import unknown
from whyrec.purchases.explain.scorer import ClauseScorer
from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.encoding import Condition, Encoding
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.tastes import TasteCount
from whyrec.purchases.features.readable.threshold_features import ThresholdFeature
from whyrec.tsetlin.rules import Rules

IMPOSSIBLE = "its conditions contradict each other, so it never fires"
# The most conditions that fit in one sentence. The paper's clauses can have dozens.
SPOKEN = 5


@dataclass(frozen=True)
class Clause:
    """One weighted clause, as conditions that can be read.

    `name` is S1, S2, ... in the shared bank and I1, I2, ... in the item's own. They are numbered heaviest
    first as trained, and keep their names in every run made by editing.
    """

    name: str
    bank: str
    weight: float
    conditions: list[Condition]
    # Its place in its bank, and its literals as trained, before any was folded away.
    index: int
    literals: np.ndarray
    # Whether it is a new arrival's own rule, which asks only that they have never bought the item.
    is_head_start: bool

    @property
    def news(self) -> list[Condition]:
        """The conditions that point the same way as the weight, and so earn its points.

        Beside one on another topic, whether they have bought the item only says whom the rule is for.
        """
        news = [one for one in self.conditions if one.side_for_sign(1 if self.weight > 0 else -1)]
        if all(getattr(one.about, "topic", "") == "habit" for one in news):
            return news
        return [one for one in news if not _is_context(one)]

    @property
    def text(self) -> str:
        return "; ".join(condition.text for condition in self.conditions) or IMPOSSIBLE

    @property
    def summary(self) -> str:
        """Its conditions for use inside a sentence, cut short if there are many."""
        return summarise(self.conditions) or IMPOSSIBLE


def summarise(conditions: Sequence[Condition]) -> str:
    """Join conditions into one phrase. Of more than `SPOKEN`, two are named and the others are counted."""
    if len(conditions) <= SPOKEN:
        return " and ".join(condition.text for condition in conditions)
    # What a clause requires tells more than its long lists of what it rules out.
    first, second, *rest = sorted(conditions, key=lambda one: (not one.required, len(one.text)))
    return f"{first.text} and {second.text}, and {len(rest)} more conditions hold"


def _is_context(condition: Condition) -> bool:
    """Return whether a condition says no more than that they have bought the item, or that they have not."""
    return getattr(condition.about, "key", "") == "bought" and condition.required + condition.forbidden == (
        1,
    )


def _cell_kind(conditions: Sequence[Condition], as_trained: bool) -> str:
    """Return whether a heatmap's cell is "required", "forbidden" or "both".

    Few days since a purchase, or a high place, reads as something required, though it is a ceiling.
    """
    kinds = set()
    for condition in conditions:
        about, sides = condition.about, [condition.required, condition.forbidden]
        if not as_trained and isinstance(about, ThresholdFeature) and about.better == "less":
            sides.reverse()
        kinds |= {kind for kind, side in zip(("required", "forbidden"), sides) if side}
    return kinds.pop() if len(kinds) == 1 else "both"


class ItemClauses:
    """The clauses that score one item: the shared bank, and the item's own.

    A condition's `attribute` is a position in `attributes`.
    """

    def __init__(self, model: ClauseScorer, place: int) -> None:
        self.model, self.features, self.place = model, model.features, place
        self.attributes: list[Attribute] = model.features.attributes
        if self.features.has_basket:
            self._call_the_item_it()
        self.banks = {"shared": model.shared, "own": model.own_bank(place)}
        self.clauses = [
            clause for bank, rules in self.banks.items() if rules for clause in self._read_bank(bank, rules)
        ]

    def _call_the_item_it(self) -> None:
        """Word the basket's condition on the item itself with "it", in place of its name."""
        basket, first = self.features.basket, len(self.features.facts.attributes)
        for product in np.flatnonzero(basket.products == self.features.catalogue[self.place]).tolist():
            index = first + basket.first_antecedent + product
            self.attributes[index] = basket.this_item_attribute(product)

    def _read_bank(self, bank: str, rules: Rules) -> list[Clause]:
        encoding, offset = self.encoding(bank)
        letter, numbers = "S" if bank == "shared" else "I", rules.numbers
        reads_basket = bank == "own" and self.features.has_basket
        head_start = self.features.head_start_clause(self.place) if reads_basket else None
        return [
            Clause(
                name=f"{letter}{numbers[index]}",
                bank=bank,
                weight=float(rules.weights[index]),
                conditions=self._news_first(
                    encoding.conditions(rules.clause(index), self.attributes, offset), rules.weights[index]
                ),
                index=int(index),
                literals=rules.clause(index),
                is_head_start=tuple(rules.clause(index).tolist()) == head_start and rules.weights[index] > 0,
            )
            for index in rules.heaviest_first()
        ]

    def _news_first(self, conditions: list[Condition], weight: float) -> list[Condition]:
        """Order a readable rule's conditions so that its news leads, and what sets the scene follows."""
        if not self.features.has_basket:
            return conditions
        sign = 1 if weight > 0 else -1
        return sorted(conditions, key=lambda one: one.side_for_sign(sign) is None or _is_context(one))

    @property
    def name(self) -> str:
        return self.features.data.items["name"].iat[self.features.catalogue[self.place]]

    def trait(self, about: Attribute) -> object:
        """Return the item's own value of the attribute that a fact is about, or None for any other fact.

        For a taste, it is whether the item is one of its products.
        """
        if isinstance(about, TasteCount):
            tastes = self.features.basket.tastes
            return tastes.position(about.taste.id) in tastes.of_item(self.features.catalogue[self.place])
        if not isinstance(about, ThresholdFeature) or about.topic != "trait" or about.group == "trait":
            return None
        column = self.features.data.item_attributes[about.key.partition(":")[2]]
        return column.iat[self.features.catalogue[self.place]]

    def values(self, histories: Histories) -> np.ndarray:
        """Return each customer's value of each attribute, as [customers, attributes]."""
        return self.features.inputs(histories, np.array([self.place])).table()

    def fired(self, histories: Histories) -> np.ndarray:
        """Return a mask [clauses, customers] of the clauses that fire."""
        features, inputs = self.features, self.features.inputs(histories, np.array([self.place]))
        parts = [np.empty((0, len(histories)), bool)]
        if shared := self.banks["shared"]:
            columns = features.fact_encoding.columns(inputs.pair_facts)
            parts.append(shared.fired(columns)[shared.heaviest_first()])
        if own := self.banks["own"]:
            parts.append(own.fired(features.profile_encoding.columns(inputs.profile))[own.heaviest_first()])
        return np.vstack(parts)

    def failing(self, history: Histories) -> list[list[Condition]]:
        """List, for each clause, the conditions that one customer does not meet."""
        values = self.values(history)[0]
        return [[c for c in clause.conditions if not c.holds(values[c.attribute])] for clause in self.clauses]

    def encoding(self, bank: str) -> tuple[Encoding, int]:
        """Return a bank's encoding, and where its attributes start in `attributes`."""
        if bank == "shared":
            return self.features.fact_encoding, 0
        return self.features.profile_encoding, len(self.attributes) - len(self.features.profile.attributes)

    def grid(self, clauses: Sequence[Clause], level: str, focus: str = "") -> pd.DataFrame:
        """Tabulate the inclusion heatmap's cells: [clause, column, parent, order, kind, text, brief].

        A column is a group, an attribute or a literal, as `level` says. `focus` keeps to one group. `kind` is
        "required", "forbidden" or "both". Literals are as trained; the other levels are folded.
        """
        cells: dict[tuple[str, str], list[Condition]] = {}
        orders: dict[str, float] = {}
        for clause in clauses:
            for column, order, condition in self._grid_cells(clause, level):
                if focus in ("", condition.about.section):
                    cells.setdefault((clause.name, column), []).append(condition)
                    orders.setdefault(column, order)
        rows = []
        for (name, column), conditions in cells.items():
            about = conditions[0].about
            parent = about.name if level == "literals" else about.section
            texts = [condition.text for condition in conditions]
            brief = conditions[0].brief if level == "attributes" and self.features.has_basket else ""
            kind = _cell_kind(conditions, level == "literals")
            rows.append((name, column, parent, orders[column], kind, texts, brief))
        return pd.DataFrame(rows, columns=["clause", "column", "parent", "order", "kind", "text", "brief"])

    def _grid_cells(self, clause: Clause, level: str) -> Iterator[tuple[str, float, Condition]]:
        """Yield each condition of a clause, after its heatmap column and that column's place in the order."""
        if level != "literals":
            for condition in clause.conditions:
                column = condition.about.section if level == "groups" else condition.about.name
                yield column, condition.attribute, condition
            return
        encoding, offset = self.encoding(clause.bank)
        for literal in clause.literals:
            feature = literal % len(encoding)
            source = offset + encoding.source[feature]
            column = encoding.condition([feature], source, self.attributes).label
            order = source + feature / len(encoding)
            yield column, order, encoding.condition([literal], source, self.attributes)

    def named(self, name: str) -> Clause:
        """Return the clause with this id, or raise with the nearest ids."""
        clauses = {clause.name: clause for clause in self.clauses}
        if name not in clauses:
            raise unknown("clause", name, clauses)
        return clauses[name]

    def table(self, history: Histories | None = None) -> pd.DataFrame:
        """Tabulate [clause, bank, weight, conditions, text], and for one customer also [fires, failing]."""
        rows = [(c.name, c.bank, c.weight, len(c.conditions), c.text) for c in self.clauses]
        table = pd.DataFrame(rows, columns=["clause", "bank", "weight", "conditions", "text"])
        if history is None:
            return table
        failing = [[condition.text for condition in conditions] for conditions in self.failing(history)]
        return table.assign(fires=self.fired(history)[:, 0], failing=failing)
