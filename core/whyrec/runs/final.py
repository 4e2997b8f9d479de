"""A model for use, which has learned from the newest window too. Nothing is left to test it on."""

from whyrec.metering.recorder import Recorder
from whyrec.purchases.features.protocol import Task
from whyrec.purchases.models.base import PurchaseModel
from whyrec.runs.fitting import Fitted, last_arrays, prepare
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.recipe import Recipe

# The settings of a model whose lists are sent.
FOR_USE = {"final": True, "catalogue": "all"}


def fit_final(recipe: Recipe, twin: PurchaseRun, device: str, recorder: Recorder) -> Fitted:
    model_class, settings = recipe.purchase_model, recipe.protocol
    task = Task.learned(twin.data, settings)
    task.check()
    recorder.stage("Building features", 0, 0.1)
    with recorder.meter.charging("features"):
        examples = prepare(recipe, task)
    recorder.stage("Learning from the newest window too", 0.1, 1)
    arrays = last_arrays(model_class.fit(examples, settings, recipe.seed, device), recorder)
    return with_figures_of(twin, model_class(settings, arrays, examples.features))


def with_figures_of(run: PurchaseRun, model: PurchaseModel) -> Fitted:
    """`run` is the model's twin, or a final run that has that twin's figures."""
    figures = run.cases, run.metrics, dict(run.manifest.validation), run.manifest.twin or run.id
    return Fitted(model.arrays, int(model.parameters), model.features.arrays, *figures)
