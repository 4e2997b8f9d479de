"""The explainer of readable rules, whose reasons are the rules that fired.

A rule's points are shared among its conditions that are news of the same sign. One that only sets the scene,
such as "they have never bought it" in a rule for a best seller, gets none and is never given as a reason.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Literal

import numpy as np

from whyrec.purchases.explain.clauses.clause_explainer import ClauseExplainer
from whyrec.purchases.explain.clauses.item_clauses import Clause, ItemClauses
from whyrec.purchases.explain.clauses.rule_selling_points import add_own_rules, add_shared_rules
from whyrec.purchases.explain.reasons import (
    Conditions,
    Credit,
    Differences,
    Explanation,
    NewArrival,
    Reason,
    SellingPoints,
    WholeRule,
)
from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.encoding import Condition
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.threshold_features import ThresholdFeature

# A contrast names a fact if that made more than this share of its topic's gap.
_LEAST_SHARE = 0.1


class RuleExplainer(ClauseExplainer):
    """Gives reasons from the rules that fired, for a model whose every condition can be read as it stands."""

    @property
    def basis(self) -> Literal["rules", "attributes", "purchases"]:
        return "rules"

    def listed_attributes(self, place: int) -> np.ndarray:
        """Keep, of the thousand products in a basket, the dozen that this item's rules name."""
        features, own = self.model.features, self.model.own_bank(place)
        facts, encoding = len(features.facts.attributes), features.profile_encoding
        named = encoding.source[own.literals % len(encoding)] if own else np.zeros(0, int)
        return np.union1d(np.arange(facts + features.basket.first_antecedent), facts + named)

    def explain_item(self, histories: Histories, place: int) -> list[Explanation]:
        item, found = ItemClauses(self.model, place), []
        for fires, values in zip(item.fired(histories).T, item.values(histories)):
            fired = [item.clauses[index] for index in np.flatnonzero(fires)]
            found.append(
                Explanation(reasons_by_topic(item, fired, values), sum(rule.weight for rule in fired))
            )
        return found

    def contrast(self, history: Histories, first: int, second: int) -> Explanation:
        """Compare the rules that fire for only one of the two items."""
        items = [ItemClauses(self.model, place) for place in (first, second)]
        fired = [item.fired(history)[:, 0] for item in items]
        values = [item.values(history)[0] for item in items]
        reasons = _shared_differences(items[0], fired, values)
        for item, fires, row, sign in zip(items, fired, values, (1, -1)):
            own = [rule for rule, fire in zip(item.clauses, fires) if fire and rule.bank == "own"]
            reasons += [
                (cause, sign * points) for cause, points in reasons_by_topic(item, own, row, item.name)
            ]
        scores = self.model.score(self.model.features.inputs(history, np.array([first, second])))[0]
        return Explanation([] if first == second else reasons, scores[0] - scores[1], is_contrast=True)

    def selling_points(
        self, histories: Histories, rows: np.ndarray, places: np.ndarray, nameable: np.ndarray
    ) -> SellingPoints:
        totals = SellingPoints.zeros(len(rows))
        add_shared_rules(totals, self.model, histories, rows, places)
        add_own_rules(totals, self.model, histories, rows, places, nameable)
        return totals


def _topic(condition: Condition) -> Hashable:
    """Return the key under which conditions are gathered into one reason."""
    about = condition.about
    if isinstance(about, ThresholdFeature) and about.topic != "trait":
        return about.topic
    return condition.attribute


def _equal_shares(points: float, count: int) -> list[float]:
    """Divide points into nearly equal shares, which are whole where the points are."""
    if not points.is_integer():
        return [points / count for _ in range(count)]
    return [float((points + index) // count) for index in range(count)]


def reasons_by_topic(
    item: ItemClauses, fired: Iterable[Clause], values: np.ndarray, name: str = ""
) -> list[Reason]:
    """Gather the points of fired rules into a reason for each topic and sign. `values` are one customer's."""
    topics: dict[tuple[Hashable, int], dict[int, Credit]] = defaultdict(dict)
    reasons: list[Reason] = []
    for rule in fired:
        sign = 1 if rule.weight > 0 else -1
        telling = [(one, side) for one in rule.news if (side := one.side_for_sign(sign))]
        if rule.is_head_start:
            reasons.append((NewArrival(name), rule.weight))
        elif not telling:
            reasons.append((WholeRule(rule.name, rule.text), rule.weight))
        for (condition, (low, high)), points in zip(telling, _equal_shares(rule.weight, len(telling))):
            blank = Credit(condition, values[condition.attribute])
            credit = topics[_topic(condition), sign].setdefault(condition.attribute, blank)
            credit.points += points
            credit.low, credit.high = max(credit.low, low), min(credit.high, high)
    for (_, sign), by_attribute in topics.items():
        credits = sorted(by_attribute.values(), key=lambda credit: -abs(credit.points))
        cause = Conditions(credits, sign, item.trait(credits[0].condition.about), name)
        reasons.append((cause, sum(credit.points for credit in credits)))
    return reasons


def _shared_differences(item: ItemClauses, fired: list[np.ndarray], values: list[np.ndarray]) -> list[Reason]:
    """Credit each shared rule that fires for only one of two items to the conditions that the other fails."""
    topics: dict[Hashable, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for rule, for_first, for_second in zip(item.clauses, *fired):
        if rule.bank == "shared" and for_first != for_second:
            points, lacking = (rule.weight, values[1]) if for_first else (-rule.weight, values[0])
            failed = [one for one in rule.conditions if not one.holds(lacking[one.attribute])]
            for condition, share in zip(failed, _equal_shares(points, len(failed))):
                topics[_topic(condition)][condition.attribute] += share
    reasons: list[Reason] = []
    for by_attribute in topics.values():
        total = sum(by_attribute.values())
        facts = [
            (item.attributes[index], values[0][index], values[1][index])
            for index in sorted(by_attribute, key=lambda index: -by_attribute[index] * total)
            if by_attribute[index] * total > _LEAST_SHARE * total**2
        ]
        if facts := [fact for fact in facts if _advantage(*fact) * total > 0]:
            reasons.append((Differences(facts[:2]), total))
    return reasons


def _advantage(about: Attribute, first: float, second: float) -> float:
    """Return the gap between two values, signed so that it is positive where the first is the better news."""
    gap = float(np.nan_to_num(first) - np.nan_to_num(second))
    return -gap if isinstance(about, ThresholdFeature) and about.better == "less" else gap
