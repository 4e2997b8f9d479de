"""Every model by name, and the run configurations that are made from those names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from whyrec.arguments import Name, Seed, public
from whyrec.data.time_windows import ProtocolSettings
from whyrec.errors import ModelError, NewerError, SettingError, WhyrecError, unknown
from whyrec.model import Model
from whyrec.photos.models import MODELS as PHOTO_MODELS
from whyrec.plugins.discovery import PURCHASE_MODELS
from whyrec.plugins.missing_plugin import class_for_origin
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.runs.config import RunConfig
from whyrec.runs.manifest import Manifest, StoredConfig
from whyrec.store.datasets import dataset_info

MODELS: dict[str, Mapping[str, type[Model]]] = {"photos": PHOTO_MODELS, "purchases": PURCHASE_MODELS}


@dataclass(frozen=True)
class ModelInfo:
    """What `list_models` says of a model.

    Attributes:
        label: Its name for people.
        summary: What it does, in a sentence.
        has_clauses: Whether its score is a sum of rules that can be read and edited.
        is_plugin: Whether it is the user's own.
    """

    label: str
    summary: str
    has_clauses: bool
    is_plugin: bool


@public
def list_models(kind: Name) -> dict[str, ModelInfo]:
    """List the models that can be trained, with those of plugins.

    Args:
        kind: "photos" or "purchases".

    Returns:
        Each model's `ModelInfo`, by its name.
    """
    if kind not in MODELS:
        raise unknown("kind of dataset", kind, tuple(MODELS))
    infos = {}
    for name, model in MODELS[kind].items():
        is_plugin = bool(model.origin) and name not in PURCHASE_MODELS.built_in
        infos[name] = ModelInfo(model.label, model.summary, issubclass(model, ClauseModel), is_plugin)
    return infos


@public
def run_config(dataset: Name, model: Name, seed: Seed = 0, **settings: Any) -> RunConfig:
    """Check a request to train, and fill in its defaults, without training anything.

    Args:
        dataset: As for `train`.
        model: As for `train`.
        seed: As for `train`.
        **settings: As for `train`.

    Returns:
        The configuration, whose `settings` hold every value.
    """
    return make_config(dataset, model, seed, settings)


def make_config(dataset: str, model: str, seed: int, settings: Mapping[str, Any] | None) -> RunConfig:
    """Do what `run_config` does, for a dict of settings whose keys may be anything."""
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
    return RunConfig(info, models[model], parsed, int(seed))


def restore_config(stored: Manifest | Mapping[str, Any], holder: str) -> RunConfig:
    """Rebuild a stored configuration. `holder` names what stored it, for the error if it is too new."""
    if isinstance(stored, Manifest):
        config = stored.config.changed(version=stored.version)
    else:
        config = StoredConfig(**stored)
    model = MODELS[config.dataset.kind].get(config.model)
    if config.origin:
        model = class_for_origin(config.model, config.origin, config.settings)
    if model is None:
        raise NewerError.about(holder, f"model {config.model!r}")
    if (model := model.at_version(config.version, config.settings)) is None:
        raise NewerError.about(holder, f"version {config.version} of {config.model!r}")
    try:
        settings = model.schema.parse(config.settings)
    except WhyrecError as error:
        raise NewerError.about(holder, f"other settings for {config.model!r}") from error
    if isinstance(settings, ProtocolSettings):
        settings = settings.counting(catalogue_only=not config.all_purchases)
    return RunConfig(config.dataset, model, settings, config.seed, config.edits)


def with_current_model(config: RunConfig) -> RunConfig:
    """Return the configuration for today's version of its model and its test, as a new run has."""
    if config.model_class.absence:
        raise ModelError(config.model_class.absence)
    model = MODELS[config.dataset.kind][config.model]
    if model is config.model_class:
        return config.counting_all_purchases()
    settings = model.schema.parse(config.dataset.settings | config.changed)
    return replace(config, model_class=model, settings=settings)


def require_current_model(config: RunConfig, action: str) -> None:
    """Raise if a run's model is absent, or is an earlier version for which the training code is gone."""
    if config.model_class.absence:
        raise ModelError(config.model_class.absence)
    current = MODELS[config.dataset.kind][config.model]
    if config.model_class.version not in (current.version, *getattr(current, "updatable", ())):
        raise SettingError(
            f"This run is of version {config.model_class.version} of {config.model!r}, which cannot "
            f"{action}. Train {config.model!r} again, and use the new run."
        )
