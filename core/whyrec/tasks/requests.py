"""Asking the workers for a run, a photo's embedding or a slow explanation, without waiting."""

import json
from typing import Any

import numpy as np
from PIL import Image

from whyrec.errors import DamagedError
from whyrec.jobs import queue
from whyrec.jobs.queue import Job
from whyrec.model import Arrays
from whyrec.purchases.explain.attribution import Attribution
from whyrec.purchases.models.rules.clause_model import ClauseModel
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.recipe import Recipe
from whyrec.runs.store import stored_run_id
from whyrec.storage.files import reading, writing
from whyrec.storage.fingerprint import fingerprint
from whyrec.storage.home import folder


def request_run(recipe: Recipe, priority: int = 0, again: bool = False) -> str | Job:
    """The stored run's id, or else the job that makes it. `again` retries, or trains a stored run afresh."""
    if not again and (stored := stored_run_id(recipe)):
        return stored
    request = {"task": "train", "recipe": recipe.to_json(), "force": again}
    job = queue.submit("train", recipe.key, request, priority, again)
    if job.state != "done":
        return job
    # Either it finished just now, or its run has since been deleted.
    return stored_run_id(recipe) or queue.submit("train", recipe.key, request, priority, again=True)


def request_cells(
    encoder: str, image: Image.Image, again: bool = False
) -> tuple[np.ndarray, np.ndarray] | Job:
    """`Encoder.regions` for one photo, or else the job that computes them."""
    job_id = fingerprint(encoder.encode(), np.array(image.size), image.tobytes())
    file = folder("jobs", "quick", job_id) / "photo.png"
    with writing(file), queue.queue_lock():
        if again or queue.read_job("quick", job_id) is None:
            image.save(file, compress_level=1)
    job = queue.submit("quick", job_id, {"task": "encode", "encoder": encoder}, again=again)
    return cells if isinstance(cells := _result(job), Job) else (cells["subject"], cells["style"])


def request_attribution(
    run: PurchaseRun, customers: list[str], item: str, as_of: Any, again: bool = False
) -> Attribution | Job:
    """Shapley values: at once where they are exact, and otherwise from a job."""
    if isinstance(run.recommender.model, ClauseModel):
        return run.attributions(customers, [item], as_of)[0]
    question = {"customers": customers, "item": item, "as_of": as_of and str(as_of)}
    request = {"task": "explain", "run": run.id, **question}
    job = queue.submit(
        "quick", fingerprint(json.dumps(request).encode()), request, priority=len(customers), again=again
    )
    if isinstance(saved := _result(job), Job):
        return saved
    attributes = run.recommender.features.attributes
    return Attribution(
        attributes, saved["table"], saved["values"], float(saved["base"]), False, int(saved["background"])
    )


def _result(job: Job) -> Arrays | Job:
    """A finished job's arrays. A job whose result was damaged starts again."""
    if job.state != "done":
        return job
    try:
        with reading(path := job.path / "result.npz"), np.load(path) as saved:
            return dict(saved)
    except DamagedError:
        return queue.submit(job.lane, job.id, job.request, job.priority, again=True)
