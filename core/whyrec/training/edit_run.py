"""New runs made by editing a run with clauses. The original stays as it is."""

from collections.abc import Iterable
from typing import Annotated

from whyrec.arguments import Expected, Id, public
from whyrec.errors import SettingError
from whyrec.metering.recorder import TrainingRecorder
from whyrec.purchases.evaluation.metrics import evaluate_test
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.run import PurchaseRun
from whyrec.purchases.what_if import catalogue_edits
from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.runs.config import ADD_ITEM, REMOVE_ITEM, RunConfig
from whyrec.store.datasets import require_stored
from whyrec.training.driver import metered
from whyrec.training.final import with_figures_of
from whyrec.training.fitting import Fitted
from whyrec.training.stored_runs import Outcome, open_purchase_run, save_run, stored_run_id

AnyPurchaseRun = Annotated[
    PurchaseRun, Expected("a run on purchases, from whyrec.train or whyrec.open_run", PurchaseRun)
]


@public
def add_item(run: AnyPurchaseRun, item: Id) -> PurchaseRun:
    """Store a run that also ranks `item`. Only that item's own clauses are trained.

    Parameters
    ----------
    run : PurchaseRun
        A run of a model with clauses, or a preview of one. It stays as it is.
    item : str
        An item of the dataset that is not in `run.catalogue`.

    Returns
    -------
    PurchaseRun
        Its cost is that of the addition alone.
    """
    model, number = run.recommender.model.clause_model, run.data.item(item)
    if str(item) in run.catalogue:
        raise SettingError(f"Item {item!r} is in this run's catalogue already.")

    def fit(recorder: TrainingRecorder) -> Fitted:
        with recorder.meter.charging("training"):
            larger = catalogue_edits.with_item(model, number, run.seed)
        with recorder.meter.charging("testing"):
            return _tested(run, larger)

    config = run.config.after((ADD_ITEM, str(item)))
    # One bank is trained on the CPU, wherever the others were.
    stored = stored_run_id(config, ("cpu",))
    return open_purchase_run(stored or metered(config, "cpu", False, lambda event: None, fit))


@public
def remove_item(run: AnyPurchaseRun, item: Id) -> PurchaseRun:
    """Store a run that no longer ranks `item`. No other clause changes.

    Parameters
    ----------
    run : PurchaseRun
        A run of a model with clauses, or a preview of one. It stays as it is.
    item : str
        An item in `run.catalogue`.

    Returns
    -------
    PurchaseRun
    """
    model, place = run.recommender.model.clause_model, run.recommender.place(item)
    if len(run.catalogue) == 1:
        raise SettingError("A catalogue needs at least one item. Add another first.")
    config = run.config.after((REMOVE_ITEM, str(item)))
    return _store(run, config, catalogue_edits.without_item(model, place))


@public
def edit_clauses(run: AnyPurchaseRun, edits: ClauseEdit | Iterable[ClauseEdit]) -> PurchaseRun:
    """Store a run with some clauses muted or reweighted. The other clauses keep their ids.

    Parameters
    ----------
    run : PurchaseRun
        A run of a model with clauses, or a preview of one. It stays as it is.
    edits : ClauseEdit or list of ClauseEdit
        They are made in order.

    Returns
    -------
    PurchaseRun
        It has its own test metrics, and the cost of `run`.

    Examples
    --------
    >>> lighter = whyrec.edit_clauses(run, whyrec.ClauseEdit("S3", weight=0.1))
    """
    edited = run.preview(edits)
    return _store(run, edited.config, edited.recommender.model)


def _store(run: PurchaseRun, config: RunConfig, model: PurchaseModel) -> PurchaseRun:
    """Nothing was trained, so the new run keeps the original's cost, and only its test is new."""
    if stored := stored_run_id(config, (run.device,)):
        return open_purchase_run(stored)
    fitted = _tested(run, model)
    require_stored(config.dataset)
    return open_purchase_run(save_run(config, Outcome(fitted, run.manifest, run.history)))


def _tested(run: PurchaseRun, model: PurchaseModel) -> Fitted:
    """A final run has seen the test window, so its edits cannot be tested."""
    if run.config.is_final:
        return with_figures_of(run, model)
    return Fitted.of_purchases(model, evaluate_test(model), {})
