"""`whyrec.train`."""

from typing import Any, Literal, overload

from whyrec.arguments import Flag, Name, Progress, Seed, Text, public
from whyrec.metering.recorder import reporting_to
from whyrec.photos.run import PhotoRun
from whyrec.purchases.run import PurchaseRun
from whyrec.training.driver import log_warnings, produce_run
from whyrec.training.registry import run_config

# With a model of whyrec's own, an editor knows which kind of run it gets.
_PhotoModel = Literal["random", "centroid", "elvis", "mf-elvis", "brie", "taste"]
_ClauseModel = Literal["tsetlin-paper", "card", "tsetlin"]
_Classifier = Literal["mlp", "logistic", "svm", "tree", "gbdt"]
_PurchaseModel = Literal["popularity", "buy-again", "als", "ease", _Classifier, _ClauseModel]


@overload
def train(
    dataset: str,
    model: _PhotoModel,
    seed: int = 0,
    device: str = "auto",
    *,
    force: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> PhotoRun: ...
@overload
def train(
    dataset: str,
    model: _PurchaseModel,
    seed: int = 0,
    device: str = "auto",
    *,
    force: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> PurchaseRun: ...
@overload
def train(
    dataset: str,
    model: str,
    seed: int = 0,
    device: str = "auto",
    *,
    force: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> PhotoRun | PurchaseRun: ...
@public
def train(
    dataset: Name,
    model: Name,
    seed: Seed = 0,
    device: Name = "auto",
    *,
    force: Flag = False,
    scheduler: Text | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> PhotoRun | PurchaseRun:
    """Train a model under the meter and store it, or return the stored run of the same request.

    Args:
        dataset: An imported dataset, or a built-in one: "giftshop", "restaurants" or "flowers".
        model: For purchases: "tsetlin", "card", "tsetlin-paper", "gbdt", "tree", "mlp", "logistic", "svm",
            "als", "ease", "buy-again", "popularity", or a name from `register_model`. For photos: "taste",
            "brie", "elvis", "mf-elvis", "centroid" or "random".
        seed: Seeds the model, and the split of a photo dataset.
        device: "auto", "cpu" or "cuda". "auto" takes a GPU for the models that gain from one. A run opens
            without it.
        force: Train again even if the run is stored.
        scheduler: The address of a Dask cluster, over which a Tsetlin model spreads its banks of clauses.
        progress: A function that is told each stage's name and the share done, from 0 to 1.
        **settings: The model's settings, such as `epochs=5`. `validation=False` skips the first fit, which
            draws the curve. Every purchase model has `catalogue`, the number of recent best sellers to rank
            or "all", and `window`, the days that it is tested on. With `final=True` it learns from those
            days too. It then has the figures of its held-out twin, which show none of your edits, and the
            cost of its own fit.

    Returns:
        The trained model, with its test `metrics` and its `cost`. Any `warnings` of it are also logged.

    Examples:
        >>> run = whyrec.train("shop", "card")
        >>> top = run.recommend("c001")
        >>> reasons = run.reasons("c001", top["item"][0])
    """
    config = run_config(dataset, model, seed, **settings)
    return log_warnings(produce_run(config, device, force, reporting_to(progress), scheduler))
