"""Finding the run whose lists are sent each week, and keeping it up to date."""

from collections.abc import Mapping
from typing import Any

from whyrec.metering.recorder import Listener
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.training.driver import produce_run
from whyrec.training.registry import make_config
from whyrec.training.stored_runs import shared_runs
from whyrec.training.update import first_run_id, produce_update

# The settings of a model whose lists are sent.
FOR_SENDING: dict[str, Any] = {"final": True, "catalogue": "all"}


def weekly_config(dataset: str, model: str, settings: Mapping[str, Any] | None = None) -> RunConfig:
    return make_config(dataset, model, 0, FOR_SENDING | dict(settings or {}))


def latest_weekly_run(config: RunConfig, followed: PurchaseRun | None = None) -> PurchaseRun | None:
    """Return the last run in the line of updates of `followed`, or else of an unedited run like `config`."""
    config = followed.config if followed else config
    found = [
        run
        for run in shared_runs(lambda model, key: model == config.model)
        if (run.dataset, run.seed, run.config.settings) == (config.dataset.name, config.seed, config.settings)
        and (first_run_id(run) == first_run_id(followed) if followed else not run.config.user_edits)
    ]
    return max(
        found,
        key=lambda run: (run.config.dataset == config.dataset and not followed, run.manifest.created),
        default=None,
    )


def produce_weekly_run(
    config: RunConfig, listener: Listener, followed: PurchaseRun | None = None, fresh: bool = False
) -> PurchaseRun:
    """Update the latest weekly run, or train one if there is none or `fresh` is set."""
    if not fresh and (last := latest_weekly_run(config, followed)):
        return produce_update(last, listener)
    # If it is stored and an update came after it, training again makes it the last.
    last = latest_weekly_run(config) if config.stored_run_id() else None
    return produce_run(config, force=bool(last and last.config.edits), listener=listener)
