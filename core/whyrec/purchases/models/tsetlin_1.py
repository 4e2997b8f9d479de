"""Version 1 of `tsetlin`, which stored runs have: rich facts, and own banks over the paper's input.

None is trained any more. This is what those runs need in order to score, and to gain an item.
"""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from whyrec.data.time_windows import ProtocolSettings
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.tsetlin.machine import Machine, shuffled
from whyrec.tsetlin.refit import refit
from whyrec.tsetlin.rules import Rules

# An item with fewer training purchases than this is ranked by the shared bank alone.
ENOUGH_SALES = 30


class Tsetlin1Settings(ProtocolSettings):
    inputs: Literal["full", "facts"] = Field("full", description="'facts' leaves out the items' own banks")
    teams: int = Field(16, ge=1, le=256, description="Machines that each learn a part of the shared bank")
    clauses: int = Field(100, ge=2, le=10_000, description="Clauses in each team")
    threshold: int = Field(100, ge=1, le=10**6, description="The vote sum at which a row stops teaching")
    specificity: float = Field(5.0, ge=1, description="Specificity: more gives longer clauses")
    max_literals: int = Field(4, ge=1, description="A shared clause with more literals only forgets")
    epochs: int = Field(1, ge=1, description="Samples of the pairs that each team sees")
    own_clauses: int = Field(10, ge=2, le=10_000, description="Clauses in an item's own bank")
    own_literals: int = Field(2, ge=1, description="An own clause with more literals only forgets")
    lasso: float = Field(15.0, ge=0, description="Penalty that removes shared clauses in the refit")
    own_lasso: float = Field(3.0, ge=0, description="Penalty that removes own clauses in the refit")
    own_ridge: float = Field(100.0, ge=0, description="Penalty that shrinks own clauses in the refit")


class Tsetlin1(ClauseModel):
    name = "tsetlin"
    label = "Tsetlin (version 1)"
    summary = "Some hundreds of rules about faded counts and affinities."
    schema = Tsetlin1Settings

    @classmethod
    def warm_up(cls, device: str) -> None:
        super().warm_up(device)
        one = np.ones(1)
        next(refit(np.ones((1, 1), np.uint64), sparse.csr_array((1, 0)), one, one, one, one, one))

    def train_bank(self, examples: Examples, place: int, seed: int) -> Rules | None:
        """One more item's bank, with its weights fitted on top of the shared bank as that stands."""
        if not self.features.has_paper or examples.bought[:, [place]].sum() < ENOUGH_SALES:
            return None
        assert self.shared is not None
        settings, pairs, owners = self.settings, examples.pairs, np.array([place])
        own = _train_own(examples, settings, seed, owners)
        offsets = self.shared.scores(self.features.fact_encoding.columns(pairs.facts))[:, 0]
        none = np.zeros((0, -(-len(offsets) // 64)), np.uint64)
        lasso, ridge = (
            np.full(len(own.weights), value) for value in (settings.own_lasso, settings.own_ridge)
        )
        fired = _fired_pairs(examples, own, owners)
        *_, weights = refit(
            none, fired, np.sign(own.weights), pairs.labels, pairs.weights, lasso, ridge, offsets
        )
        return own.reweighted(weights)


def _train_own(examples: Examples, settings: Tsetlin1Settings, seed: int, owners: np.ndarray) -> Rules:
    """Multi-label: each bank tells its item's buyers from as many customers who did not buy it."""
    encoding, buyers = examples.features.profile_encoding, examples.bought.tocsc()

    def lesson(place: int, stream: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        positives = buyers.indices[buyers.indptr[place] : buyers.indptr[place + 1]]
        others = stream.integers(buyers.shape[0], size=len(positives))
        return shuffled(positives, others[~np.isin(others, positives)], stream)

    clauses = settings.own_clauses
    machine = Machine(len(encoding), clauses, 2 * clauses, 3.0, settings.own_literals, depth=8, seed=seed)
    return _tidy(machine.fit(encoding.rows(examples.profile), lesson, owners.tolist(), 10), encoding)


def _tidy(rules: Rules, encoding: Encoding) -> Rules:
    """Fold implied literals away, drop clauses that cannot hold, and merge those that say the same."""
    banks = []
    for bank in range(rules.bank_count):
        merged: dict[tuple[int, ...], float] = {}
        for clause in range(rules.banks[bank], rules.banks[bank + 1]):
            if folded := encoding.fold(rules.clause(clause)):
                literals = tuple(literal for own in folded.values() for literal in own)
                merged[literals] = merged.get(literals, 0) + rules.weights[clause]
        banks.append({literals: weight for literals, weight in merged.items() if weight})
    return Rules.from_lists(banks, rules.features)


def _fired_pairs(examples: Examples, own: Rules, owners: np.ndarray) -> sparse.csr_array:
    """0/1 [pairs, own clauses]: a clause counts only in the pairs of its own item."""
    pairs = examples.pairs
    columns = examples.features.profile_encoding.columns(examples.profile)
    by_place = np.argsort(pairs.places, kind="stable")
    bounds = np.searchsorted(pairs.places[by_place], np.arange(examples.bought.shape[1] + 1))
    found = []
    for bank, place in enumerate(owners):
        mine = by_place[bounds[place] : bounds[place + 1]]
        clauses, hits = own.bank(bank).fired(columns)[:, pairs.rows[mine]].nonzero()
        found.append((mine[hits], own.banks[bank] + clauses))
    rows, clauses = map(np.concatenate, zip(*found))
    return sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, clauses)), (len(pairs.labels), len(own.weights))
    )
