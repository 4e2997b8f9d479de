"""All that an explanation needs to know of a model."""

from typing import Protocol

import numpy as np

from whyrec.purchases.features.inputs import Features, Inputs
from whyrec.purchases.features.readable.basket_rules import BasketRules
from whyrec.tsetlin.rules import Rules


class Scorer(Protocol):
    """Any purchase model."""

    features: Features

    def score(self, inputs: Inputs) -> np.ndarray: ...

    def require_edits(self) -> None: ...

    def __hash__(self) -> int: ...


class ClauseScorer(Scorer, Protocol):
    """A model whose score is a sum of clauses: one shared bank, and perhaps a bank of each item's own."""

    arrays: dict[str, np.ndarray]

    @property
    def shared(self) -> Rules | None: ...

    @property
    def own(self) -> Rules | None: ...

    @property
    def bank_of(self) -> np.ndarray: ...

    @property
    def basket_rules(self) -> BasketRules | None: ...

    def own_bank(self, place: int) -> Rules | None: ...
