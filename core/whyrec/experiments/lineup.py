"""Which models are shown and compared by default, and getting them all ready for a demo."""

from collections.abc import Callable, Sequence

from whyrec.arguments import as_list
from whyrec.data.builtin import NAMES
from whyrec.data.info import DatasetInfo, Kind
from whyrec.data.library import dataset_info
from whyrec.experiments.embedding import embedding_cost, measure_embedding
from whyrec.experiments.races import list_races, plan_race
from whyrec.metering.recorder import reporting_to
from whyrec.photos.encoder import load_encoder
from whyrec.purchases.models.base import InputSettings
from whyrec.runs.recipe import MODELS, Recipe
from whyrec.runs.training import produce

DATASET: dict[Kind, str] = {"photos": "restaurants", "purchases": "giftshop"}
MODEL: dict[Kind, str] = {"photos": "brie", "purchases": "tsetlin"}
# In the order in which they train.
RIVALS: dict[Kind, tuple[str, ...]] = {
    "photos": ("brie", "taste", "elvis", "mf-elvis", "centroid"),
    "purchases": ("tsetlin", "tsetlin-paper", "mlp", "buy-again", "popularity"),
}


def rivals(info: DatasetInfo) -> list[Recipe]:
    return [Recipe.of(info.name, model) for model in RIVALS[info.kind]]


def everyone(info: DatasetInfo) -> list[Recipe]:
    """Every model with its defaults, then each rival with all the inputs that `tsetlin` gets."""
    models = MODELS[info.kind]
    return [Recipe.of(info.name, name) for name in models] + [
        Recipe.of(info.name, name, settings={"inputs": "full"})
        for name, model in models.items()
        if issubclass(model.schema, InputSettings)
    ]


def prepare(
    datasets: str | Sequence[str] = NAMES,
    device: str = "auto",
    progress: Callable[[str, float], None] = lambda stage, done: None,
) -> None:
    """Train every model that a page shows, run a race to replay, and fetch the encoder. It resumes."""
    infos = [dataset_info(name) for name in as_list(datasets)]
    for info in infos:
        listener = reporting_to(lambda stage, done: progress(f"{info.name}: {stage}", done))  # noqa: B023
        races = list_races(info) or [plan_race(info.name, RIVALS[info.kind], 1).save()]
        if not any(all(series.results()) for series in races):
            races[0].run(device, listener)
        for recipe in everyone(info):
            produce(recipe, device, False, listener)
    # Last, because only this needs the network.
    for info in infos:
        if info.encoder:
            progress(f"{info.name}: Fetching the encoder", 0)
            load_encoder(info.encoder)
            if embedding_cost(info) is None:
                measure_embedding(info, device)
