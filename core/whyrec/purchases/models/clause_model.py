"""Models whose score is a sum of weighted clauses, and the one form in which they are all stored.

| Arrays | Hold |
|---|---|
| `shared.*` | One bank over the facts, for every item |
| `own.*`, `owners` | Banks over the customer's profile; bank b scores the item at place `owners[b]` |
| `cuts*` | For a points model, the features at which its lines are cut into bands |
| `snapshots.*` | How its tastes formed. The tastes themselves are part of the features. |
| `path.*` | Shorter shared banks, with the cap of each in `path.caps` |

`ClauseModel` scores, explains and edits any run from these alone. A subclass adds only its training, so a run
of an earlier version needs no class of its own.
"""

import json
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np

from whyrec.data.time_windows import ProtocolSettings
from whyrec.devices import gpu_obstacle
from whyrec.errors import SettingError
from whyrec.model import Model
from whyrec.purchases.explain.clauses.clause_explainer import ClauseExplainer
from whyrec.purchases.explain.clauses.rule_explainer import RuleExplainer
from whyrec.purchases.explain.explainer import Explainer
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.features.readable.bands import Band, read_bands
from whyrec.purchases.features.readable.basket_rules import BasketRules
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.points.feature_mapping import add_products
from whyrec.store.experiments import hardware_with_faster_gpu
from whyrec.tsetlin import cuda, shapley
from whyrec.tsetlin.rules import Rules


class ClauseModel(PurchaseModel):
    """A model whose score is the sum of the weights of the clauses that fire."""

    spreads = True
    # Training runs Tsetlin machines, which a GPU can do.
    uses_machine: ClassVar[bool] = True
    # The earlier versions whose stored runs this class can also update, and add an item to.
    updatable: ClassVar[tuple[int, ...]] = ()

    @classmethod
    def at_version(cls, version: int, settings: Mapping[str, Any]) -> type[Model] | None:
        if version >= cls.version:
            return super().at_version(version, settings)
        return _earlier_version(cls, version, json.dumps(settings))  # type: ignore[arg-type]

    @classmethod
    def device_for(cls, requested: str) -> str:
        """Take a GPU for "auto" only where `make gpu` has timed it as faster. Both give the same clauses."""
        if requested == "auto" and cls.uses_machine and (timed := hardware_with_faster_gpu(cls.name)):
            usable = not (cuda.why_unavailable() or gpu_obstacle())
            return "cuda" if usable and cuda.hardware() in timed else "cpu"
        if requested != "cuda" or not cls.uses_machine:
            return super().device_for(requested)
        if problem := cuda.why_unavailable() or gpu_obstacle():
            raise SettingError(f"{cls.name!r} cannot train on a GPU: {problem}. Use device 'cpu'.")
        return "cuda"

    @classmethod
    def warm_up(cls, device: str) -> None:
        # Training needs only its scoring kernels, but a page would otherwise wait for the rest to compile.
        shapley.warm_up()
        BasketRules.warm_up()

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

    @cached_property
    def basket_rules(self) -> BasketRules | None:
        """`own`, filed by the purchases that make a rule fire, if it reads a basket."""
        if not self.own or not self.features.has_basket:
            return None
        return BasketRules(self.own, self.bank_of, self.features.basket, self.features.profile_encoding)

    def own_bank(self, place: int) -> Rules | None:
        return self.own.bank(self.bank_of[place]) if self.own and self.bank_of[place] >= 0 else None

    @property
    def bands(self) -> list[Band] | None:
        """The bands of its lines, or None if its shared rules are not cut into bands."""
        return read_bands(self.features.fact_encoding, self.arrays) if "cuts" in self.arrays else None

    @cached_property
    def shorter(self) -> dict[int, Self]:
        if "path.caps" not in self.arrays:
            return {}
        path = Rules.from_arrays(self.arrays, "path")
        shorter = {}
        for bank, cap in enumerate(self.arrays["path.caps"]):
            arrays = {name: array for name, array in self.arrays.items() if not name.startswith("cuts")}
            arrays |= path.bank(bank).to_arrays("shared")
            shorter[int(cap)] = type(self)(self.settings, arrays, self.features)
        return shorter

    @property
    def parameters(self) -> int:
        return sum(rules.parameters for rules in (self.shared, self.own) if rules)

    def naming(self, items: np.ndarray) -> Self:
        """Return the same model, with a basket in which own rules may also name these items."""
        features, literals = add_products(self.features, items)
        own = self.own.renumbered(literals).to_arrays("own") if self.own else {}
        return type(self)(self.settings, self.arrays | own, features)

    def train_bank(self, examples: Examples, place: int, seed: int) -> Rules | None:
        """Train the own bank of an item that is being added, if it gets one."""
        raise NotImplementedError

    def score(self, inputs: Inputs) -> np.ndarray:
        scores = np.zeros(inputs.shape, np.float32)
        if self.shared:
            columns = self.features.fact_encoding.columns(inputs.pair_facts)
            scores += self.shared.scores(columns).reshape(inputs.shape)
        banks = self.bank_of[inputs.places]
        if self.basket_rules and inputs.histories is not None:
            wanted = np.zeros(len(self.bank_of), bool)
            wanted[inputs.places] = True
            scores += self.basket_rules.points(inputs.histories, wanted)[:, inputs.places].toarray()
        elif self.own and (present := np.flatnonzero(banks >= 0)).size:
            first, last = banks[present].min(), banks[present].max()
            columns = self.features.profile_encoding.columns(inputs.profile)
            sums = self.own.slice(first, last + 1).scores(columns)
            scores[:, present] += sums[:, banks[present] - first]
        return scores

    def explainer(self, seed: int) -> Explainer:
        return (RuleExplainer if self.features.has_basket else ClauseExplainer)(self, seed)


@cache
def _earlier_version(model: type[ClauseModel], version: int, settings: str) -> type[ClauseModel]:
    """Make the class that opens a run of an earlier version of a model, which had these settings as JSON."""
    members = {
        "name": model.name,
        "label": f"{model.label} (version {version})",
        "summary": f"An earlier version of {model.label}.",
        "version": version,
        "schema": ProtocolSettings.with_stored(json.loads(settings)),
    }
    return type("EarlierVersion", (model if version in model.updatable else ClauseModel,), members)


def require_clauses(model: PurchaseModel) -> ClauseModel:
    if not isinstance(model, ClauseModel):
        raise SettingError(f"{model.name!r} has no clauses. Use 'tsetlin-paper' or 'card' or 'tsetlin'.")
    return model
