"""What the models with clauses share: a score that is a sum of weighted clauses."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from whyrec.devices import gpu_obstacle
from whyrec.errors import SettingError
from whyrec.purchases.features.encoding import Encoding
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.models.base import PurchaseModel
from whyrec.tsetlin import cuda
from whyrec.tsetlin.machine import Machine, multi_class_lesson
from whyrec.tsetlin.packing import Columns, pack_rows
from whyrec.tsetlin.rules import Rules
from whyrec.tsetlin.shapley import Explainer, shapley_values


class ClauseModel(PurchaseModel):
    """`shared` is one bank over the facts. Bank b of `own` reads the profile, for place `owners[b]`."""

    has_clauses = True
    exact_shapley = True
    spreads = True
    # Training runs Tsetlin machines, which a GPU can do.
    uses_machine: ClassVar[bool] = True

    @classmethod
    def device_for(cls, requested: str) -> str:
        """Both devices give the same clauses, so "auto" keeps to the CPU, which needs no CuPy."""
        if requested != "cuda" or not cls.uses_machine:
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
            sums = self.own.slice(first, last + 1).scores(
                self.features.profile_encoding.columns(inputs.profile)
            )
            scores[:, present] += sums[:, banks[present] - first]
        return scores

    def explainer(self, background: Inputs) -> Callable[[Inputs], np.ndarray]:
        facts, place = len(background.facts), int(background.places[0])
        banks = [(self._compact_shared, 0), (self._compact_own(place), facts)]
        table, parts = background.table().T, []
        for (rules, encoding), first in ((bank, first) for bank, first in banks if bank):
            encoding = replace(encoding, source=first + encoding.source)
            parts.append((encoding, Explainer(rules, encoding.bits(table), encoding.source, len(table))))

        def explain(inputs: Inputs) -> np.ndarray:
            rows = np.concatenate([inputs.pair_facts, inputs.profile])
            values = np.zeros(rows.shape[::-1])
            for encoding, explainer in parts:
                values += explainer(encoding.bits(rows))
            return values

        return explain

    def players(self, place: int) -> np.ndarray:
        if not self.features.is_plain:
            return super().players(place)
        # A basket names a thousand products, and an item's rules a dozen.
        facts, own = len(self.features.facts.attributes), self._compact_own(place)
        named = own[1].source if own else np.zeros(0, int)
        return np.union1d(np.arange(facts + self.features.basket.first_thing), facts + named)

    @cached_property
    def _compact_shared(self) -> tuple[Rules, Encoding] | None:
        return _compact(self.shared, self.features.fact_encoding) if self.shared else None

    def _compact_own(self, place: int) -> tuple[Rules, Encoding] | None:
        own = self.own_bank(place)
        return _compact(own, self.features.profile_encoding) if own else None


def _compact(bank: Rules, encoding: Encoding) -> tuple[Rules, Encoding] | None:
    """A bank that has clauses, and its encoding, without the features that it does not use."""
    if not len(bank.weights):
        return None
    rules, used = bank.compact()
    return rules, encoding.only(used)
