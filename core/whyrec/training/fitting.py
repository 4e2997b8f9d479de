"""The two fits of a run: one without the validation data, for the curve, and the final one with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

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
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.base import PurchaseModel
from whyrec.runs.config import RunConfig

MIN_GAIN = 1e-3


@dataclass(frozen=True)
class Fitted:
    """A model's `arrays`, and its `context`: the photo split, or the fitted features."""

    arrays: Arrays
    parameters: int
    context: Arrays
    cases: pd.DataFrame
    metrics: dict[str, float]
    validation: dict[str, float] = field(default_factory=dict)
    twin: str = ""

    @classmethod
    def of_purchases(
        cls, model: PurchaseModel, cases: pd.DataFrame, validation: dict[str, float]
    ) -> "Fitted":
        features = model.features
        metrics = purchase_metrics.summarise(cases, len(features.catalogue))
        return cls(model.arrays, int(model.parameters), features.arrays, cases, metrics, validation)


class EarlyStopping:
    """The BRIE paper's rule: stop after `patience` epochs that fail to beat the best by 0.001."""

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self.seen, self.epochs, self.quality = 0, 0, -np.inf

    def should_stop(self, quality: float) -> bool:
        self.seen += 1
        if not self.patience or quality > self.quality + MIN_GAIN:
            self.epochs, self.quality = self.seen, quality
        epochs_without_gain = self.seen - self.epochs
        return self.patience > 0 and epochs_without_gain >= self.patience


def photo_quality(config: RunConfig, fold: Fold, arrays: Arrays) -> float:
    cases = photo_metrics.evaluate_cases(Ranker(config.photo_model(config.settings, arrays), fold))
    return float(photo_metrics.auc(cases).mean())


def fit_photos(config: RunConfig, data: PhotoData, device: str, recorder: TrainingRecorder) -> Fitted:
    model_class, settings = config.photo_model, config.settings
    split = split_photos(data, config.seed)
    trial, final = Fold.of(data, split, VALIDATION), Fold.of(data, split, TEST)
    if not len(trial.rows):
        raise DataError("No photo is in the training split. Mark some rows as 'train'.")

    stopping = EarlyStopping(getattr(settings, "patience", 0))
    if len(trial.held_out) and (settings.validation or stopping.patience):
        recorder.stage("Training, with validation held out", 0, 0.5)
        steps = model_class.fit(trial, settings, config.seed, device)
        _follow(steps, recorder, partial(photo_quality, config, trial), stopping)
    validated = {"mauc": stopping.quality, "epochs": stopping.epochs} if stopping.epochs else {}
    if stopping.patience and stopping.epochs:
        settings = settings.model_copy(update={"epochs": stopping.epochs})

    recorder.stage("Final fit", 0.5, 0.95)
    arrays = last_arrays(model_class.fit(final, settings, config.seed, device), recorder)
    model = model_class(config.settings, arrays)
    recorder.stage("Testing", 0.95, 1)
    with recorder.meter.charging("testing"):
        cases = photo_metrics.evaluate_cases(Ranker(model, final))
    metrics = photo_metrics.summarise(cases)
    return Fitted(arrays, int(model.parameters), {"split": split}, cases, metrics, validated)


def prepare(config: RunConfig, task: PredictionTask) -> Examples:
    model_class = config.purchase_model
    features = Features.fit(task, model_class.input_kind(config.settings), model_class.facts, config.seed)
    with_pairs = features.has_facts or model_class.always_pairs
    return Examples.build(features, task, task.training, config.seed, with_pairs)


def fit_purchases(config: RunConfig, data: PurchaseData, device: str, recorder: TrainingRecorder) -> Fitted:
    model_class, settings = config.purchase_model, config.protocol
    if settings.final:
        raise SettingError(
            "A final model has no test of its own, so it cannot be compared. Leave out 'final'."
        )
    final = PredictionTask.test(data, settings)
    final.check()

    def begin(task: PredictionTask, stage: str, start: float) -> tuple[Features, Iterator[Step]]:
        recorder.stage("Building features", start, start + 0.05)
        with recorder.meter.charging("features"):
            examples = prepare(config, task)
        recorder.stage(stage, start + 0.05, start + 0.47)
        return examples.features, model_class.fit(examples, settings, config.seed, device)

    trial, validated = final.earlier(), {}
    if settings.validation and trial.training:
        window, stopping = trial.sample(trial.catalogue), EarlyStopping(0)
        features, steps = begin(trial, "Training, with validation held out", 0)

        def quality(arrays: Arrays) -> float:
            return validation.quality(model_class(settings, arrays, features), window)

        arrays = _follow(steps, recorder, quality, stopping)
        if stopping.epochs:
            validated = validation.figures(
                model_class(settings, arrays, features), stopping.quality, trial, window
            )

    features, steps = begin(final, "Final fit", 0.47)
    model = model_class(settings, last_arrays(steps, recorder), features)
    recorder.stage("Testing", 0.94, 1)
    # What the whole market says on a day is worked out once, and is no part of serving a customer.
    if features.has_facts:
        with recorder.meter.charging("features"):
            features.inputs(Histories.of(data, np.arange(1), final.start))
    with recorder.meter.charging("testing"):
        cases = purchase_metrics.evaluate_test(model)
    return Fitted.of_purchases(model, cases, validated)


def _follow(
    steps: Iterator[Step],
    recorder: TrainingRecorder,
    quality: Callable[[Arrays], float],
    stopping: EarlyStopping,
) -> Arrays:
    """Score the model at each step that has one, and give the last."""
    arrays: Arrays = {}
    for step in recorder.timed(steps):
        if step.arrays is None:
            continue
        # Building the model is part of training once, at the end. Before that it serves only the curve.
        with recorder.meter.charging("training" if step.done == 1 else "curve"):
            arrays = step.arrays()
        if not np.isnan(value := quality(arrays)):
            recorder.note(quality=value)
            if stopping.should_stop(value):
                break
    return arrays


def last_arrays(steps: Iterator[Step], recorder: TrainingRecorder) -> Arrays:
    *_, last = recorder.timed(steps)
    assert last.arrays is not None
    with recorder.meter.charging("training"):
        return last.arrays()
