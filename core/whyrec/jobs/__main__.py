"""The worker process: `python -m whyrec.jobs LANE PARENT`. Each function here is one kind of job."""

import sys
from functools import lru_cache
from typing import cast

import numpy as np

from whyrec.devices import enough_memory, resolve_device
from whyrec.experiments.embedding_cost import measure_embedding
from whyrec.experiments.series import open_series
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.jobs import uploads, weekly
from whyrec.jobs.questions import QUESTIONS
from whyrec.jobs.queue import Job, Lane
from whyrec.jobs.worker import Tasks, serve
from whyrec.metering.recorder import Listener
from whyrec.photos.encoder import load_encoder
from whyrec.photos.words.text_encoder import load_text_encoder
from whyrec.runs.config import RunConfig
from whyrec.store.datasets import dataset_info
from whyrec.store.files import writing
from whyrec.training.driver import produce
from whyrec.training.stored_runs import open_purchase_run

_open_run = lru_cache(4)(open_purchase_run)


def _train(job: Job, listener: Listener) -> None:
    produce(RunConfig.from_json(job.request["recipe"]), "auto", job.request["force"], listener)


def _encode(job: Job, listener: Listener) -> None:
    with enough_memory(device := resolve_device("auto")):
        encoder = load_encoder(job.request["encoder"], device, job.request.get("pooled", False))
        subject, style = encoder.regions([open_photo(job.path / "photo.png")])
    with writing(path := job.path / "result.npz"):
        np.savez(path, subject=subject[0], style=style[0])


def _meaning(job: Job, listener: Listener) -> None:
    with enough_memory(device := resolve_device("auto")):
        encoder = load_text_encoder(job.request["encoder"], device)
        if "wish" in job.request:
            meaning = encoder.embed_wish(job.request["wish"])
        else:
            meaning = encoder.embed([open_photo(job.path / "photo.png")])[0]
    with writing(path := job.path / "result.npz"):
        np.savez(path, meaning=meaning)


def _explain(job: Job, listener: Listener) -> None:
    request = job.request
    recommender = _open_run(request["run"]).recommender
    found = recommender.attribution(request["customers"], request["item"], request["as_of"])
    with writing(path := job.path / "result.npz"):
        np.savez(path, table=found.table, values=found.values, base=found.base, background=found.background)


def _answer(job: Job, listener: Listener) -> None:
    request = job.request
    question = QUESTIONS[request["question"]]
    arrays = question(_open_run(request["run"]), **request["arguments"])
    with writing(path := job.path / "result.npz"):
        np.savez(path, allow_pickle=False, **arrays)


TASKS: Tasks = {
    "train": _train,
    "encode": _encode,
    "meaning": _meaning,
    "explain": _explain,
    "answer": _answer,
    "series": lambda job, listener: open_series(job.id).run("auto", listener),
    "embedding": lambda job, listener: measure_embedding(dataset_info(job.request["dataset"])),
    "update": weekly.carry_out_update,
    "lists": weekly.carry_out_export,
    "import": uploads.carry_out,
}

if __name__ == "__main__":
    serve(cast(Lane, sys.argv[1]), int(sys.argv[2]), TASKS)
