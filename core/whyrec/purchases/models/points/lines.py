"""Turning single conditions into lines of bands, so that one rule of each line fires."""

from itertools import groupby

import numpy as np

from whyrec.model import Arrays
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.readable.bands import BOUGHT_BEFORE, CUTS, context_literals, read_bands
from whyrec.purchases.models.points.rule_learner import RIDGE, RuleLearner
from whyrec.tsetlin.selection.forward_selection import Candidate, Weights

# A step against a line's direction must lower the loss by this many times a step's usual penalty.
_REVERSAL_PENALTY = 40


def dips(learner: RuleLearner) -> list[Candidate]:
    """Return the steps down for someone who has just bought an item, and may not need it yet.

    Each also says that they have bought it before, which tells it from the step up at the same threshold.
    """
    size, penalty = len(learner.grammar.encoding), _REVERSAL_PENALTY * learner.penalty
    return [Candidate((BOUGHT_BEFORE, size + one), -1, penalty, RIDGE) for one in learner.grammar.cooldowns]


def with_dips_merged(learner: RuleLearner, steps: Weights) -> Weights:
    """Add each dip to the step up at the same threshold."""
    merged = dict(steps)
    for dip in (one.literals for one in dips(learner) if one.literals in steps):
        merged[dip[1:]] = merged.get(dip[1:], 0) + merged.pop(dip)
    return merged


def as_bands(encoding: Encoding, steps: Weights) -> tuple[Arrays, Weights]:
    """Turn single conditions into bands, and return the arrays of their cuts, and their clauses.

    Only a band with points has a clause. A line's zero is where no step holds: an ordinary item, or a
    customer who has done nothing. So positive points always speak for the item, and negative ones against it.
    """
    cuts = {
        CUTS[context]: np.unique([step[-1] % len(encoding) for step in steps if step[:-1] == given]).astype(
            int
        )
        for context, given in context_literals(encoding).items()
    }
    return cuts, {band: points for band, points in band_points(encoding, cuts, steps).items() if points}


def band_points(encoding: Encoding, cuts: Arrays, steps: Weights) -> Weights:
    """Return the points of each band's clause, which are those of the steps that hold in it."""
    points = Weights()
    for _, group in groupby(read_bands(encoding, cuts), lambda band: band.line):
        line = list(group)
        for index, band in enumerate(line):
            holding = [one.floor for one in line[: index + 1]] + [one.ceiling for one in line[index:]]
            points[band.literals] = sum(steps.get((*band.given, *step), 0) for step in holding if step)
    return points
