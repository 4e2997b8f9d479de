"""The fits of one run: the first without the validation data, for the curve, and the final one with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from whyrec.data.photo_data import PhotoData
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask
from whyrec.errors import DataError, SettingError
from whyrec.metering.recorder import TrainingRecorder
from whyrec.model import Arrays, Step
from whyrec.photos import metrics as photo_metrics
from whyrec.photos.ranker import Ranker
from whyrec.photos.split import TEST, VALIDATION, Fold, split_photos
from whyrec.purchases.evaluation import metrics as purchase_metrics
from whyrec.purchases.evaluation import validation
from whyrec.purchases.evaluation.baselines import figures_beside_baselines
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.runs.saving import Fitted

MIN_GAIN = 1e-3


@dataclass(frozen=True)
class Revision:
    """How to make a purchase model from a stored run's, in place of training it afresh.

    `build` makes the model, and `validate` then gives its validation figures. Where nothing is trained, the
    new run keeps the cost of the run `cost_of`. A final run has the figures of the run `figures_of`.
    """

    build: Callable[[], PurchaseModel]
    stage: str
    figures_of: PurchaseRun | None
    validate: Callable[[], dict[str, float]] = dict
    cost_of: PurchaseRun | None = None


class EarlyStopping:
    """The BRIE paper's rule: stop after `patience` epochs that fail to beat the best by 0.001."""

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self.seen, self.epochs, self.quality = 0, 0, -np.inf

    def should_stop(self, quality: float) -> bool:
        """Note one more epoch's validation score, and return whether training should end."""
        self.seen += 1
        if not self.patience or quality > self.quality + MIN_GAIN:
            self.epochs, self.quality = self.seen, quality
        epochs_without_gain = self.seen - self.epochs
        return self.patience > 0 and epochs_without_gain >= self.patience


def _run_steps(
    steps: Iterator[Step],
    recorder: TrainingRecorder,
    quality: Callable[[Any], float] | None = None,
    stopping: EarlyStopping | None = None,
) -> Any:
    """Run a fit under the meter, and return what its last step builds.

    With `quality`, each step that builds something is scored for the curve, and may end the fit early.
    """
    built = None
    for step in recorder.timed(steps):
        if step.build is None or not (quality or step.done == 1):
            continue
        # Building the model is part of training once, at the end. Before that it serves only the curve.
        with recorder.meter.charging("training" if step.done == 1 else "curve"):
            built = step.build()
        if quality and stopping and not np.isnan(value := quality(built)):
            recorder.note(quality=value)
            if stopping.should_stop(value):
                break
    return built


def photo_quality(config: RunConfig, fold: Fold, arrays: Arrays) -> float:
    """Return the MAUC of a photo model's arrays on a fold's held-out photos."""
    cases = photo_metrics.evaluate_cases(Ranker(config.model_class(config.settings, arrays), fold))
    return float(photo_metrics.auc(cases).mean())


def fit_photos(config: RunConfig, data: PhotoData, device: str, recorder: TrainingRecorder) -> Fitted:
    """Validate, fit and test a photo model. Early stopping sets the final fit's epochs."""
    model_class, settings = config.model_class, config.settings
    split = split_photos(data, config.seed)
    trial, final = Fold.from_split(data, split, VALIDATION), Fold.from_split(data, split, TEST)
    if not len(trial.rows):
        raise DataError("No photo is in the training split. Mark some rows as 'train'.")
    stopping = EarlyStopping(getattr(settings, "patience", 0))
    if len(trial.held_out) and (settings.validation or stopping.patience):
        recorder.stage("Training, with validation held out", 0, 0.5)
        steps = model_class.fit(trial, settings, config.seed, device)
        _run_steps(steps, recorder, lambda arrays: photo_quality(config, trial, arrays), stopping)
    validated = {"mauc": stopping.quality, "epochs": stopping.epochs} if stopping.epochs else {}
    if stopping.patience and stopping.epochs:
        settings = settings.model_copy(update={"epochs": stopping.epochs})

    recorder.stage("Final fit", 0.5, 0.95)
    arrays = _run_steps(model_class.fit(final, settings, config.seed, device), recorder)
    model = model_class(config.settings, arrays)
    recorder.stage("Testing", 0.95, 1)
    with recorder.meter.charging("testing"):
        cases = photo_metrics.evaluate_cases(Ranker(model, final))
    metrics = photo_metrics.summarise(cases)
    return Fitted(arrays, int(model.parameters), {"split": split}, cases, metrics, validated)


def fit_purchases(
    config: RunConfig,
    data: PurchaseData,
    device: str,
    recorder: TrainingRecorder,
    twin: PurchaseRun | None = None,
    revision: Revision | None = None,
) -> Fitted:
    """Train or revise a purchase model, and test it.

    A final model has learned from the test window, so it takes the figures of its held-out `twin`.
    """
    if config.is_final and twin is None:
        raise SettingError(
            "A final model has no test of its own, so it cannot be compared. Leave out 'final'."
        )
    task = PredictionTask.learned(data, config.protocol)
    task.check()

    def start_fit(task: PredictionTask, stage: str, start: float, stop: float) -> Iterator[Step]:
        recorder.stage("Building features", start, start + 0.05)
        with recorder.meter.charging("features"):
            steps = config.model_class.start_training(task, config.seed, device)
        recorder.stage(stage, start + 0.05, stop)
        return steps

    validated: dict[str, float] = {}
    if revision:
        recorder.stage(revision.stage, 0, 0.8)
        model = _run_steps(iter([Step(1.0, revision.build)]), recorder)
    elif twin:
        model = _run_steps(start_fit(task, "Learning from the newest window too", 0, 1), recorder)
    else:
        if config.protocol.validation and (trial := task.earlier()).training:
            steps = start_fit(trial, "Training, with validation held out", 0, 0.47)
            validated = _validate(steps, trial, recorder)
        model = _run_steps(start_fit(task, "Final fit", 0.47, 0.94), recorder)

    if twin:
        cases, metrics, validated = twin.cases, twin.metrics, dict(twin.manifest.validation)
        figures = twin.manifest.figures
    else:
        recorder.stage("Testing", 0.94, 1)
        # What the whole shop's sales say on a day is worked out once, and is no part of serving a customer.
        if model.features.has_facts:
            with recorder.meter.charging("features"):
                model.features.inputs(Histories.before(data, np.arange(1), task.start))
        with recorder.meter.charging("testing"):
            cases = purchase_metrics.evaluate_test(model)
        metrics = purchase_metrics.summarise(cases, len(model.features.catalogue))
        with recorder.meter.charging("curve"):
            figures = figures_beside_baselines(cases, task)
            if revision:
                validated = revision.validate()
    model.prepare_to_store()
    twin_id = (twin.manifest.twin or twin.id) if twin else ""
    parameters, context = int(model.parameters), model.features.arrays
    return Fitted(model.arrays, parameters, context, cases, metrics, validated, twin_id, figures)


def _validate(steps: Iterator[Step], trial: PredictionTask, recorder: TrainingRecorder) -> dict[str, float]:
    """Run the fit that holds the validation window out, and return its figures beside the obvious models'."""
    window, scores = trial.sample(trial.catalogue), EarlyStopping(0)
    model = _run_steps(steps, recorder, lambda model: validation.quality(model, window), scores)
    return validation.validation_scores(model, scores.quality, trial, window) if scores.epochs else {}
