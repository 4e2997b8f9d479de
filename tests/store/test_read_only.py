import pytest

import whyrec
from tests.support import samples
from tests.support.jobs import training
from whyrec import jobs
from whyrec.experiments.races import plan_race
from whyrec.jobs import queue
from whyrec.training.registry import run_config


def test_nothing_below_the_pages_can_change_a_read_only_store(store, monkeypatch):
    def files():
        kept = (path for path in store.rglob("*") if path.is_file() and path.stat().st_size)
        return {path: path.stat().st_mtime_ns for path in kept if "quick" not in path.parts}

    tables = samples.shop_tables(customers=20, items=9)
    whyrec.import_purchases("shop", *tables)
    run, plain = whyrec.train("shop", "card"), whyrec.train("shop", "popularity")
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)
    waiting = training(run_config("shop", "tree"))
    before = files()
    monkeypatch.setenv("WHYREC_READ_ONLY", "1")
    for change in (
        lambda: whyrec.save_scenario(whyrec.Scenario(run.id, "c001")),
        lambda: whyrec.edit_clauses(run, whyrec.ClauseEdit("S1")),
        lambda: whyrec.train("shop", "buy-again"),
        lambda: whyrec.import_purchases("other", *tables),
        lambda: whyrec.delete_run(run.id),
        lambda: whyrec.delete_dataset("shop"),
        lambda: training(run_config("shop", "gbdt")),
        lambda: plan_race("shop", ["card"], 1).save(),
        lambda: waiting.cancel(),
    ):
        with pytest.raises(whyrec.StoreError, match="read-only"):
            change()
    assert len(whyrec.open_run(run.id).recommend("c001", 3)) == 3
    assert (
        jobs.submit(jobs.AttributeValues(run=plain, customers=["c001"], item="i01", as_of=None)).active
        and files() == before
    )
