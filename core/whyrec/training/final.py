"""A model for use, which has learned from the newest window too. Nothing is left to test it on."""

from whyrec.data.time_windows import PredictionTask
from whyrec.metering.recorder import TrainingRecorder
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.training.fitting import Fitted, last_arrays, prepare

# The settings of a model whose lists are sent.
FOR_USE = {"final": True, "catalogue": "all"}


def fit_final(config: RunConfig, twin: PurchaseRun, device: str, recorder: TrainingRecorder) -> Fitted:
    model_class, settings = config.purchase_model, config.protocol
    task = PredictionTask.learned(twin.data, settings)
    task.check()
    recorder.stage("Building features", 0, 0.1)
    with recorder.meter.charging("features"):
        examples = prepare(config, task)
    recorder.stage("Learning from the newest window too", 0.1, 1)
    arrays = last_arrays(model_class.fit(examples, settings, config.seed, device), recorder)
    return with_figures_of(twin, model_class(settings, arrays, examples.features))


def with_figures_of(run: PurchaseRun, model: PurchaseModel) -> Fitted:
    """`run` is the model's twin, or a final run that has that twin's figures."""
    figures = run.cases, run.metrics, dict(run.manifest.validation), run.manifest.twin or run.id
    return Fitted(model.arrays, int(model.parameters), model.features.arrays, *figures)
