"""Registering a user's own model, and fitting one under the protocol that every model has."""

from typing import Any

from whyrec.arguments import Text, public
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask
from whyrec.metering.recorder import TrainingRecorder
from whyrec.photos.models import MODELS as PHOTO_MODELS
from whyrec.plugins.adapter import PluginModel
from whyrec.plugins.discovery import check_name
from whyrec.purchases.evaluation import metrics, validation
from whyrec.purchases.models import MODELS
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.training.final import with_figures_of
from whyrec.training.fitting import Fitted


@public
def register_model(name: Text, cls: type[Any]) -> None:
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


def fit_plugged(config: RunConfig, data: PurchaseData, recorder: TrainingRecorder) -> Fitted:
    """As `fit_purchases` does. Its `fit` is one step, so the curve is one point."""
    final = PredictionTask.test(data, config.protocol)
    final.check()
    trial, validated = final.earlier(), {}
    if config.protocol.validation and trial.training:
        window = trial.sample(trial.catalogue)
        if len(window.customers):
            model = _learned(config, trial, recorder, "Training, with validation held out", 0)
            recorder.note(quality=(quality := validation.quality(model, window)))
            validated = validation.figures(model, quality, trial, window)
            del model

    model = _learned(config, final, recorder, "Final fit", 0.45)
    recorder.stage("Testing", 0.9, 1)
    with recorder.meter.charging("testing"):
        cases = metrics.evaluate_test(model)
    model.probe(final.start)
    model.pack()
    return Fitted.of_purchases(model, cases, validated)


def fit_plugged_final(
    config: RunConfig, twin: PurchaseRun, device: str, recorder: TrainingRecorder
) -> Fitted:
    task = PredictionTask.learned(twin.data, config.protocol)
    model = _learned(config, task, recorder, "Learning from the newest window too", 0.1)
    model.probe(task.start)
    model.pack()
    return with_figures_of(twin, model)


def _learned(
    config: RunConfig, task: PredictionTask, recorder: TrainingRecorder, stage: str, start: float
) -> PluginModel:
    assert issubclass(config.model_class, PluginModel)
    recorder.stage(stage, start, start + 0.45)
    fit = config.model_class.learner(task, config.seed)
    with recorder.meter.charging("training"):
        return fit()
