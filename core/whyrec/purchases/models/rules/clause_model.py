"""What the two Tsetlin recommenders share: a score that is a sum of weighted clauses."""

from functools import cached_property

import numpy as np

from whyrec.devices import gpu_obstacle
from whyrec.errors import SettingError
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.models.base import PurchaseModel
from whyrec.tsetlin import cuda
from whyrec.tsetlin.machine import Machine, multi_class_lesson
from whyrec.tsetlin.packing import Columns, pack_rows
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.shapley import shapley_values


class ClauseModel(PurchaseModel):
    """`shared` is one bank over the facts. Bank b of `own` reads the paper's input, for place `owners[b]`."""

    has_clauses = True
    exact_shapley = True
    spreads = True

    @classmethod
    def device_for(cls, requested: str) -> str:
        """Both devices give the same clauses, so "auto" keeps to the CPU, which costs less energy."""
        if requested != "cuda":
            return super().device_for(requested)
        if problem := cuda.obstacle() or gpu_obstacle():
            raise SettingError(f"{cls.name!r} cannot train on a GPU: {problem}. Use device 'cpu'.")
        return "cuda"

    @classmethod
    def warm_up(cls, device: str) -> None:
        bits, rows = np.eye(2, dtype=bool), np.arange(2)
        machine = Machine(2, 2, 1, 2.0, device=device)
        rules = machine.fit(pack_rows(bits), multi_class_lesson(rows, rows, 2), range(2), 1)
        rules.scores(Columns.of(bits))
        rules.fired(Columns.of(bits))
        # Training has no use for this one, but a page would otherwise wait for it to compile.
        shapley_values(rules, bits, bits, rows, 2)

    @property
    def clause_model(self) -> "ClauseModel":
        return self

    @cached_property
    def shared(self) -> Rules | None:
        return Rules.from_arrays(self.arrays, "shared") if "shared.banks" in self.arrays else None

    @cached_property
    def own(self) -> Rules | None:
        return Rules.from_arrays(self.arrays, "own") if "own.banks" in self.arrays else None

    @cached_property
    def bank_of(self) -> np.ndarray:
        """Each catalogue place's bank in `own`, or -1."""
        banks = np.full(len(self.features.catalogue), -1)
        if self.own:
            banks[self.arrays["owners"]] = np.arange(self.own.bank_count)
        return banks

    def own_bank(self, place: int) -> Rules | None:
        return self.own.bank(self.bank_of[place]) if self.own and self.bank_of[place] >= 0 else None

    @property
    def parameters(self) -> int:
        return sum(rules.parameters for rules in (self.shared, self.own) if rules)

    def train_bank(self, examples: Examples, place: int, seed: int) -> Rules | None:
        """The own bank of an item that is being added, if it gets one."""
        raise NotImplementedError

    def score(self, inputs: Inputs) -> np.ndarray:
        scores = np.zeros(inputs.shape, np.float32)
        if self.shared:
            columns = self.features.fact_encoding.columns(inputs.pair_facts)
            scores += self.shared.scores(columns).reshape(inputs.shape)
        banks = self.bank_of[inputs.places]
        if self.own and (present := np.flatnonzero(banks >= 0)).size:
            first, last = banks[present].min(), banks[present].max()
            sums = self.own.slice(first, last + 1).scores(self.features.paper_encoding.columns(inputs.paper))
            scores[:, present] += sums[:, banks[present] - first]
        return scores

    def shapley(self, inputs: Inputs, background: Inputs) -> np.ndarray:
        features = self.features
        facts, paper = np.zeros(inputs.pair_facts.T.shape), np.zeros(inputs.paper.T.shape)
        if self.shared:
            encoding = features.fact_encoding
            bits, others = encoding.bits(inputs.pair_facts), encoding.bits(background.pair_facts)
            facts = shapley_values(self.shared, bits, others, encoding.source, len(inputs.facts))
        if own := self.own_bank(inputs.places[0]):
            encoding = features.paper_encoding
            bits, others = encoding.bits(inputs.paper), encoding.bits(background.paper)
            paper = shapley_values(own, bits, others, encoding.source, len(inputs.paper))
        return np.hstack([facts, paper])
