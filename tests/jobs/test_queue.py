import json
from dataclasses import replace

import pytest
from PIL import Image

import whyrec
from tests.support import samples
from tests.support.browser import stop_workers
from tests.support.jobs import training
from tests.support.polling import until
from whyrec import jobs
from whyrec.errors import StoreError
from whyrec.jobs import queue
from whyrec.store.jobs import delete_jobs, list_jobs
from whyrec.training.registry import MODELS, run_config


@pytest.fixture
def configs(store):
    whyrec.import_photos("gallery", *samples.gallery_tables())
    whyrec.import_purchases("shop", *samples.shop_tables(customers=20, items=9))
    return run_config("gallery", "centroid"), run_config("shop", "tsetlin-paper", epochs=10**6)


def state(config):
    return training(config).state


def test_a_cancelled_job_leaves_no_run_and_the_queue_goes_on(configs, encoder):
    quick, endless = configs
    assert training(endless).record.submitted == training(endless).record.submitted
    until(lambda: any("quality" in event for event in training(endless).events()))
    assert state(quick) == "queued"

    # The quick lane does not wait for it.
    photo = jobs.EncodePhoto(
        dataset=replace(quick.dataset, encoder=encoder), image=Image.new("RGB", (30, 20))
    )
    until(lambda: isinstance(jobs.submit(photo).result, tuple))
    training(endless).cancel()
    until(lambda: state(quick) == "done")
    assert state(endless) == "cancelled" and whyrec.list_runs()["model"].tolist() == ["centroid"]


def test_a_dead_worker_and_a_failure_show_their_errors(configs):
    quick, endless = configs
    until(lambda: state(endless) == "running")
    stop_workers()
    assert "stopped unexpectedly" in str(training(endless).error)

    whyrec.import_purchases("short", samples.shop_tables()[0].query("date < '2024-01-20'"))
    hopeless = run_config("short", "popularity")
    until(lambda: state(hopeless) == "failed")
    assert "span 19 days" in str(training(hopeless).error)
    until(lambda: state(quick) == "done")
    assert training(hopeless, again=True).state == "queued"


def test_a_job_for_spare_time_gives_way_and_starts_again(configs):
    quick, endless = configs
    until(lambda: training(endless, queue.SPARE_TIME).state == "running")
    until(lambda: state(quick) == "done")
    until(lambda: training(endless, queue.SPARE_TIME).state == "running")


def test_a_page_moves_its_own_model_up_the_queue(configs, monkeypatch):
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)
    for config in configs:
        training(config, priority=1)
    training(configs[1], priority=0)
    assert [job.id for job in list_jobs("train")] == [configs[1].key, configs[0].key]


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
    sent = json.loads(jobs.Train(config=config).model_dump_json())
    assert jobs.Train.model_validate(sent).id == config.key


def test_a_job_that_an_earlier_release_left_is_asked_for_afresh(configs, store, monkeypatch):
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)
    (folder := store / "jobs" / "train" / configs[0].key).mkdir(parents=True)
    old = {"id": configs[0].key, "lane": "train", "request": {"task": "train"}, "state": "failed"}
    (folder / "job.json").write_text(json.dumps({"format": 1, "owner": 1, "submitted": 0} | old))
    assert training(configs[0]).state == "queued"


def test_asking_again_restarts_a_job_whose_worker_has_died(configs, monkeypatch):
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)
    training(configs[0]).record.save(state="running")
    assert training(configs[0], again=True).state == "queued"


def test_a_late_result_does_not_bring_a_deleted_job_back(configs, monkeypatch):
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)
    record = training(configs[0]).record
    delete_jobs(lambda job: True)
    with pytest.raises(StoreError):
        record.write_result(values=[1])
    assert not record.path.exists()


def test_a_worker_that_has_a_run_open_reads_it_again_after_a_retraining(small_shop):
    def as_a_worker_sees_it(run):
        return jobs.Faithfulness.model_validate(jobs.Faithfulness(run=run).model_dump()).run

    first = whyrec.train("shop", "buy-again")
    assert as_a_worker_sees_it(first).created == first.created
    second = whyrec.train("shop", "buy-again", force=True)
    assert second.id == first.id and as_a_worker_sees_it(second).created == second.created != first.created
