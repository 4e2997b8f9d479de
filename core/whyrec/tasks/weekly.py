"""The model whose lists are sent, kept up to date, and the jobs of the Lists page."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from whyrec.data.reading.advice import addressing
from whyrec.data.reading.limits import check_upload
from whyrec.data.reading.sources import Upload
from whyrec.errors import SettingError, StoreError, UnknownNameError
from whyrec.jobs import queue
from whyrec.jobs.queue import Job
from whyrec.metering.recorder import Listener
from whyrec.purchases.lists.policy import Policy
from whyrec.runs.final import FOR_USE
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.recipe import Recipe
from whyrec.runs.store import open_purchase_run, run_ids, stored_run_id
from whyrec.runs.training import produce
from whyrec.runs.updating import next_recipe, origin, updated
from whyrec.storage.files import writing
from whyrec.storage.fingerprint import fingerprint
from whyrec.tasks.requests import request_making


def for_use(dataset: str, model: str, settings: Mapping[str, Any] | None = None) -> Recipe:
    return Recipe.of(dataset, model, settings=FOR_USE | dict(settings or {}))


def latest(
    recipe: Recipe,
    followed: PurchaseRun | None = None,
    load: Callable[[str], PurchaseRun] = open_purchase_run,
) -> PurchaseRun | None:
    """The last stored run in the line of updates of `followed`, or else of an unedited run like `recipe`."""
    recipe, found = followed.recipe if followed else recipe, []
    for run_id in (run_id for run_id in run_ids() if run_id.rsplit("-", 2)[0] == recipe.model):
        with suppress(StoreError, UnknownNameError, SettingError):
            run = load(run_id)
            alike = (run.dataset, run.seed, run.recipe.settings) == (
                recipe.dataset.name,
                recipe.seed,
                recipe.settings,
            )
            if alike and (origin(run) == origin(followed) if followed else not run.recipe.user_edits):
                found.append(run)
    return max(
        found,
        key=lambda run: (run.recipe.dataset == recipe.dataset and not followed, run.manifest.created),
        default=None,
    )


def brought_up_to_date(
    recipe: Recipe, listener: Listener, followed: PurchaseRun | None = None, fresh: bool = False
) -> PurchaseRun:
    if not fresh and (last := latest(recipe, followed)):
        return updated(last, listener)
    # If it is stored and an update came after it, training again makes it the last.
    overtaken = (
        bool(stored_run_id(recipe)) and (last := latest(recipe)) is not None and bool(last.recipe.edits)
    )
    return open_purchase_run(produce(recipe, "auto", overtaken, listener).id)


def request_update(run: PurchaseRun, again: bool = False) -> str | Job:
    """The id of its stored update, or else the job that makes it."""
    recipe = next_recipe(run)
    return stored_run_id(recipe) or request_making(recipe, {"task": "update", "run": run.id}, 0, again)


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
