"""Everything that decides what a run will be, apart from the device."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from whyrec.data.dataset_info import DatasetInfo, Kind
from whyrec.data.fingerprint import fingerprint
from whyrec.data.time_windows import ProtocolSettings
from whyrec.errors import ModelError, NewerError, SettingError, WhyrecError, unknown
from whyrec.model import Model, Settings
from whyrec.photos.models import MODELS as PHOTO_MODELS
from whyrec.photos.models.base import PhotoModel
from whyrec.plugins.missing_plugin import class_for
from whyrec.purchases.models import MODELS as PURCHASE_MODELS
from whyrec.purchases.models.base import PurchaseModel
from whyrec.runs.manifest import StoredConfig
from whyrec.store.datasets import dataset_info

MODELS: dict[Kind, Mapping[str, type[Model]]] = {"photos": PHOTO_MODELS, "purchases": PURCHASE_MODELS}

# The kinds of edit. Stored runs may also have "clauses", "add" and "remove". Those are never asked for again,
# because they numbered the clauses afresh and could leave out a preview's edits.
REWEIGHT, ADD_ITEM, REMOVE_ITEM = "reweight", "add item", "remove item"
# (UPDATE, the run that was updated, the run that its line of updates began with). A recipe has at most one.
UPDATE = "update"


@dataclass(frozen=True)
class RunConfig:
    """`edits` are changes made to the trained model afterwards, in order, such as (ADD_ITEM, item)."""

    dataset: DatasetInfo
    model_class: type[Model]
    settings: Settings
    seed: int
    edits: tuple[tuple[Any, ...], ...] = ()

    @classmethod
    def of(
        cls, dataset: str, model: str, seed: int = 0, settings: Mapping[str, Any] | None = None
    ) -> "RunConfig":
        info = dataset_info(dataset)
        models = MODELS[info.kind]
        if model not in models:
            if any(model in others for others in MODELS.values()):
                raise SettingError(
                    f"{dataset!r} holds {info.kind}, which {model!r} cannot learn. Use {', '.join(models)}."
                )
            if model in PURCHASE_MODELS.broken:
                raise ModelError(PURCHASE_MODELS.broken[model])
            raise unknown("model", model, models)
        parsed = models[model].schema.parse(info.settings | dict(settings or {}))
        return cls(info, models[model], parsed, int(seed))

    @classmethod
    def restored(cls, stored: StoredConfig, holder: str) -> "RunConfig":
        """`holder` names what stored it, for the message if this whyrec cannot open it."""
        model = MODELS[stored.dataset.kind].get(stored.model)
        if origin := getattr(stored, "origin", None):
            model = class_for(stored.model, origin, stored.settings, PURCHASE_MODELS.get(stored.model))
        if model is None:
            raise NewerError.about(holder, f"model {stored.model!r}")
        model = next((one for one in (model, *model.earlier) if one.version == stored.version), None)
        if model is None:
            raise NewerError.about(holder, f"version {stored.version} of {stored.model!r}")
        try:
            settings = model.schema.parse(stored.settings)
        except WhyrecError as error:
            raise NewerError.about(holder, f"other settings for {stored.model!r}") from error
        return cls(stored.dataset, model, settings, stored.seed, stored.edits)

    @classmethod
    def from_json(cls, content: Mapping[str, Any], holder: str = "This job") -> "RunConfig":
        return cls.restored(StoredConfig(**content), holder)

    def to_json(self) -> dict[str, Any]:
        return {
            "dataset": asdict(self.dataset),
            "model": self.model,
            "settings": self.settings.model_dump(),
            "seed": self.seed,
            "edits": self.edits,
            "version": self.model_class.version,
        } | ({"origin": self.model_class.origin} if self.model_class.origin else {})

    @property
    def model(self) -> str:
        return self.model_class.name

    @property
    def photo_model(self) -> type[PhotoModel]:
        assert issubclass(self.model_class, PhotoModel)
        return self.model_class

    @property
    def purchase_model(self) -> type[PurchaseModel]:
        assert issubclass(self.model_class, PurchaseModel)
        return self.model_class

    @property
    def protocol(self) -> ProtocolSettings:
        """The settings of a purchase model."""
        assert isinstance(self.settings, ProtocolSettings)
        return self.settings

    def with_seed(self, seed: int) -> "RunConfig":
        return replace(self, seed=seed)

    @property
    def user_edits(self) -> tuple[tuple[Any, ...], ...]:
        return tuple(edit for edit in self.edits if edit[0] != UPDATE)

    @property
    def updated_from(self) -> tuple[str, ...]:
        """The ids in its UPDATE, if that is the last thing that was done to it."""
        return self.edits[-1][1:] if self.edits and self.edits[-1][0] == UPDATE else ()

    @property
    def is_final(self) -> bool:
        return getattr(self.settings, "final", False)

    @property
    def twin(self) -> "RunConfig":
        """The same training with the test window held out, and with no edits."""
        return replace(self, settings=self.settings.model_copy(update={"final": False}), edits=())

    def renewed(self) -> "RunConfig":
        """With today's version of its model, which is the only one that can be trained."""
        if self.model_class.absence:
            raise ModelError(self.model_class.absence)
        model = MODELS[self.dataset.kind][self.model]
        if model is self.model_class:
            return self
        return replace(
            self, model_class=model, settings=model.schema.parse(self.dataset.settings | self.changed)
        )

    def after(self, *edits: tuple[Any, ...]) -> "RunConfig":
        return replace(self, edits=self.edits + edits)

    @property
    def key(self) -> str:
        """A run's id is this, then its device. The dashboard can so find a run without loading PyTorch."""
        return f"{self.model}-{self.digest}"

    @property
    def digest(self) -> str:
        content = self.to_json() | {"dataset": [self.dataset.name, self.dataset.fingerprint]}
        if "origin" in content:
            # The same class is the same model, whether it came from a file or from a package.
            content["origin"] = self.model_class.origin["version"]
        return fingerprint(json.dumps(content, sort_keys=True).encode())[:12]

    @property
    def family(self) -> str:
        """What its repeats share. An edit names one seed's clauses, so an edited run has no repeats."""
        return self.key if self.edits else self.with_seed(0).key

    @property
    def contest(self) -> Hashable:
        """What it is judged on. Scores compare only where this is the same."""
        if self.dataset.kind == "photos":
            return self.dataset.fingerprint
        protocol = self.protocol
        catalogue_edits = tuple(edit for edit in self.edits if edit[0] not in (REWEIGHT, "clauses", UPDATE))
        return (
            self.dataset.fingerprint,
            protocol.catalogue,
            catalogue_edits,
            protocol.window,
            protocol.test_customers,
        )

    @property
    def changed(self) -> dict[str, Any]:
        """The settings that differ from the model's defaults on this dataset."""
        usual = self.model_class.schema.parse(self.dataset.settings)
        return {name: value for name, value in self.settings if value != getattr(usual, name)}

    @property
    def differences(self) -> list[str]:
        """What sets it and its repeats apart from the model's default recipe, in words."""
        words = []
        for name, value in self.changed.items():
            if name == "inputs":
                words.append(f"{value} inputs")
            elif name == "final":
                words.append("final (held-out twin’s scores)")
            elif name == "validation":
                words.append("no validation")
            else:
                words.append(f"{name} {value}")
        if self.edits:
            words.append(f"{'edit' if self.user_edits else 'update'} {self.digest[:6]}")
        return words

    @property
    def label(self) -> str:
        return ", ".join([self.model_class.label, *self.differences])
