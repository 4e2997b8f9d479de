"""Which shared rules are allowed: each is one condition, which points the same way as its weight.

A condition counts only if it sets an item apart: "it is among the 10 best sellers" does, and "it is not among
the 3 best" does not. A rule may also hold context, as "they have never bought it" is for a best seller.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.readable.bands import BOUGHT_BEFORE
from whyrec.purchases.features.readable.threshold_features import ThresholdFeature
from whyrec.tsetlin.selection.forward_selection import Literals

# (fact, threshold, whether it is reached)
_NOT_JUST_BOUGHT = {("last_bought", 8, True), ("last_bought", 15, True)}
# What is true of a greater share of the purchases does not set an item apart.
_MOST_SHARE = 0.5


class RuleGrammar:
    """The role that each literal may play in a shared rule.

    `polarity` is 1 for a literal that favours an item, -1 for one that counts against it, and otherwise 0.
    `cooldowns` lists those that say that
    the customer has not just bought the item. The argument `shares` [features] is the share of purchases that
    reach each threshold. `plain_row` has the bits of an ordinary item that is new to the customer, for
    which no rule fires.
    """

    def __init__(self, features: Features, shares: np.ndarray) -> None:
        self.encoding, facts = features.fact_encoding, features.threshold_features
        thresholds = [(facts[source], low) for source, low in zip(self.encoding.source, self.encoding.low)]
        literals = [(fact, threshold, reached) for reached in (True, False) for fact, threshold in thresholds]
        self.facts: list[ThresholdFeature] = [fact for fact, _, _ in literals]
        self.shares = np.r_[shares, 1 - shares]
        self.polarity = np.array(
            [_polarity(fact, reached, share) for (fact, _, reached), share in zip(literals, self.shares)]
        )
        named = [(fact.key, threshold, reached) for fact, threshold, reached in literals]
        self.cooldowns = [literal for literal, name in enumerate(named) if name in _NOT_JUST_BOUGHT]
        self._contexts = BOUGHT_BEFORE + len(shares), BOUGHT_BEFORE
        self.plain_row = np.array(
            [
                share > _MOST_SHARE if fact.group == "item" else fact.better == "less"
                for fact, share in zip(self.facts, shares)
            ]
        )

    def key_of(self, single: Literals) -> str:
        """Return the key of the fact that a single condition is about."""
        return self.facts[single[-1]].key

    def line_of(self, single: Literals) -> tuple[object, ...]:
        """Return what the single conditions of one line of a card share: their context and their fact."""
        return *(single[:-1] if self.is_single(single) else ()), self.key_of(single)

    def is_single(self, literals: Literals) -> bool:
        """Return whether a rule is one condition, perhaps for new items only or for repeats only."""
        has_context = literals[0] in self._contexts and self.facts[literals[-1]].topic != "habit"
        return len(literals) == 1 or (has_context and len(literals) == 2)

    def forbid(self, keys: Iterable[str]) -> None:
        """Leave these facts out of every rule."""
        barred = np.isin([fact.key for fact in self.facts], list(keys))
        self.polarity[barred] = 0

    def single_conditions(self) -> Iterator[tuple[Literals, int]]:
        """Yield a rule of one condition for each threshold, with its sign.

        A threshold could give points to those on one side or take from those on the other. It does whichever
        is rarer, so that few rules fire at once. Sales and traits get one rule for new items and one for
        repeats, since they matter far less to someone who knows the item.
        """
        count = len(self.encoding)
        for feature in range(count):
            if sides := [literal for literal in (feature, feature + count) if self.polarity[literal]]:
                rarer = min(sides, key=lambda literal: self.shares[literal])
                fact, sign = self.facts[rarer], int(self.polarity[rarer])
                if fact.topic == "habit":
                    yield (rarer,), sign
                    continue
                # Whoever has bought an item has bought something with its trait.
                is_implied = fact.topic == "trait" and self.encoding.low[feature] == 1
                yield from (((context, rarer), sign) for context in self._contexts[: 2 - is_implied])


def _polarity(fact: ThresholdFeature, reached: bool, share: float) -> int:
    """Return 1 if being on this side of a threshold favours an item, -1 if it counts against, or 0.

    `share` is the share of purchases that are on this side.
    """
    if fact.better is None or not 0 < share < 1:
        return 0
    is_good = (fact.better == "more") == reached
    if fact.group != "item":
        # That a customer has not done something is true of nearly every item.
        return int(is_good)
    if share > _MOST_SHARE:
        return 0
    return 1 if is_good else -1
