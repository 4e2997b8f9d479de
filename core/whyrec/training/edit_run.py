"""New runs made by editing a run with clauses. The original stays as it is."""

from collections.abc import Callable, Iterable
from typing import Annotated

from whyrec.arguments import Expected, Id, public
from whyrec.errors import SettingError
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import require_clauses
from whyrec.purchases.run import PurchaseRun
from whyrec.purchases.what_if import catalogue_edits
from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.runs.config import ADD_ITEM, REMOVE_ITEM, RunConfig
from whyrec.training.driver import produce_run
from whyrec.training.fit import Revision
from whyrec.training.registry import require_current_model

AnyPurchaseRun = Annotated[
    PurchaseRun, Expected("a run on purchases, from whyrec.train or whyrec.open_run", PurchaseRun)
]


@public
def add_item(run: AnyPurchaseRun, item: Id) -> PurchaseRun:
    """Store a run that also ranks `item`. Only that item's own clauses are trained.

    Args:
        run: A run of a model with clauses, or a preview of one. It stays as it is.
        item: An item of the dataset that is not in `run.catalogue`.

    Returns:
        The new run. Its cost is that of the addition alone.
    """
    model, number = require_clauses(run.recommender.model), run.data.item(item)
    if str(item) in run.catalogue:
        raise SettingError(f"Item {item!r} is in this run's catalogue already.")
    require_current_model(run.config, "gain an item")
    config = run.config.after((ADD_ITEM, str(item)))
    return _store_edit(run, config, lambda: catalogue_edits.with_item(model, number, run.seed), trains=True)


@public
def remove_item(run: AnyPurchaseRun, item: Id) -> PurchaseRun:
    """Store a run that no longer ranks `item`. No other clause changes.

    Args:
        run: A run of a model with clauses, or a preview of one. It stays as it is.
        item: An item in `run.catalogue`.

    Returns:
        The new run, with the cost of `run`.
    """
    model, place = require_clauses(run.recommender.model), run.recommender.place(item)
    if len(run.catalogue) == 1:
        raise SettingError("A catalogue needs at least one item. Add another first.")
    config = run.config.after((REMOVE_ITEM, str(item)))
    return _store_edit(run, config, lambda: catalogue_edits.without_item(model, place))


@public
def edit_clauses(run: AnyPurchaseRun, edits: ClauseEdit | Iterable[ClauseEdit]) -> PurchaseRun:
    """Store a run with some clauses muted or reweighted. The other clauses keep their ids.

    Args:
        run: A run of a model with clauses, or a preview of one. It stays as it is.
        edits: One edit or several, which are made in order.

    Returns:
        The new run. It has its own test metrics, and the cost of `run`.

    Examples:
        >>> run = whyrec.train("shop", "card")
        >>> lighter = whyrec.edit_clauses(run, whyrec.ClauseEdit("S1", weight=1))
    """
    edited = run.preview(edits)
    return _store_edit(run, edited.config, lambda: edited.recommender.model)


def _store_edit(
    run: PurchaseRun, config: RunConfig, build: Callable[[], PurchaseModel], trains: bool = False
) -> PurchaseRun:
    """Store the model that `build` makes from `run`. A final run's edits cannot be tested."""
    figures_of = run if config.is_final else None
    revision = Revision(build, "Editing the model", figures_of, cost_of=None if trains else run)
    # One bank is trained on the CPU, wherever the others were.
    return produce_run(config, "cpu" if trains else run.device, revision=revision)
