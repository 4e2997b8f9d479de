"""A card's lines, each of which cuts one fact into bands.

A line about the customer's own purchases of the item holds for every item. Any other line has a *context*: it
is for items that are "new" to the customer, or for those that would be a "repeat".
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from whyrec.purchases.features.encoding import Encoding

# The first feature of a points model is "they have bought it before".
BOUGHT_BEFORE = 0
# The name of the array that stores the cuts of each context's lines.
CUTS = {"": "cuts", "new": "cuts.new", "repeat": "cuts.repeat"}


def context_literals(encoding: Encoding) -> dict[str, tuple[int, ...]]:
    """Return the literals with which the clauses of each context begin."""
    return {"": (), "new": (BOUGHT_BEFORE + len(encoding),), "repeat": (BOUGHT_BEFORE,)}


@dataclass(frozen=True)
class Band:
    """The values low <= value < high of the fact in row `fact`, in a `context`.

    `floor` and `ceiling` are the literals for its two limits, and `given` those for its context. Each may be
    empty.
    """

    fact: int
    context: str
    low: float
    high: float
    given: tuple[int, ...]
    floor: tuple[int, ...]
    ceiling: tuple[int, ...]

    @property
    def line(self) -> tuple[int, str]:
        return self.fact, self.context

    @property
    def literals(self) -> tuple[int, ...]:
        """The clause that asks for this band."""
        return *self.given, *self.floor, *self.ceiling


def read_bands(encoding: Encoding, arrays: Mapping[str, np.ndarray]) -> list[Band]:
    """Return the bands between the features that `arrays` has as cuts, by line and lowest first."""
    bands = []
    for context, given in context_literals(encoding).items():
        cuts = arrays.get(CUTS[context], np.zeros(0, int))
        for fact in np.unique(encoding.source[cuts]).tolist():
            own = cuts[encoding.source[cuts] == fact].tolist()
            limits = pairwise([-np.inf, *encoding.low[own].tolist(), np.inf])
            floors, ceilings = [(), *((cut,) for cut in own)], [*((cut + len(encoding),) for cut in own), ()]
            bands += [
                Band(fact, context, low, high, given, floor, ceiling)
                for (low, high), floor, ceiling in zip(limits, floors, ceilings)
            ]
    return bands
