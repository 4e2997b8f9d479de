"""Asking the workers for a run, a photo's embedding or a slow explanation, without waiting."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.errors import DamagedError, NewerError
from whyrec.jobs import queue
from whyrec.jobs.queue import Job
from whyrec.model import Arrays
from whyrec.photos.explain.regions import Cells
from whyrec.purchases.explain.attribution import Attribution
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.store.files import reading, writing
from whyrec.store.paths import folder
from whyrec.training.stored_runs import stored_run_id


def request_run(config: RunConfig, priority: int = 0, again: bool = False) -> str | Job:
    """The stored run's id, or else the job that makes it. `again` retries, or trains a stored run afresh."""
    if not again and (stored := stored_run_id(config)):
        return stored
    return request_making(
        config, {"task": "train", "recipe": config.to_json(), "force": again}, priority, again
    )


def request_making(config: RunConfig, request: dict[str, Any], priority: int, again: bool) -> str | Job:
    """The job that carries out `request` and so stores the recipe's run, or that run's id if it has."""
    submit = partial(queue.submit, "train", config.key, request, config.dataset.name, priority)
    if (job := submit(again=again)).state != "done":
        return job
    # Either it finished just now, or its run has since been deleted.
    return stored_run_id(config) or submit(again=True)


def training_jobs(dataset: str) -> list[tuple[RunConfig, Job]]:
    """The single runs on a dataset that are waiting or under way."""
    found = []
    for job in queue.list_jobs("train"):
        if job.active and job.request["task"] == "train":
            with suppress(NewerError):
                if (config := RunConfig.from_json(job.request["recipe"])).dataset.name == dataset:
                    found.append((config, job))
    return found


def request_embedding_cost(info: DatasetInfo) -> Job:
    request = {"task": "embedding", "dataset": info.name}
    return queue.submit("train", _embedding_id(info), request, info.name, again=True)


def embedding_job(info: DatasetInfo) -> Job | None:
    return queue.follow("train", _embedding_id(info))


def _embedding_id(info: DatasetInfo) -> str:
    return f"embedding-{info.fingerprint}"


def request_cells(info: DatasetInfo, image: Image.Image, again: bool = False) -> Cells | Job:
    """The dataset's `Encoder.regions` for one photo, or else the job that computes them."""
    request = {"task": "encode", "encoder": info.encoder, "pooled": info.pooled}
    saved = _about_photo(info, request, image, again)
    return saved if isinstance(saved, Job) else (saved["subject"], saved["style"])


def request_meaning(info: DatasetInfo, thing: Image.Image | str, again: bool = False) -> np.ndarray | Job:
    """The text encoder's vector for a photo or a wish, or else the job that computes it."""
    request = {"task": "meaning", "encoder": info.text_encoder}
    if isinstance(thing, str):
        job_id = fingerprint(json.dumps([info.name, request, thing]).encode())
        saved = result_of(queue.submit("quick", job_id, request | {"wish": thing}, info.name, again=again))
    else:
        saved = _about_photo(info, request, thing, again)
    return saved if isinstance(saved, Job) else saved["meaning"]


def _about_photo(info: DatasetInfo, request: dict[str, Any], image: Image.Image, again: bool) -> Arrays | Job:
    job_id = fingerprint(json.dumps([info.name, request, image.size]).encode(), image.tobytes())
    file = folder("jobs", "quick", job_id) / "photo.png"
    with writing(file), queue.queue_lock():
        if again or queue.read_job("quick", job_id) is None:
            image.save(file, compress_level=1)
    return result_of(queue.submit("quick", job_id, request, info.name, again=again))


def request_attribution(
    run: PurchaseRun, customers: list[str], item: str, as_of: Any, again: bool = False
) -> Attribution | Job:
    """Shapley values: at once where they are exact, and otherwise from a job."""
    if run.recommender.model.exact_shapley:
        return run.recommender.attribution(customers, item, as_of)
    day = None if as_of is None else str(as_of)
    request = {"task": "explain", "run": run.id, "customers": customers, "item": item, "as_of": day}
    job_id = fingerprint(json.dumps(request).encode())
    saved = result_of(queue.submit("quick", job_id, request, run.dataset, len(customers), again))
    if isinstance(saved, Job):
        return saved
    return Attribution(
        run.recommender.features.attributes,
        saved["table"],
        saved["values"],
        base=float(saved["base"]),
        exact=False,
        background=int(saved["background"]),
    )


def result_of(job: Job) -> Arrays | Job:
    """A finished job's arrays. A job whose result was damaged starts again."""
    if job.state != "done":
        return job
    try:
        with reading(path := job.path / "result.npz"), np.load(path) as saved:
            return dict(saved)
    except DamagedError:
        return queue.resubmit(job, again=True)
