"""The model whose lists are sent, kept up to date, and the jobs of the Lists page."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from whyrec.data.fingerprint import fingerprint
from whyrec.errors import SettingError, StoreError, UnknownNameError
from whyrec.importers.advice import addressing
from whyrec.importers.tables.size_limits import check_upload
from whyrec.importers.tables.sources import Upload
from whyrec.jobs import queue
from whyrec.jobs.queue import Job
from whyrec.jobs.requests import request_making
from whyrec.metering.recorder import Listener
from whyrec.purchases.campaigns.policy import Policy
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.store.files import writing
from whyrec.training.driver import produce
from whyrec.training.final import FOR_USE
from whyrec.training.stored_runs import open_purchase_run, run_ids, stored_run_id
from whyrec.training.update import next_config, origin, updated


def for_use(dataset: str, model: str, settings: Mapping[str, Any] | None = None) -> RunConfig:
    return RunConfig.of(dataset, model, settings=FOR_USE | dict(settings or {}))


def latest(
    config: RunConfig,
    followed: PurchaseRun | None = None,
    load: Callable[[str], PurchaseRun] = open_purchase_run,
) -> PurchaseRun | None:
    """The last stored run in the line of updates of `followed`, or else of an unedited run like `config`."""
    config, found = followed.config if followed else config, []
    for run_id in (run_id for run_id in run_ids() if run_id.rsplit("-", 2)[0] == config.model):
        with suppress(StoreError, UnknownNameError, SettingError):
            run = load(run_id)
            alike = (run.dataset, run.seed, run.config.settings) == (
                config.dataset.name,
                config.seed,
                config.settings,
            )
            if alike and (origin(run) == origin(followed) if followed else not run.config.user_edits):
                found.append(run)
    return max(
        found,
        key=lambda run: (run.config.dataset == config.dataset and not followed, run.manifest.created),
        default=None,
    )


def brought_up_to_date(
    config: RunConfig, listener: Listener, followed: PurchaseRun | None = None, fresh: bool = False
) -> PurchaseRun:
    if not fresh and (last := latest(config, followed)):
        return updated(last, listener)
    # If it is stored and an update came after it, training again makes it the last.
    overtaken = (
        bool(stored_run_id(config)) and (last := latest(config)) is not None and bool(last.config.edits)
    )
    return open_purchase_run(produce(config, "auto", overtaken, listener).id)


def request_update(run: PurchaseRun, again: bool = False) -> str | Job:
    """The id of its stored update, or else the job that makes it."""
    config = next_config(run)
    return stored_run_id(config) or request_making(config, {"task": "update", "run": run.id}, 0, again)


def carry_out_update(job: Job, listener: Listener) -> None:
    updated(open_purchase_run(job.request["run"]), listener)


def _export(
    run: PurchaseRun, suffix: str, policy: Policy, options: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    request = {
        "task": "lists",
        "run": run.id,
        "suffix": suffix,
        "policy": vars(policy),
        "options": dict(options),
    }
    return fingerprint(json.dumps([request, run.manifest.created]).encode()), request


def request_export(run: PurchaseRun, suffix: str, policy: Policy, **options: Any) -> Job:
    """`options` are arguments of `lists`."""
    return queue.submit("quick", *_export(run, suffix, policy, options), run.dataset, 10**6, again=True)


def export_job(run: PurchaseRun, suffix: str, policy: Policy, **options: Any) -> Job | None:
    return queue.follow("quick", _export(run, suffix, policy, options)[0])


def export_file(job: Job) -> Path:
    return job.path / f"lists{job.request['suffix']}"


def carry_out_export(job: Job, listener: Listener) -> None:
    request = job.request
    with writing(path := export_file(job)):
        open_purchase_run(request["run"]).write_lists(
            path,
            progress=lambda stage, done: listener({"stage": stage, "done": done}),
            policy=Policy(**request["policy"]),
            **request["options"],
        )


def stock_of(upload: Upload) -> list[str]:
    check_upload(upload)
    with addressing("page"):
        return list(Policy(stock=upload).in_stock or ())
