"""The two fits of a run: one without the validation data, for the curve, and the final one with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.photo_data import PhotoData
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.metering.recorder import Recorder
from whyrec.model import Arrays, Model, Step
from whyrec.photos import metrics as photo_metrics
from whyrec.photos.ranker import Ranker
from whyrec.photos.split import TEST, VALIDATION, Fold, split_photos
from whyrec.purchases.evaluation import metrics as purchase_metrics
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.protocol import Task
from whyrec.purchases.models.recommender import Recommender
from whyrec.runs.recipe import Recipe

MIN_GAIN = 1e-3


@dataclass(frozen=True)
class Fitted:
    """`context` is what scoring needs beside the model: the photo split, or the fitted features."""

    model: Model
    context: Arrays
    cases: pd.DataFrame
    metrics: dict[str, float]
    validation: dict[str, float] = field(default_factory=dict)


class EarlyStopping:
    """The BRIE paper's rule: stop after `patience` epochs that fail to beat the best by 0.001."""

    def __init__(self, patience: int) -> None:
        self.patience = patience
        self.seen, self.epochs, self.quality = 0, 0, -np.inf

    def should_stop(self, quality: float) -> bool:
        self.seen += 1
        if not self.patience or quality > self.quality + MIN_GAIN:
            self.epochs, self.quality = self.seen, quality
        return 0 < self.patience <= self.seen - self.epochs


def photo_quality(recipe: Recipe, fold: Fold, arrays: Arrays) -> float:
    cases = photo_metrics.judge(Ranker(recipe.model_class(recipe.settings, arrays), fold))
    return float(photo_metrics.auc(cases).mean())


def fit_photos(recipe: Recipe, data: PhotoData, device: str, recorder: Recorder) -> Fitted:
    split, settings, validation = split_photos(data, recipe.seed), recipe.settings, {}
    trial, final = Fold.of(data, split, VALIDATION), Fold.of(data, split, TEST)
    if not len(trial.rows):
        raise DataError("No photo is in the training split. Mark some rows as 'train'.")
    if len(trial.held_out) and (settings.validation or getattr(settings, "patience", 0)):
        recorder.stage("Training, with validation held out", 0, 0.5)
        stopping = EarlyStopping(getattr(settings, "patience", 0))
        steps = recipe.model_class.fit(trial, settings, recipe.seed, device)
        _follow(steps, recorder, lambda arrays: photo_quality(recipe, trial, arrays), stopping)
        if stopping.epochs:
            validation = {"mauc": stopping.quality, "epochs": stopping.epochs}
            settings = (
                settings.model_copy(update={"epochs": stopping.epochs}) if stopping.patience else settings
            )
    recorder.stage("Final fit", 0.5, 0.95)
    model = recipe.model_class(
        recipe.settings, _finish(recipe.model_class.fit(final, settings, recipe.seed, device), recorder)
    )
    recorder.stage("Testing", 0.95, 1)
    with recorder.meter.charging("testing"):
        cases = photo_metrics.judge(Ranker(model, final))
    return Fitted(model, {"split": split}, cases, photo_metrics.summarise(cases), validation)


def prepare(recipe: Recipe, task: Task) -> Examples:
    model = recipe.model_class
    features = Features.fit(task, model.input_kind(recipe.settings), recipe.seed)
    return Examples.build(features, task.training, recipe.seed, features.has_facts or model.always_pairs)


def fit_purchases(recipe: Recipe, data: PurchaseData, device: str, recorder: Recorder) -> Fitted:
    model, settings, validation = recipe.model_class, recipe.settings, {}
    final = Task.test(data, settings)
    final.check()

    def begin(task: Task, stage: str, start: float) -> tuple[Features, Iterator[Step]]:
        recorder.stage("Building features", start, start + 0.05)
        with recorder.meter.charging("features"):
            examples = prepare(recipe, task)
        recorder.stage(stage, start + 0.05, start + 0.47)
        return examples.features, model.fit(examples, settings, recipe.seed, device)

    trial = final.earlier()
    if settings.validation and trial.training:
        window = trial.sample(trial.catalogue)
        features, steps = begin(trial, "Training, with validation held out", 0)
        stopping = EarlyStopping(0)

        def quality(arrays: Arrays) -> float:
            return float(
                Recommender(model(settings, arrays, features), features).judge(window)["map@12"].mean()
            )

        _follow(steps, recorder, quality, stopping)
        validation = {"map@12": stopping.quality} if stopping.epochs else {}
    features, steps = begin(final, "Final fit", 0.47)
    fitted = model(settings, _finish(steps, recorder), features)
    recorder.stage("Testing", 0.94, 1)
    # What the whole market says on a day is worked out once, and is no part of serving a customer.
    if features.has_facts:
        with recorder.meter.charging("features"):
            features.market(final.start)
    with recorder.meter.charging("testing"):
        return judge_purchases(fitted, final, validation)


def judge_purchases(model: Any, task: Task, validation: dict[str, float]) -> Fitted:
    features = model.features
    cases = Recommender(model, features).judge(task.held_out(features.catalogue))
    return Fitted(
        model, features.arrays, cases, purchase_metrics.summarise(cases, len(features.catalogue)), validation
    )


def _follow(
    steps: Iterator[Step], recorder: Recorder, quality: Callable[[Arrays], float], stopping: EarlyStopping
) -> None:
    for step in recorder.timed(steps):
        if step.arrays is None:
            continue
        # Building the model is part of training once, at the end. Before that it serves only the curve.
        with recorder.meter.charging("training" if step.done == 1 else "curve"):
            arrays = step.arrays()
        if not np.isnan(value := quality(arrays)):
            recorder.note(quality=value)
            if stopping.should_stop(value):
                return


def _finish(steps: Iterator[Step], recorder: Recorder) -> Arrays:
    *_, last = recorder.timed(steps)
    assert last.arrays is not None
    with recorder.meter.charging("training"):
        return last.arrays()
