"""Finding a top list with fewer clause tests, by pruning the items that can no longer reach it.

Each item's heaviest clauses are applied first. The paper proposes this as future work. Readable rules have a
quicker way, in `shared_order.py`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numba import njit

from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models import ranking
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.tsetlin.rules import Rules

STAGES = 8


@dataclass(frozen=True)
class Shortlist:
    """The top places with their scores, and the share of (clause, item) tests that finding them took."""

    places: np.ndarray
    scores: np.ndarray
    work: float


class _StagedRules:
    """Rules split into stages, heaviest first.

    `gains` and `losses` [stages + 1, banks] bound what the stages still to come can add to a score.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules, self.order = rules, rules.heaviest_first()
        self.cuts = rules.banks[:-1] + np.arange(STAGES + 1)[:, None] * np.diff(rules.banks) // STAGES
        weights = rules.weights[self.order].astype(float)
        up, down = (np.r_[0, part.cumsum()] for part in (weights.clip(0), weights.clip(None, 0)))
        self.gains, self.losses = up[self.cuts[-1]] - up[self.cuts], down[self.cuts[-1]] - down[self.cuts]


class Cascade:
    """A ranker for a clause model that scores in stages, and gives the same lists as full scoring."""

    def __init__(self, model: ClauseModel) -> None:
        self.model = model
        self.own = _StagedRules(model.own) if model.own and not model.features.has_basket else None

    def best(self, histories: Histories, k: int, exclude_bought: bool) -> pd.DataFrame:
        """Return up to k places for each row of `histories`, best first, as [row, place, score]."""
        if not self.own:
            return ranking.best(self.model, histories, k, exclude_bought)
        parts = []
        for row in range(len(histories)):
            history = histories.slice(row, row + 1)
            allowed = np.arange(len(self.model.features.catalogue))
            if exclude_bought:
                allowed = np.setdiff1d(allowed, self.model.features.bought_before(history).indices)
            best = self.shortlist(history, k, allowed)
            parts.append(pd.DataFrame({"row": row, "place": best.places, "score": best.scores}))
        return pd.concat(parts, ignore_index=True)

    def shortlist(self, history: Histories, k: int, allowed: np.ndarray) -> Shortlist:
        """Return one customer's k best places among `allowed`, exactly as full scoring would."""
        own, shared, features = self.own, self.model.shared, self.model.features
        assert own
        inputs, alive, rules = features.inputs(history), allowed, own.rules
        sums = np.zeros(len(features.catalogue))
        if shared:
            sums += shared.scores(features.fact_encoding.columns(inputs.pair_facts))[:, 0]
        profile_bits = features.profile_encoding.bits(inputs.profile)[0]
        banks = self.model.bank_of[alive]
        work, full = 0, np.diff(rules.banks)[banks[banks >= 0]].sum()
        for stage in range(STAGES):
            having = self.model.bank_of[alive] >= 0
            banks = self.model.bank_of[alive[having]]
            firsts, lasts = own.cuts[stage, banks], own.cuts[stage + 1, banks]
            work += (lasts - firsts).sum()
            sums[alive[having]] += _vote_sums(
                rules.starts, rules.literals, rules.weights, own.order, firsts, lasts, profile_bits
            )
            if len(alive) > k:
                gains, losses = np.zeros((2, len(alive)))
                gains[having], losses[having] = own.gains[stage + 1, banks], own.losses[stage + 1, banks]
                # k items are sure to reach this bar, so one that cannot is out. A tie stays in.
                bar = np.partition(sums[alive] + losses, -k)[-k]
                alive = alive[sums[alive] + gains >= bar]
        places = alive[ranking.top_places(sums[None, alive], k)[0]] if len(alive) else alive
        return Shortlist(places, sums[places], float(work / max(full, 1)))


@njit(nogil=True, cache=True)
def _vote_sums(
    starts: np.ndarray,
    literals: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    firsts: np.ndarray,
    lasts: np.ndarray,
    bits: np.ndarray,
) -> np.ndarray:
    """Return, for each i, one row's vote sum over the clauses order[firsts[i]:lasts[i]]."""
    true = np.concatenate((bits, ~bits))
    sums = np.zeros(len(firsts))
    for span in range(len(firsts)):
        for clause in order[firsts[span] : lasts[span]]:
            index = starts[clause]
            while index < starts[clause + 1] and true[literals[index]]:
                index += 1
            if index == starts[clause + 1]:
                sums[span] += weights[clause]
    return sums
