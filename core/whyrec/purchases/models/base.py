"""What every purchase model offers."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import PredictionTask, ProtocolSettings, Window
from whyrec.errors import ModelError, SettingError
from whyrec.model import Model, Step, either
from whyrec.purchases.features.encoding import Band
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.facts import RICH
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features, InputKind, Inputs, Reads

if TYPE_CHECKING:
    from whyrec.purchases.models.clause_model import ClauseModel

UNEQUAL_INPUTS = (
    "The network and the other rivals read only the paper’s input, unless marked “full inputs”. With those "
    "they read richer facts than plain rules may use."
)


class InputSettings(ProtocolSettings):
    inputs: InputKind = Field("paper", description="The paper's input, the item-relative facts, or both")


class PurchaseModel(Model):
    schema: ClassVar[type[ProtocolSettings]] = ProtocolSettings
    # The keys of the facts that a new run reads. A stored run has its own list.
    facts: ClassVar[tuple[str, ...]] = RICH
    # Whether training reads `Examples.pairs` even on the paper's input.
    always_pairs: ClassVar[bool] = False

    # Its score is a sum of clauses that can be read and edited, through `clause_model`.
    has_clauses: ClassVar[bool] = False
    # It has `explainer`. Any other model's values are sampled.
    exact_shapley: ClassVar[bool] = False
    # Every condition of its clauses is plain, so they can be given as reasons just as they stand.
    is_plain: ClassVar[bool] = False
    # Its shared clauses are the `bands` of a card.
    has_card: ClassVar[bool] = False
    # One training also gives its `shorter` models.
    has_path: ClassVar[bool] = False
    # It reads the purchases as they are, so it has no attributes to be explained by.
    reads_tables: ClassVar[bool] = False
    # It is the user's own.
    is_plugin: ClassVar[bool] = False
    # It has `influences`. Any other model's are sampled.
    exact_influences: ClassVar[bool] = False

    def __init__(self, settings: Any, arrays: dict[str, np.ndarray], features: Features) -> None:
        super().__init__(settings, arrays)
        self.features = features

    @classmethod
    def input_kind(cls, settings: Any) -> Reads:
        return getattr(settings, "inputs", "facts")

    @classmethod
    def variants(cls) -> list[dict[str, Any]]:
        """A model that reads only the paper's input by default is also shown with everything."""
        inputs = cls.schema.model_fields.get("inputs")
        return [{"inputs": "full"}] if inputs and inputs.default == "paper" else []

    @classmethod
    def caveat(cls, settings: Any) -> str:
        return UNEQUAL_INPUTS if getattr(settings, "inputs", "") == "paper" else ""

    @classmethod
    def fit(cls, examples: Examples, settings: Any, seed: int, device: str) -> Iterator[Step]:
        yield Step(1.0, dict)

    @property
    def task(self) -> PredictionTask:
        """The task that it is tested on."""
        return PredictionTask.test(self.features.data, self.settings)

    @property
    def learned_task(self) -> PredictionTask:
        return PredictionTask.learned(self.features.data, self.settings)

    def test_window(self) -> Window:
        return self.task.held_out(self.features.catalogue)

    def score(self, inputs: Inputs) -> np.ndarray:
        """[customers, items]."""
        raise NotImplementedError

    def explainer(self, background: Inputs) -> Callable[[Inputs], np.ndarray]:
        """For one item: from inputs to exact values [customers, attributes], ordered as `Inputs.table`."""
        raise NotImplementedError

    def influences(self, history: Histories, places: np.ndarray) -> np.ndarray:
        """For one customer, [their distinct items in order, places]: what each adds to an empty history."""
        raise NotImplementedError

    @property
    def unavailable(self) -> str:
        """Why it cannot score in this process, if it cannot."""
        return self.absence

    @property
    def refuses_edits(self) -> str:
        """Why it cannot score a record or an edited history, if it cannot. Explanations need that too."""
        return self.unavailable

    def require_edits(self) -> None:
        if self.refuses_edits:
            raise ModelError(self.refuses_edits)

    @property
    def limits(self) -> list[str]:
        """What its user should know that it cannot do, in sentences."""
        return [self.refuses_edits] if self.refuses_edits else []

    def players(self, place: int) -> np.ndarray:
        """The attributes that an explanation of this item lists."""
        return np.arange(len(self.features.attributes))

    @property
    def clause_model(self) -> "ClauseModel":
        """Itself, if it has clauses."""
        from whyrec.purchases.models import MODELS

        able = either(model for model in MODELS.values() if model.has_clauses)
        raise SettingError(f"{self.name!r} has no clauses. Use {able}.")

    @property
    def bands(self) -> list[Band]:
        raise NotImplementedError

    @property
    def shorter(self) -> Mapping[int, "PurchaseModel"]:
        """The best model under each of some caps on its shared rules. The last is this one."""
        return {}

    def first_layer(self) -> np.ndarray:
        """A network's weights [units, bits] over the paper's input."""
        raise SettingError(f"{self.name!r} has no layer over the paper's input. Use 'mlp'.")
