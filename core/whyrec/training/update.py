"""Bringing a run up to date with its dataset, and saying what that changed."""

from dataclasses import replace
from functools import cache

import numpy as np

from whyrec.arguments import Id, Progress, public
from whyrec.data.time_windows import PredictionTask
from whyrec.errors import SettingError
from whyrec.metering.recorder import Listener, reporting_to
from whyrec.purchases.campaigns.run_changes import (
    Changes,
    customer_changes,
    item_share_changes,
    lasting_model,
    rule_changes,
)
from whyrec.purchases.evaluation import validation
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.update_points import Refit
from whyrec.purchases.recommender import Recommender
from whyrec.purchases.run import PurchaseRun
from whyrec.purchases.what_if import clause_edits
from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.runs.config import ADD_ITEM, REMOVE_ITEM, REWEIGHT, UPDATE, RunConfig
from whyrec.store.datasets import dataset_info, open_purchases
from whyrec.store.runs import run_ids
from whyrec.training.driver import log_warnings, produce_run
from whyrec.training.edit_run import AnyPurchaseRun
from whyrec.training.fit import Revision
from whyrec.training.registry import require_current_model
from whyrec.training.stored_runs import open_purchase_run


@public
def update(run: AnyPurchaseRun, *, progress: Progress | None = None) -> PurchaseRun:
    """Refit a run on its dataset as that now stands, and store the result.

    A `card` or `tsetlin` run keeps its rules, their ids and your edits, and only their points change. A rule
    keeps its sign and at least one point, and an own rule that a fresh training would not give keeps its
    points. A new arrival, or an item with no rules of its own, gets them afresh. A rule follows a value
    that is renamed, and goes if its product or value has left the dataset. Any other model is trained again
    with the same settings.

    Args:
        run: The run, which stays as it is. If its dataset has not changed, it is the answer.
        progress: A function that is told each stage's name and the share done.

    Returns:
        The updated run. Its `warnings` advise a fresh training if newly chosen rules would score at least 5%
        more on the held-out window, and beyond the interval.

    Examples:
        >>> run = whyrec.train("shop", "card")
        >>> summary = whyrec.append_purchases("shop", "week.csv")
        >>> new = whyrec.update(run)
    """
    return log_warnings(produce_update(run, reporting_to(progress)))


def first_run_id(run: PurchaseRun) -> str:
    """Return the id of the run with which this run's line of updates began."""
    return run.config.updated_from[1] if run.config.updated_from else run.id


def config_of_update(run: PurchaseRun) -> RunConfig:
    """Return the configuration of a run's update, which is the run's own if its dataset has not changed."""
    config, info = run.config, dataset_info(run.dataset)
    if info.fingerprint == config.dataset.fingerprint:
        return config
    if info.kind != "purchases":
        raise SettingError(f"{info.name!r} now holds photos. Train a new run.")
    require_current_model(config, "be updated")
    config = config.counting_all_purchases()
    if issubclass(config.model_class, PointsModel):
        return replace(config, dataset=info, edits=(*config.user_edits, (UPDATE, run.id, first_run_id(run))))
    if config.edits:
        raise SettingError(
            f"An update trains this version of {run.model!r} afresh, which would lose your edits. Update the "
            "unedited run, or edit a run of 'card' or 'tsetlin'."
        )
    return replace(config, dataset=info)


def produce_update(run: PurchaseRun, listener: Listener) -> PurchaseRun:
    """Return a run's stored update, making it first if there is none."""
    if (config := config_of_update(run)) is run.config:
        return run
    if not config.edits:
        return produce_run(config, listener=listener)
    if stored := config.stored_run_id():
        return open_purchase_run(stored)
    # Where a final run's twin has been deleted, the driver trains another.
    twin = produce_update(run.twin, listener) if run.manifest.twin in run_ids() else None
    earlier = run.recommender.model
    task = PredictionTask.learned(open_purchases(config.dataset), config.protocol)
    assert isinstance(earlier, PointsModel)
    refit = cache(
        lambda: Refit(lasting_model(earlier, task.data), task, _updated_catalogue(config, task), config.seed)
    )

    def compare_with_fresh() -> dict[str, float]:
        wider = refit().with_more_rules()
        return validation.compare_with_more_rules(refit().model, wider, task) if wider else {}

    revision = Revision(
        lambda: _apply_edits_again(refit().model, config), "Refitting the points", twin, compare_with_fresh
    )
    return produce_run(config, "cpu", listener=listener, revision=revision)


def _updated_catalogue(config: RunConfig, task: PredictionTask) -> np.ndarray:
    """Return today's catalogue, with the items that the user added or edited, and without those removed."""
    ids = task.data.items.index
    items = dict.fromkeys(ids[task.catalogue])
    for kind, *fields in config.user_edits:
        if kind == REMOVE_ITEM:
            items.pop(fields[0], None)
        elif item := fields[0] if kind == ADD_ITEM else ClauseEdit(*fields).item:
            items[item] = None
    positions = ids.get_indexer(list(items))
    return positions[positions >= 0]


def _apply_edits_again(model: ClauseModel, config: RunConfig) -> ClauseModel:
    """Make the user's clause edits on a refitted model.

    An item's own clause that was muted is gone already, and so are those of a removed item.
    """
    recommender = Recommender(model, config.seed)

    def applies(edit: ClauseEdit) -> bool:
        if edit.add or edit.remove:
            return {edit.add, edit.remove} - {""} <= set(model.features.data.items.index)
        if not edit.item or edit.item not in recommender.catalogue:
            return not edit.item
        clauses = ItemClauses(model, recommender.place(edit.item)).clauses
        return any(clause.name == edit.clause for clause in clauses)

    edits = list(filter(applies, (ClauseEdit(*fields) for kind, *fields in config.edits if kind == REWEIGHT)))
    return clause_edits.apply_clause_edits(model, edits, recommender.place) if edits else model


@public
def changes(run: AnyPurchaseRun, new: AnyPurchaseRun, customer: Id | None = None) -> Changes:
    """Say which rules moved between two runs, and which items rose and fell.

    Args:
        run: The earlier run, on the data that it was made on.
        new: The later run.
        customer: Also split the change in this customer's list into their own purchases, the shop's sales
            and the model.

    Returns:
        An object with the tables `rules`, `items` and `customer`.

    Examples:
        >>> run = whyrec.train("shop", "card")
        >>> risers = whyrec.changes(run, whyrec.update(run)).items.head()
    """
    before, after = run.recommender.model, new.recommender.model
    theirs = None if customer is None else customer_changes(before, after, str(customer))
    return Changes(rule_changes(before, after), item_share_changes(before, after), theirs)
