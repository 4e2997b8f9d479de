"""The datasets and models that pages show by default, and `prepare`, which trains them for a demo."""

from collections.abc import Sequence

from whyrec.arguments import Name, Progress, as_list, no_progress, public
from whyrec.data.dataset_info import BUILTIN_NAMES, DatasetInfo, Kind
from whyrec.experiments.comparison_groups import FULL_INPUT_GROUP, ComparisonGroup, comparison_group_of
from whyrec.experiments.embedding_cost import measure_embedding, stored_embedding_cost
from whyrec.experiments.races import ModelChoice, list_races, plan_race
from whyrec.metering.recorder import reporting_to
from whyrec.photos.image_encoder import load_dataset_encoder
from whyrec.photos.words.text_encoder import load_dataset_text_encoder
from whyrec.runs.config import RunConfig
from whyrec.store.datasets import dataset_info
from whyrec.training.driver import produce_run
from whyrec.training.registry import MODELS, list_models, run_config
from whyrec.training.weekly import FOR_SENDING, MAILING_MODEL

DATASET: dict[Kind, str] = {"photos": "restaurants", "purchases": "giftshop"}
MODEL: dict[Kind, str] = {"photos": "taste", "purchases": "tsetlin"}
# The models that a report sets side by side, in the order in which they train.
SIDE_BY_SIDE_MODELS: dict[Kind, tuple[str, ...]] = {
    "photos": ("taste", "brie", "elvis", "mf-elvis", "centroid"),
    "purchases": ("tsetlin", "card", "tsetlin-paper", "mlp", "buy-again", "popularity"),
}
# The default race. Its models meet only those that read as much as they do: see comparison_groups.py.
RACE_MODELS: dict[Kind, tuple[ModelChoice, ...]] = {
    "photos": ("taste", ("brie", {"inputs": "full"}), "brie", "elvis", "mf-elvis", "centroid"),
    "purchases": (
        "tsetlin",
        "buy-again",
        "card",
        # Boosted trees score as well without the paper's input, and at a fraction of the cost.
        # As the strongest rival, they rank a small shop's every item, as the readable models do.
        ("gbdt", {"inputs": "facts", "catalogue": 4000}),
        ("gbdt", {"inputs": "full"}),
        ("mlp", {"inputs": "full"}),
        "tsetlin-paper",
        "mlp",
    ),
}


def race_configs(info: DatasetInfo) -> list[RunConfig]:
    return list(plan_race(info.name, RACE_MODELS[info.kind], 1).configs)


def contest_configs(info: DatasetInfo, group: ComparisonGroup) -> list[RunConfig]:
    """Return the default race's models in one comparison group."""
    return [config for config in race_configs(info) if comparison_group_of(config) is group]


def opening_configs(info: DatasetInfo, group: ComparisonGroup) -> list[RunConfig]:
    """Return the models of a contest that a page trains unasked. Today's black boxes take many minutes."""
    configs, is_slow = contest_configs(info, group), info.kind == "purchases" and group is FULL_INPUT_GROUP
    return [config for config in configs if not (is_slow and config.model in ("gbdt", "mlp"))]


def side_by_side_configs(info: DatasetInfo) -> list[RunConfig]:
    return [run_config(info.name, model) for model in SIDE_BY_SIDE_MODELS[info.kind]]


def all_configs(info: DatasetInfo) -> list[RunConfig]:
    """Return a configuration for every model, then for each variant that it or the default race names."""
    models = MODELS[info.kind]
    configs = [run_config(info.name, name) for name in models]
    for name, model in models.items():
        configs += [run_config(info.name, name, **settings) for settings in model.variants()]
    return list({config.key: config for config in configs + race_configs(info)}.values())


def model_labels(kind: Kind, ability: str = "") -> dict[str, str]:
    """Return each model's label by its name. An `ability`, such as "has_clauses", keeps those with it."""
    models = list_models(kind)
    return {name: model.label for name, model in models.items() if not ability or getattr(model, ability)}


@public
def prepare(
    datasets: str | Sequence[str] = BUILTIN_NAMES, device: Name = "auto", progress: Progress | None = None
) -> None:
    """Train and download all that a demo needs, so that the dashboard then runs offline and read-only.

    It trains every model that a page shows, runs a race to replay, and fetches the encoders. Started again,
    it carries on where it stopped.

    Args:
        datasets: A dataset's name, or a list of names. By default, the built-in ones.
        device: Where to train: "auto", "cpu" or "cuda".
        progress: A function that is told each stage's name and the share done.

    Examples:
        >>> whyrec.prepare("giftshop")  # doctest: +SKIP
    """
    infos = [dataset_info(name) for name in as_list("datasets", datasets, Name)]
    progress = progress or no_progress
    for info in infos:
        listener = reporting_to(lambda stage, done: progress(f"{info.name}: {stage}", done))  # noqa: B023
        races = list_races(info) or [plan_race(info.name, RACE_MODELS[info.kind], 1).save()]
        if not any(all(series.results()) for series in races):
            races[0].run(device, listener)
        for config in all_configs(info):
            produce_run(config, device, False, listener)
        if info.kind == "purchases":
            produce_run(run_config(info.name, MAILING_MODEL, **FOR_SENDING), device, False, listener)
    # Last, because only this needs the network.
    for info in infos:
        if info.encoder:
            progress(f"{info.name}: Fetching the encoder", 0)
            load_dataset_encoder(info)
            if info.text_encoder:
                load_dataset_text_encoder(info)
            if stored_embedding_cost(info) is None:
                measure_embedding(info, device)
