"""Bringing a run up to date with its dataset."""

import logging
from dataclasses import replace

import numpy as np

from whyrec.arguments import ID, Progress, public
from whyrec.data.library import dataset_info, open_purchases
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError
from whyrec.metering.recorder import Listener, Recorder, reporting_to
from whyrec.purchases.evaluation import validation
from whyrec.purchases.evaluation.metrics import judge_test
from whyrec.purchases.explain.clauses import ItemClauses
from whyrec.purchases.features.protocol import Task
from whyrec.purchases.lists.changes import Changes, of_customer, of_items, of_rules
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.plain.plain_model import PlainModel
from whyrec.purchases.models.plain.refitting import Refit
from whyrec.purchases.what_if import clause_edits
from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.purchases.workings import Workings
from whyrec.runs.derived import RUN
from whyrec.runs.final import with_figures_of
from whyrec.runs.fitting import Fitted
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.recipe import ADD_ITEM, REMOVE_ITEM, REWEIGHT, UPDATE, Recipe
from whyrec.runs.store import open_purchase_run, run_ids, stored_run_id
from whyrec.runs.training import metered, produce


@public(run=RUN)
def update(run: PurchaseRun, *, progress: Progress | None = None) -> PurchaseRun:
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
    return run.recipe.updated_from[1] if run.recipe.updated_from else run.id


def next_recipe(run: PurchaseRun) -> Recipe:
    """That of the run's update. It is the run's own if the dataset has not changed."""
    recipe, info = run.recipe, dataset_info(run.dataset)
    if info.fingerprint == recipe.dataset.fingerprint:
        return recipe
    if info.kind != "purchases":
        raise SettingError(f"{info.name!r} now holds photos. Train a new run.")
    if recipe.purchase_model.is_plain:
        return replace(recipe, dataset=info, edits=(*recipe.user_edits, (UPDATE, run.id, origin(run))))
    if recipe.edits:
        raise SettingError(
            f"An update trains this version of {run.model!r} afresh, which would lose your edits. Update the "
            "unedited run, or edit a run of 'card' or 'tsetlin'."
        )
    return replace(recipe, dataset=info).renewed()


def updated(run: PurchaseRun, listener: Listener) -> PurchaseRun:
    if (recipe := next_recipe(run)) is run.recipe:
        return run
    if not recipe.edits:
        return open_purchase_run(produce(recipe, "auto", False, listener).id)
    if stored := stored_run_id(recipe):
        return open_purchase_run(stored)
    twin = None
    if recipe.is_final and run.manifest.twin in run_ids():
        twin = updated(run.twin, listener)
    elif recipe.is_final:
        twin = open_purchase_run(produce(recipe.twin, "auto", False, listener).id)
    earlier, data = run.workings.model, open_purchases(recipe.dataset)
    assert isinstance(earlier, PlainModel)

    def fit(recorder: Recorder) -> Fitted:
        task = Task.learned(data, recipe.protocol)
        task.check()
        recorder.stage("Refitting the points", 0, 0.8)
        with recorder.meter.charging("training"):
            refit = Refit(earlier, task, _catalogue(recipe, data, task), recipe.seed)
            model = _edited_again(refit.model, recipe)
        if twin:
            return with_figures_of(twin, model)
        recorder.stage("Testing", 0.8, 1)
        with recorder.meter.charging("testing"):
            cases = judge_test(model)
        with recorder.meter.charging("curve"):
            wider = refit.with_more_rules()
            outlook = validation.against_fresh(refit.model, wider, task) if wider else {}
        return Fitted.of_purchases(model, cases, outlook)

    return open_purchase_run(metered(recipe, "cpu", False, listener, fit))


def _catalogue(recipe: Recipe, data: PurchaseData, task: Task) -> np.ndarray:
    """Today's best sellers, with the items that the user added or edited, and without those removed."""
    items = dict.fromkeys(data.items.index[task.catalogue])
    for kind, *fields in recipe.user_edits:
        if kind == REMOVE_ITEM:
            items.pop(fields[0], None)
        elif item := fields[0] if kind == ADD_ITEM else ClauseEdit(*fields).item:
            items[item] = None
    places = data.items.index.get_indexer(list(items))
    return places[places >= 0]


def _edited_again(model: PurchaseModel, recipe: Recipe) -> PurchaseModel:
    """An item's own clause that was muted is gone already, and so are those of a removed item."""
    workings = Workings(model, recipe.seed)

    def applies(edit: ClauseEdit) -> bool:
        if not edit.item or edit.item not in workings.catalogue:
            return not edit.item
        clauses = ItemClauses(model.clause_model, workings.place(edit.item)).clauses
        return any(clause.name == edit.clause for clause in clauses)

    edits = list(filter(applies, (ClauseEdit(*fields) for kind, *fields in recipe.edits if kind == REWEIGHT)))
    return clause_edits.apply(model.clause_model, edits, workings.place) if edits else model


@public(run=RUN, new=RUN, customer=ID)
def changes(run: PurchaseRun, new: PurchaseRun, customer: str | None = None) -> Changes:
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
    before, after = run.workings.model, new.workings.model
    theirs = None if customer is None else of_customer(before, after, str(customer))
    return Changes(of_rules(before, after), of_items(before, after), theirs)
