import json
from dataclasses import replace

import pytest
from PIL import Image
from whyrec.jobs.requests import request_cells, request_run

import whyrec
from tests.support import samples
from tests.support.browser import stop_workers
from tests.support.polling import until
from whyrec.jobs import queue
from whyrec.runs.config import RunConfig
from whyrec.training.registry import MODELS, run_config


@pytest.fixture
def configs(store):
    whyrec.import_photos("gallery", *samples.gallery_tables())
    return run_config("gallery", "centroid"), run_config("gallery", "brie", **{"epochs": 10**6})


def state(config):
    answer = request_run(config)
    return "stored" if isinstance(answer, str) else answer.state


def test_a_cancelled_job_leaves_no_run_and_the_queue_goes_on(configs, encoder):
    quick, endless = configs
    assert request_run(endless).submitted == request_run(endless).submitted
    until(lambda: any("quality" in event for event in request_run(endless).events()))
    assert state(quick) == "queued"

    # The quick lane does not wait for it.
    until(
        lambda: isinstance(
            request_cells(replace(quick.dataset, encoder=encoder), Image.new("RGB", (30, 20))), tuple
        )
    )
    queue.cancel("train", endless.key)
    until(lambda: state(quick) == "stored")
    assert state(endless) == "cancelled" and whyrec.list_runs()["model"].tolist() == ["centroid"]


def test_a_dead_worker_and_a_failure_show_their_errors(configs):
    quick, endless = configs
    until(lambda: state(endless) == "running")
    stop_workers()
    assert "stopped unexpectedly" in request_run(endless).error

    whyrec.import_purchases("short", samples.shop_tables()[0].query("date < '2024-01-20'"))
    hopeless = run_config("short", "popularity")
    until(lambda: state(hopeless) == "failed")
    assert "span 19 days" in request_run(hopeless).error
    until(lambda: state(quick) == "stored")
    assert request_run(hopeless, again=True).state == "queued"


def test_a_job_for_spare_time_gives_way_and_starts_again(configs):
    quick, endless = configs
    until(lambda: request_run(endless, queue.SPARE_TIME).state == "running")
    until(lambda: state(quick) == "stored")
    until(lambda: request_run(endless, queue.SPARE_TIME).state == "running")


def test_a_page_moves_its_own_model_up_the_queue(configs, monkeypatch):
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)
    for config in configs:
        request_run(config, priority=1)
    request_run(configs[1], priority=0)
    assert [job.id for job in queue.list_jobs("train")] == [configs[1].key, configs[0].key]


@pytest.mark.parametrize(
    ("dataset", "model"),
    [
        (name, model)
        for name, kind in (("gallery", "photos"), ("shop", "purchases"))
        for model in MODELS[kind]
    ],
)
def test_the_worker_makes_the_run_that_the_page_looks_for(dataset, model):
    config = run_config(dataset, model)
    assert RunConfig.from_json(json.loads(json.dumps(config.to_json()))).key == config.key
