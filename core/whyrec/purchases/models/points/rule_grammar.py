"""Which rules may be written. One in an item's favour holds only good news, and one against it only bad.

News is what sets an item apart: "it is among the 10 best sellers" is, and "it is not among the 3 best" is
not. A rule may also set the scene, as "they have never bought it" does for a best seller.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.readable.threshold_features import ThresholdFeature
from whyrec.tsetlin.selection.forward_selection import Literals

# (fact, rung, whether it is reached) for what may stand in a rule of either sign.
_NEVER_BOUGHT, _BOUGHT_BEFORE = ("bought", 1, False), ("bought", 1, True)
_NOT_JUST_BOUGHT = {("last_bought", 8, True), ("last_bought", 15, True)}
# What is true of a greater share of the items is no news of one.
_COMMON = 0.6


class RuleGrammar:
    """For each literal, `news` is 1 if it is good for an item, -1 if bad and 0 if neither.

    `shares` [features] is the share of all pairs that reach each rung.
    """

    def __init__(self, features: Features, shares: np.ndarray) -> None:
        self.encoding, threshold_features = features.fact_encoding, features.threshold_features
        thresholds = [
            (threshold_features[source], threshold)
            for source, threshold in zip(self.encoding.source, self.encoding.low)
        ]
        literals = [(fact, threshold, reached) for reached in (True, False) for fact, threshold in thresholds]
        self.facts: list[ThresholdFeature] = [fact for fact, _, _ in literals]
        self.shares = np.r_[shares, 1 - shares]
        self.news = np.array(
            [_news(fact, reached, share) for (fact, _, reached), share in zip(literals, self.shares)]
        )
        named = [(fact.key, threshold, reached) for fact, threshold, reached in literals]
        self.pauses = [literal for literal, name in enumerate(named) if name in _NOT_JUST_BOUGHT]
        self.scenes = np.array([name in (_NEVER_BOUGHT, _BOUGHT_BEFORE) for name in named])
        self.scenes |= [fact.better is None for fact in self.facts]
        self.scenes[self.pauses] = True
        self.scenes &= (self.shares > 0) & (self.shares < 1)

    def forbid(self, keys: Iterable[str]) -> None:
        """Leave these facts out of every rule."""
        barred = np.isin([fact.key for fact in self.facts], list(keys))
        self.news[barred], self.scenes[barred] = 0, False

    @property
    def usable(self) -> np.ndarray:
        """The literals that some rule may hold."""
        return np.flatnonzero((self.news != 0) | self.scenes)

    def rule(self, literals: Iterable[int], sign: int) -> Literals:
        """What a rule of this sign may keep of a clause, if anything, with each fact's conditions merged."""
        kept = [literal for literal in literals if self.news[literal] == sign or self.scenes[literal]]
        if not any(self.facts[literal].topic == "habit" and self.news[literal] == sign for literal in kept):
            # That they have not just bought it says something only of someone who buys it.
            kept = [literal for literal in kept if literal not in self.pauses]
        folded = tuple(literal for own in (self.encoding.fold(kept) or {}).values() for literal in own)
        return folded if sign in self.news[list(folded)] else ()

    def conditions(self, literals: Literals) -> int:
        return len({self.facts[literal].key for literal in literals})

    def steps(self) -> Iterator[tuple[Literals, int]]:
        """A rule of one condition for each rung, with its sign.

        A rung could give to those on one side or take from those on the other. It does whichever is rarer, so
        that few rules fire at once.
        """
        count = len(self.encoding)
        for feature in range(count):
            if sides := [literal for literal in (feature, feature + count) if self.news[literal]]:
                rarer = min(sides, key=lambda literal: self.shares[literal])
                yield (rarer,), int(self.news[rarer])


def _news(fact: ThresholdFeature, reached: bool, share: float) -> int:
    if fact.better is None or not 0 < share < 1:
        return 0
    is_good = (fact.better == "more") == reached
    if fact.group != "item":
        # That a customer has not done something is true of nearly every item.
        return int(is_good)
    if share > _COMMON:
        return 0
    return 1 if is_good else -1
