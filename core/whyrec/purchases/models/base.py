"""What every purchase model offers."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from whyrec.data.time_windows import Catalogue, PredictionTask, ProtocolSettings, Window
from whyrec.errors import ModelError, SettingError
from whyrec.model import Arrays, Model, Step
from whyrec.purchases.explain.explainer import Explainer
from whyrec.purchases.explain.model_agnostic import ModelAgnosticExplainer
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.facts import CONTINUOUS_KEYS
from whyrec.purchases.features.inputs import AnyInputKind, Features, InputKind, Inputs

UNEQUAL_INPUTS = (
    "The network and the other rivals read only the paper’s input, unless marked “full inputs”. With those "
    "they read richer facts than plain rules may use. By default they rank only the 400 recent best sellers, "
    "and miss every other purchase."
)


class PaperSettings(ProtocolSettings):
    """The settings of the paper's models, which rank as many items as they do in the paper."""

    catalogue: Catalogue = 400


class InputSettings(PaperSettings):
    """The settings of a model that can read the paper's input, the facts, or both."""

    inputs: InputKind = Field("paper", description="The paper's input, the item-relative facts, or both")


class PurchaseModel(Model):
    """A fitted model that scores the items of its catalogue for customers."""

    schema: ClassVar[type[ProtocolSettings]] = ProtocolSettings
    # The keys of the facts that a new run reads. A stored run has its own list.
    facts: ClassVar[tuple[str, ...]] = CONTINUOUS_KEYS

    def __init__(self, settings: Any, arrays: Arrays, features: Features) -> None:
        super().__init__(settings, arrays)
        self.features = features

    @classmethod
    def input_kind(cls, settings: Any) -> AnyInputKind:
        return getattr(settings, "inputs", "facts")

    @classmethod
    def variants(cls) -> list[dict[str, Any]]:
        """Offer a model that reads only the paper's input by default with full inputs too."""
        inputs = cls.schema.model_fields.get("inputs")
        return [{"inputs": "full"}] if inputs and inputs.default == "paper" else []

    @classmethod
    def caveat(cls, settings: Any) -> str:
        return UNEQUAL_INPUTS if getattr(settings, "inputs", "") == "paper" else ""

    @classmethod
    def warm_up_inputs(cls, settings: Any) -> None:
        Features.warm_up(cls.input_kind(settings), cls.facts)

    @classmethod
    def build_examples(cls, task: PredictionTask, seed: int) -> Examples:
        """Fit the features that it reads, and build now the parts of the training set that it reads."""
        features = Features.fit(task, cls.input_kind(task.settings), cls.facts, seed)
        examples = Examples(features, task, task.training, seed)
        # Reading them here charges them to building features, and not to training.
        if features.has_paper:
            _ = examples.profile
        if cls.reads_pairs(features):
            _ = examples.pairs
        return examples

    @classmethod
    def reads_pairs(cls, features: Features) -> bool:
        """Return whether its `fit` reads `Examples.pairs`."""
        return False

    @classmethod
    def start_training(cls, task: PredictionTask, seed: int, device: str) -> Iterator[Step]:
        """Build the training set now, and return the steps of the fit, each of which may build the model."""
        examples = cls.build_examples(task, seed)

        def model_from(arrays: Callable[[], Arrays]) -> Callable[[], PurchaseModel]:
            return lambda: cls(task.settings, arrays(), examples.features)

        steps = cls.fit(examples, task.settings, seed, device)
        return (Step(step.done, model_from(step.build) if step.build else None) for step in steps)

    @classmethod
    def fit(cls, examples: Examples, settings: Any, seed: int, device: str) -> Iterator[Step]:
        """Learn from a training set, a step at a time. The last step builds the model's arrays."""
        yield Step(1.0, dict)

    def prepare_to_store(self) -> None:
        """Put into `arrays` whatever else a stored run will need."""

    @property
    def task(self) -> PredictionTask:
        """The task that it is tested on."""
        return PredictionTask.test(self.features.data, self.settings)

    @property
    def learned_task(self) -> PredictionTask:
        """The task that it learned for. A final model's lies in the future."""
        return PredictionTask.learned(self.features.data, self.settings)

    def test_window(self) -> Window:
        return self.task.held_out(self.features.catalogue)

    def score(self, inputs: Inputs) -> np.ndarray:
        """Score each customer and item of `inputs`, as [customers, items]."""
        raise NotImplementedError

    def explainer(self, seed: int) -> Explainer:
        """Return what explains this model's scores. `seed` is for its samples."""
        return ModelAgnosticExplainer(self, seed)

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

    @property
    def shorter(self) -> Mapping[int, Self]:
        """The best model under each of some caps on its shared rules. The last is this one."""
        return {}

    def first_layer(self) -> np.ndarray:
        """Return a network's first weights [units, bits] over the paper's input."""
        raise SettingError(f"{self.name!r} has no layer over the paper's input. Use 'mlp'.")
