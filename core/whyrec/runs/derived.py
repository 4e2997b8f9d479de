"""New runs made by editing a Tsetlin run. The original stays as it is."""

from collections.abc import Iterable
from dataclasses import astuple, replace
from typing import Any

from whyrec.arguments import as_list
from whyrec.errors import SettingError
from whyrec.metering.recorder import Recorder
from whyrec.purchases.features.protocol import Task
from whyrec.purchases.models.rules.clause_model import ClauseModel
from whyrec.purchases.what_if import catalogue_edits
from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.runs.fitting import Fitted, judge_purchases
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.recipe import Recipe
from whyrec.runs.store import Outcome, open_run, save_run, stored_run_id
from whyrec.runs.training import metered


def add_item(run: PurchaseRun, item: str) -> PurchaseRun:
    """A run that also ranks `item`. No other clause changes, and its cost is that of the addition alone."""
    model, number = run.clause_model, run.data.item(item)
    if str(item) in run.catalogue:
        raise SettingError(f"Item {item!r} is in this run's catalogue already.")

    def fit(recorder: Recorder) -> Fitted:
        task = Task.test(run.data, run.recipe.settings)
        with recorder.meter.charging("training"):
            larger = catalogue_edits.with_item(model, task, number, run.seed)
        with recorder.meter.charging("testing"):
            return judge_purchases(larger, task, {})

    return metered(_after(run, "add", str(item)), run.device, False, lambda event: None, fit)


def remove_item(run: PurchaseRun, item: str) -> PurchaseRun:
    """A run that no longer ranks `item`. No other clause changes."""
    model, place = run.clause_model, run.place(item)
    if len(run.catalogue) == 1:
        raise SettingError("A catalogue needs at least one item. Add another first.")
    return _store(run, _after(run, "remove", str(item)), catalogue_edits.without_item(model, place))


def edit_clauses(run: PurchaseRun, edits: ClauseEdit | Iterable[ClauseEdit]) -> PurchaseRun:
    """A run with some clauses muted or reweighted."""
    edits = as_list(edits, ClauseEdit)
    model = run.preview(edits).clause_model
    fields = [field for edit in edits for field in astuple(replace(edit, weight=float(edit.weight)))]
    return _store(run, _after(run, "clauses", *fields), model)


def _after(run: PurchaseRun, *edit: Any) -> Recipe:
    return replace(run.recipe, edits=(*run.recipe.edits, edit))


def _store(run: PurchaseRun, recipe: Recipe, model: ClauseModel) -> PurchaseRun:
    """Nothing was trained, so the new run keeps the original's cost, and only its test is new."""
    if stored := stored_run_id(recipe, (run.device,)):
        return open_run(stored)
    fitted = judge_purchases(model, Task.test(run.data, recipe.settings), {})
    return open_run(save_run(recipe, Outcome.of(fitted, run.manifest, run.history)))
