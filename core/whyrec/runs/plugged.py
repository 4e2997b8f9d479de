"""Registering a user's own model, and fitting one under the protocol that every model has."""

from typing import Any

from whyrec.arguments import ANYTHING, TEXT, public
from whyrec.data.purchase_data import PurchaseData
from whyrec.metering.recorder import Recorder
from whyrec.photos.models import MODELS as PHOTO_MODELS
from whyrec.purchases.evaluation import metrics, validation
from whyrec.purchases.features.protocol import Task
from whyrec.purchases.models import MODELS
from whyrec.purchases.models.plugged.adapter import PluggedModel
from whyrec.purchases.models.plugged.plugins import check_name
from whyrec.runs.final import with_figures_of
from whyrec.runs.fitting import Fitted
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.recipe import Recipe


@public(name=TEXT, cls=ANYTHING)
def register_model(name: str, cls: type[Any]) -> None:
    """Make a recommender of your own a model like any other, for the life of this process.

    Parameters
    ----------
    name : str
        What `train`, `race` and the pages call it. Registering a name again replaces its class.
    cls : class
        It has `fit(purchases, items)` and `score(purchases, customers)`, and to be stored, `save(folder)` and
        a class method `load(folder)`. The arguments of its constructor are its settings.
        docs/own-model.md has the whole interface.

    Examples
    --------
    >>> whyrec.register_model("my-als", MyModel)
    >>> whyrec.train("giftshop", "my-als").influences("16401", "22383")
    """
    check_name(name, PHOTO_MODELS)
    MODELS.register(name, cls)


def fit_plugged(recipe: Recipe, data: PurchaseData, recorder: Recorder) -> Fitted:
    """As `fit_purchases` does. Its `fit` is one step, so the curve is one point."""
    final = Task.test(data, recipe.protocol)
    final.check()
    trial, validated = final.earlier(), {}
    if recipe.protocol.validation and trial.training:
        window = trial.sample(trial.catalogue)
        if len(window.customers):
            model = _learned(recipe, trial, recorder, "Training, with validation held out", 0)
            recorder.note(quality=(quality := validation.quality(model, window)))
            validated = validation.figures(model, quality, trial, window)
            del model

    model = _learned(recipe, final, recorder, "Final fit", 0.45)
    recorder.stage("Testing", 0.9, 1)
    with recorder.meter.charging("testing"):
        cases = metrics.judge_test(model)
    model.probe(final.start)
    model.pack()
    return Fitted.of_purchases(model, cases, validated)


def fit_plugged_final(recipe: Recipe, twin: PurchaseRun, device: str, recorder: Recorder) -> Fitted:
    task = Task.learned(twin.data, recipe.protocol)
    model = _learned(recipe, task, recorder, "Learning from the newest window too", 0.1)
    model.probe(task.start)
    model.pack()
    return with_figures_of(twin, model)


def _learned(recipe: Recipe, task: Task, recorder: Recorder, stage: str, start: float) -> PluggedModel:
    assert issubclass(recipe.model_class, PluggedModel)
    recorder.stage(stage, start, start + 0.45)
    fit = recipe.model_class.learner(task, recipe.seed)
    with recorder.meter.charging("training"):
        return fit()
