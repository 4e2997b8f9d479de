"""Everything that decides what a run will be, apart from the device."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from numbers import Integral
from typing import Any

from whyrec.data.info import DatasetInfo, Kind
from whyrec.data.library import dataset_info
from whyrec.errors import SettingError, unknown
from whyrec.model import Model
from whyrec.photos.models import MODELS as PHOTO_MODELS
from whyrec.purchases.models import MODELS as PURCHASE_MODELS
from whyrec.storage.fingerprint import fingerprint

MODELS: dict[Kind, Mapping[str, type[Model]]] = {"photos": PHOTO_MODELS, "purchases": PURCHASE_MODELS}


@dataclass(frozen=True)
class Recipe:
    """`edits` are changes made to the trained model afterwards, in order, such as ("add", item)."""

    dataset: DatasetInfo
    model: str
    settings: Any
    seed: int
    edits: tuple[tuple[Any, ...], ...] = ()

    @classmethod
    def of(
        cls, dataset: str, model: str, seed: int = 0, settings: Mapping[str, Any] | None = None
    ) -> "Recipe":
        info = dataset_info(dataset)
        models = MODELS[info.kind]
        if model not in models:
            if any(model in others for others in MODELS.values()):
                raise SettingError(
                    f"{dataset!r} holds {info.kind}, which {model!r} cannot learn. Use {', '.join(models)}."
                )
            raise unknown("model", model, models)
        if not isinstance(seed, Integral) or not 0 <= seed < 2**31:
            raise SettingError(f"The seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}.")
        return cls(info, model, models[model].schema.parse(info.settings | dict(settings or {})), int(seed))

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Recipe":
        info = DatasetInfo(**content["dataset"])
        settings = MODELS[info.kind][content["model"]].schema.parse(content["settings"])
        return cls(info, content["model"], settings, content["seed"], tuple(map(tuple, content["edits"])))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"dataset": asdict(self.dataset), "settings": self.settings.model_dump()}

    @property
    def model_class(self) -> Any:
        return MODELS[self.dataset.kind][self.model]

    def with_seed(self, seed: int) -> "Recipe":
        return replace(self, seed=seed)

    @property
    def changed(self) -> dict[str, Any]:
        """The settings that differ from the model's defaults on this dataset."""
        usual = self.model_class.schema.parse(self.dataset.settings)
        return {name: value for name, value in self.settings if value != getattr(usual, name)}

    @property
    def label(self) -> str:
        """The model's name, with any settings that differ."""
        parts = (part for part in self._changes if part != "validation False")
        return ", ".join([self.model_class.label, *parts])

    @property
    def _changes(self) -> list[str]:
        return [
            f"{value} inputs" if name == "inputs" else f"{name} {value}"
            for name, value in self.changed.items()
        ]

    @property
    def differences(self) -> str:
        """What sets it apart from the model's default recipe, in words."""
        parts = self._changes
        parts += [f"seed {self.seed}"] * bool(self.seed) + [f"edited, {self.key[-4:]}"] * bool(self.edits)
        return ", ".join(parts)

    @property
    def key(self) -> str:
        """A run's id is this, then its device. The dashboard can so find a run without loading PyTorch."""
        dataset = [self.dataset.name, self.dataset.fingerprint]
        content = self.to_json() | {"dataset": dataset, "version": self.model_class.version}
        return f"{self.model}-{fingerprint(json.dumps(content, sort_keys=True).encode())[:12]}"
