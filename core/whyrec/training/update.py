"""Bringing a run up to date with its dataset."""

import logging
from dataclasses import replace

import numpy as np

from whyrec.arguments import Id, Progress, public
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask
from whyrec.errors import SettingError
from whyrec.metering.recorder import Listener, TrainingRecorder, reporting_to
from whyrec.purchases.campaigns.run_changes import Changes, of_customer, of_items, of_rules
from whyrec.purchases.evaluation import validation
from whyrec.purchases.evaluation.metrics import evaluate_test
from whyrec.purchases.explain.clauses import ItemClauses
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.refit import Refit
from whyrec.purchases.recommender import Recommender
from whyrec.purchases.run import PurchaseRun
from whyrec.purchases.what_if import clause_edits
from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.runs.config import ADD_ITEM, REMOVE_ITEM, REWEIGHT, UPDATE, RunConfig
from whyrec.store.datasets import dataset_info, open_purchases
from whyrec.training.driver import metered, produce
from whyrec.training.edit_run import AnyPurchaseRun
from whyrec.training.final import with_figures_of
from whyrec.training.fitting import Fitted
from whyrec.training.stored_runs import open_purchase_run, run_ids, stored_run_id


@public
def update(run: AnyPurchaseRun, *, progress: Progress | None = None) -> PurchaseRun:
    """Refit a run on its dataset as that now stands, and store the result.

    A `card` or `tsetlin` run keeps its rules, their ids and your edits, and only their points change. Any
    other model is trained again with the same settings.

    Parameters
    ----------
    run : PurchaseRun
        It stays as it is. If its dataset has not changed, it is the answer.
    progress : callable, optional
        It is told each stage's name and the share done.

    Returns
    -------
    PurchaseRun
        Its `warnings` say so if a fresh training would be clearly better.

    Examples
    --------
    >>> whyrec.append_purchases("shop", "week.csv")
    >>> new = whyrec.update(run)
    """
    new = updated(run, reporting_to(progress))
    for warning in new.warnings:
        logging.getLogger("whyrec").warning(warning)
    return new


def origin(run: PurchaseRun) -> str:
    """The run that its line of updates began with."""
    return run.config.updated_from[1] if run.config.updated_from else run.id


def next_config(run: PurchaseRun) -> RunConfig:
    """That of the run's update. It is the run's own if the dataset has not changed."""
    config, info = run.config, dataset_info(run.dataset)
    if info.fingerprint == config.dataset.fingerprint:
        return config
    if info.kind != "purchases":
        raise SettingError(f"{info.name!r} now holds photos. Train a new run.")
    if config.purchase_model.is_plain:
        return replace(config, dataset=info, edits=(*config.user_edits, (UPDATE, run.id, origin(run))))
    if config.edits:
        raise SettingError(
            f"An update trains this version of {run.model!r} afresh, which would lose your edits. Update the "
            "unedited run, or edit a run of 'card' or 'tsetlin'."
        )
    return replace(config, dataset=info).renewed()


def updated(run: PurchaseRun, listener: Listener) -> PurchaseRun:
    if (config := next_config(run)) is run.config:
        return run
    if not config.edits:
        return open_purchase_run(produce(config, "auto", False, listener).id)
    if stored := stored_run_id(config):
        return open_purchase_run(stored)
    twin = None
    if config.is_final and run.manifest.twin in run_ids():
        twin = updated(run.twin, listener)
    elif config.is_final:
        twin = open_purchase_run(produce(config.twin, "auto", False, listener).id)
    earlier, data = run.recommender.model, open_purchases(config.dataset)
    assert isinstance(earlier, PointsModel)

    def fit(recorder: TrainingRecorder) -> Fitted:
        task = PredictionTask.learned(data, config.protocol)
        task.check()
        recorder.stage("Refitting the points", 0, 0.8)
        with recorder.meter.charging("training"):
            refit = Refit(earlier, task, _catalogue(config, data, task), config.seed)
            model = _edited_again(refit.model, config)
        if twin:
            return with_figures_of(twin, model)
        recorder.stage("Testing", 0.8, 1)
        with recorder.meter.charging("testing"):
            cases = evaluate_test(model)
        with recorder.meter.charging("curve"):
            wider = refit.with_more_rules()
            outlook = validation.against_fresh(refit.model, wider, task) if wider else {}
        return Fitted.of_purchases(model, cases, outlook)

    return open_purchase_run(metered(config, "cpu", False, listener, fit))


def _catalogue(config: RunConfig, data: PurchaseData, task: PredictionTask) -> np.ndarray:
    """Today's best sellers, with the items that the user added or edited, and without those removed."""
    items = dict.fromkeys(data.items.index[task.catalogue])
    for kind, *fields in config.user_edits:
        if kind == REMOVE_ITEM:
            items.pop(fields[0], None)
        elif item := fields[0] if kind == ADD_ITEM else ClauseEdit(*fields).item:
            items[item] = None
    places = data.items.index.get_indexer(list(items))
    return places[places >= 0]


def _edited_again(model: PurchaseModel, config: RunConfig) -> PurchaseModel:
    """An item's own clause that was muted is gone already, and so are those of a removed item."""
    recommender = Recommender(model, config.seed)

    def applies(edit: ClauseEdit) -> bool:
        if not edit.item or edit.item not in recommender.catalogue:
            return not edit.item
        clauses = ItemClauses(model.clause_model, recommender.place(edit.item)).clauses
        return any(clause.name == edit.clause for clause in clauses)

    edits = list(filter(applies, (ClauseEdit(*fields) for kind, *fields in config.edits if kind == REWEIGHT)))
    return clause_edits.apply(model.clause_model, edits, recommender.place) if edits else model


@public
def changes(run: AnyPurchaseRun, new: AnyPurchaseRun, customer: Id | None = None) -> Changes:
    """Say which rules moved between two runs, and which items rose and fell.

    Parameters
    ----------
    run, new : PurchaseRun
        An earlier run and a later one, each on the data that it was made on.
    customer : str, optional
        Also split the change in their list into their own purchases, the shop's sales and the model.

    Returns
    -------
    Changes
        Its `rules`, `items` and `customer` are tables.

    Examples
    --------
    >>> whyrec.changes(run, whyrec.update(run)).items.head()
    """
    before, after = run.recommender.model, new.recommender.model
    theirs = None if customer is None else of_customer(before, after, str(customer))
    return Changes(of_rules(before, after), of_items(before, after), theirs)
