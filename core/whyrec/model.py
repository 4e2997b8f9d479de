"""What every model is: typed settings, a training generator, and named arrays."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from whyrec.arguments import describe_value
from whyrec.devices import resolve_device
from whyrec.errors import SettingError, unknown

Arrays = dict[str, np.ndarray]


class Settings(BaseModel):
    """A model's typed settings, which are part of a run's key."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, validate_default=True)

    validation: bool = Field(True, description="Also fit without the validation data, to draw a curve")

    @classmethod
    def with_defaults(cls, **defaults: Any) -> type[Self]:
        """Return the same settings, with other default values."""
        fields: dict[str, Any] = {}
        for name, value in defaults.items():
            field = cls.model_fields[name]
            fields[name] = (field.rebuild_annotation(), Field(value, description=field.description))
        return create_model(cls.__name__, __base__=cls, **fields)

    @classmethod
    def with_stored(cls, stored: Mapping[str, Any]) -> type[Self]:
        """Return these settings plus a stored run's others, for a model whose own class is not at hand."""
        others: dict[str, Any] = {
            key: (Any, one) for key, one in stored.items() if key not in cls.model_fields
        }
        return create_model("StoredSettings", __base__=cls, **others)

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check a user's settings, which may be text from the command line, and fill in the defaults."""
        for name in given:
            if name not in cls.model_fields:
                raise unknown("setting", name, cls.model_fields)
        try:
            return cls(**given)
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            needs = [e["msg"].removeprefix("Input should be ") for e in error.errors() if e["loc"][0] == name]
            value = describe_value(given[name])
            raise SettingError(f"Setting {name!r} must be {' or '.join(needs)}, not {value}.") from None

    def device_request(self, requested: str) -> str:
        """Return the device to ask for, and raise if these settings rule out the one that is requested."""
        return requested


@dataclass(frozen=True)
class Step:
    """A pause in training, with the share `done`. The caller stops the clock, and may `build` the model."""

    done: float
    build: Callable[[], Any] | None = None


class Model:
    """A fitted model. It scores from `arrays` alone, so a stored run opens without PyTorch or a GPU."""

    name: ClassVar[str]
    label: ClassVar[str]
    summary: ClassVar[str]
    schema: ClassVar[type[Settings]] = Settings
    # Part of a run's key: raise it when the same settings would give another model.
    version: ClassVar[int] = 1
    # The classes that open the stored runs of its earlier versions.
    earlier: ClassVar[tuple[type["Model"], ...]] = ()

    # What a run stores of where a plugged-in model or imported lists came from.
    origin: ClassVar[dict[str, Any]] = {}
    # Why there is no model behind this class, which then only opens a stored run.
    absence: ClassVar[str] = ""

    # It trains in PyTorch, and so can use a GPU.
    uses_torch: ClassVar[bool] = False
    # One run can spread its work over a cluster.
    spreads: ClassVar[bool] = False
    # `tune` can search its settings.
    searchable: ClassVar[bool] = False

    def __init__(self, settings: Any, arrays: Arrays) -> None:
        self.settings = settings
        self.arrays = arrays

    @classmethod
    def at_version(cls, version: int, settings: Mapping[str, Any]) -> type["Model"] | None:
        """Return the class that opens a stored run of some version and settings, or None if there is none."""
        return next((model for model in (cls, *cls.earlier) if model.version == version), None)

    @classmethod
    def variants(cls) -> list[dict[str, Any]]:
        """List the settings besides its defaults that have a place on the leaderboard."""
        return []

    @classmethod
    def caveat(cls, settings: Any) -> str:
        """Say why it does not compare like for like with the other models, if it does not."""
        return ""

    @classmethod
    def device_for(cls, requested: str) -> str:
        """Return where it trains, "cpu" or "cuda"."""
        return resolve_device(requested, cls.uses_torch)

    @classmethod
    def warm_up(cls, device: str) -> None:
        """Import and compile what training needs, so that neither counts as training."""
        if cls.uses_torch:
            import torch

            weight = torch.ones(2, 2, device=device, requires_grad=True)
            (weight @ weight).sum().backward()
            torch.optim.Adam([weight]).step()

    @classmethod
    def warm_up_inputs(cls, settings: Any) -> None:
        """Import and compile what building its inputs needs, so that neither counts as their cost."""

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.arrays.values())


def quoted_names(models: Iterable[type[Model]]) -> str:
    """Join some models' names, for a message that says which would do."""
    return " or ".join(repr(model.name) for model in models)
