"""Reasons from the plain rules that fired.

A rule's points are shared among its conditions that are news of the same sign. One that only sets the scene,
such as "they have never bought it" in a rule for a best seller, gets none and is never given as a reason.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from whyrec.purchases.explain.clauses import Clause, ItemClauses
from whyrec.purchases.features.attributes import Attribute, spoken
from whyrec.purchases.features.encoding import Condition
from whyrec.purchases.features.readable.threshold_features import Count, Recency, ThresholdFeature

Reason = tuple[str, float]

# A line names a second fact if that earned this share of what the first did.
_SECOND = 0.1


@dataclass
class _Credit:
    """The points that one attribute earned, and the narrowest range that its rules asked for."""

    condition: Condition
    points: float = 0.0
    low: float = -np.inf
    high: float = np.inf


def _story(condition: Condition) -> Hashable:
    """Conditions of one story make one line."""
    about = condition.about
    if isinstance(about, ThresholdFeature) and about.topic != "trait":
        return about.topic
    return condition.attribute


def lines(reading: ItemClauses, fired: Iterable[Clause], values: np.ndarray, it: str = "it") -> list[Reason]:
    """For one customer, whose `values` are [attributes]. `it` is what a product rule calls the item."""
    stories: dict[tuple[Hashable, int], dict[int, _Credit]] = defaultdict(dict)
    reasons = []
    for clause in fired:
        sign = 1 if clause.weight > 0 else -1
        telling = [(condition, side) for condition in clause.conditions if (side := condition.news(sign))]
        if not telling:
            # An edit has turned its sign round, or the data clearly has.
            reasons.append((f"rule {clause.name} ({clause.text})", clause.weight))
        for (condition, (low, high)), points in zip(telling, _shares(clause.weight, len(telling))):
            credit = stories[_story(condition), sign].setdefault(condition.attribute, _Credit(condition))
            credit.points += points
            credit.low, credit.high = max(credit.low, low), min(credit.high, high)
    for (story, sign), by_attribute in stories.items():
        credits = sorted(by_attribute.values(), key=lambda credit: -abs(credit.points))
        words = (
            _goes_with(credits, it)
            if story == "companions" and sign > 0
            else _told(reading, credits, values, sign)
        )
        reasons.append((words, sum(credit.points for credit in credits)))
    return reasons


def _shares(points: float, count: int) -> list[float]:
    """Equal shares, which are whole where the points are."""
    if not points.is_integer():
        return [points / count for _ in range(count)]
    return [float((points + index) // count) for index in range(count)]


def _goes_with(credits: list[_Credit], it: str) -> str:
    names = [credit.condition.about.what for credit in credits if isinstance(credit.condition.about, Recency)]
    listed = " and ".join(names) if len(names) <= 2 else f"{names[0]}, {names[1]} and {len(names) - 2} more"
    return f"{it} goes with {listed}, which they bought"


def _told(reading: ItemClauses, credits: list[_Credit], values: np.ndarray, sign: int) -> str:
    first, *others = credits
    words = _sentence(reading, first, values, sign)
    # When they last bought it says more than a second count does.
    for credit in sorted(others, key=lambda credit: not isinstance(credit.condition.about, Recency)):
        about = credit.condition.about
        # Once they are known to have bought it, a count of one adds nothing.
        repeats_the_first = isinstance(about, Count) and values[credit.condition.attribute] == 1
        same_kind = type(about) is type(first.condition.about) and about.group == "item"
        counts = isinstance(about, Recency) or abs(credit.points) >= _SECOND * abs(first.points)
        if counts and credit.points and not repeats_the_first and not same_kind:
            subject, _, rest = _sentence(reading, credit, values, sign).partition(" ")
            return (
                f"{words}, and {rest}"
                if words.startswith(f"{subject} ")
                else f"{words}, and {subject} {rest}"
            )
    return words


def _sentence(reading: ItemClauses, credit: _Credit, values: np.ndarray, sign: int) -> str:
    about = credit.condition.about
    if not isinstance(about, ThresholdFeature):
        return f"it does well where, as here, {credit.condition.text}" if sign > 0 else credit.condition.text
    if sign < 0:
        return about.within(credit.low, credit.high)
    if about.group == "trait":
        return f"it does well where, as here, {credit.condition.text}"
    words = about.praise(values[credit.condition.attribute], credit.low, credit.high)
    if about.topic == "trait":
        column, features = about.key.partition(":")[2], reading.features
        value = features.data.item_attributes[column].iat[features.catalogue[reading.place]]
        words = words.replace(f"its {spoken(column)}", f"its {spoken(column)} (“{value}”)", 1)
    return words


def differences(
    readings: tuple[ItemClauses, ItemClauses],
    fired: tuple[np.ndarray, np.ndarray],
    values: tuple[np.ndarray, np.ndarray],
) -> list[Reason]:
    """Why the first item scores more than the second, from the rules that fire for only one of them.

    A shared rule's points go to the conditions that the other item fails.
    """
    stories: dict[Hashable, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for clause, for_first, for_second in zip(readings[0].clauses, *fired):
        if clause.bank == "shared" and for_first != for_second:
            points, lacking = (clause.weight, values[1]) if for_first else (-clause.weight, values[0])
            failed = [
                condition
                for condition in clause.conditions
                if not condition.holds(lacking[condition.attribute])
            ]
            for condition, share in zip(failed, _shares(points, len(failed))):
                stories[_story(condition)][condition.attribute] += share

    reasons, attributes = [], readings[0].attributes
    for by_attribute in stories.values():
        total = sum(by_attribute.values())
        causes = [
            side_by_side(attributes[index], values[0][index], values[1][index])
            for index in sorted(by_attribute, key=lambda index: -by_attribute[index] * total)
            if by_attribute[index] * total > _SECOND * total**2
            and _lead(attributes[index], values[0][index], values[1][index]) * total > 0
        ]
        if causes:
            reasons.append(("; ".join(causes[:2]), total))
    for reading, fires, row, sign in zip(readings, fired, values, (1, -1)):
        own = [clause for clause, fire in zip(reading.clauses, fires) if fire and clause.bank == "own"]
        name = f"“{reading.name}”"
        for words, points in lines(reading, own, row, it=name):
            reasons.append((name + words[2:] if words.startswith("it ") else words, sign * points))
    return reasons


def _lead(about: Attribute, first: float, second: float) -> float:
    """Positive where the first value is the better news."""
    gap = float(np.nan_to_num(first) - np.nan_to_num(second))
    return -gap if isinstance(about, ThresholdFeature) and about.better == "less" else gap


def side_by_side(about: Attribute, first: float, second: float) -> str:
    return f"{about.name[0].lower()}{about.name[1:]}: {about.show(first)} against {about.show(second)}"
