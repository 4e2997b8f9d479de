"""What deleting and replacing leave behind, also while other work is going on."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

import whyrec
from tests.support import samples
from tests.support.browser import ROOT
from tests.support.jobs import training
from tests.support.polling import until
from tests.support.stores import contents, leftovers, restart, unpack
from whyrec import jobs
from whyrec.experiments.embedding_cost import measure_embedding
from whyrec.importers.tables.sources import Upload
from whyrec.jobs import queue
from whyrec.store import dataset_saving, datasets
from whyrec.store.jobs import list_jobs
from whyrec.training.registry import run_config


def import_shop(seed, name="mine", **options):
    return whyrec.import_purchases(name, *samples.shop_tables(seed, customers=20, items=9), **options)


def upload(name):
    sales = samples.shop_tables(customers=5)[0].to_csv(index=False).encode()
    return jobs.submit(
        jobs.ImportUpload.from_files("purchases", name, {"table": Upload("sales.csv", sales)}, replace=True)
    )


@pytest.fixture
def no_worker(store, monkeypatch):
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)


def test_earlier_data_stays_only_while_a_run_needs_it(store):
    import_shop(0)
    second = import_shop(1, replace=True)
    assert contents(store) == {second.fingerprint}
    run = whyrec.train("mine", "popularity")
    third = import_shop(2, replace=True)
    restart()
    assert contents(store) == {second.fingerprint, third.fingerprint}
    assert len(whyrec.open_run(run.id).recommend("c001"))
    whyrec.delete_run(run.id)
    assert contents(store) == {third.fingerprint}


def test_deleting_a_shop_leaves_nothing_of_it(store, no_worker):
    import_shop(0)
    run = whyrec.train("mine", "popularity")
    whyrec.save_scenario(whyrec.Scenario(run.id, "c001"))
    whyrec.race("mine", ["buy-again"])
    import_shop(1, replace=True)
    jobs.submit(jobs.AttributeValues(run=run, customers=["c001"], item="i01", as_of=None))
    training(run_config("mine", "tree"))
    upload("mine")
    (store / "jobs" / "quick.log").write_text("KeyError: 'c001'")
    whyrec.delete_dataset("mine")
    assert leftovers(store) == []


def test_deleting_photos_leaves_nothing_of_them(store, no_worker, tmp_path, encoder):
    info = whyrec.import_photos("mine", samples.write_album(tmp_path, 2, 4), encoder=encoder)
    measure_embedding(info)
    jobs.submit(jobs.EncodePhoto(dataset=info, image=Image.new("RGB", (30, 20))))
    whyrec.delete_dataset("mine")
    assert leftovers(store) == []


def test_deleting_finds_what_format_1_left_behind(store):
    unpack("store-1-edited", store)
    assert len(contents(store)) == 2
    whyrec.delete_dataset("shop")
    assert leftovers(store) == []


def test_deleting_spares_other_datasets_jobs_and_unreadable_ones(store, no_worker):
    import_shop(0)
    other, job = import_shop(1, "other"), upload("other")
    datasets.name_file("other").write_text("damaged")
    whyrec.delete_dataset("mine")
    assert contents(store) == {other.fingerprint} and list(job.record.uploads.iterdir())


def test_a_cancelled_upload_is_not_kept(no_worker):
    job = upload("mine")
    job.cancel()
    assert not job.record.uploads.exists()


@pytest.mark.parametrize(
    ("meanwhile", "message"),
    [
        ("whyrec.delete_dataset('mine')", "Nothing was stored. Dataset 'mine' has been deleted"),
        (
            "whyrec.import_purchases('mine', *shop_tables(1, 20, 9), replace=True)",
            "Nothing was stored. Dataset 'mine' has been replaced",
        ),
    ],
)
@pytest.mark.parametrize("work", [whyrec.train, lambda name, model, **how: whyrec.race(name, [model], **how)])
def test_training_on_a_dataset_that_goes_meanwhile_stores_nothing(store, work, meanwhile, message):
    def interfere(stage, done):
        if stage.endswith("Testing") and not interfered:
            interfered.append(stage)
            script = f"import whyrec; from tests.support.samples import shop_tables; {meanwhile}"
            subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)

    interfered = []
    import_shop(0)
    with pytest.raises(whyrec.StoreError, match=message):
        work("mine", "popularity", progress=interfere)
    assert whyrec.list_runs().empty and not list(store.glob("experiments/*/0.json"))


def test_a_run_in_hand_cannot_bring_its_deleted_dataset_back(store):
    import_shop(0)
    run = whyrec.train("mine", "tsetlin-paper", clauses=4, epochs=1)
    item = run.catalogue[0]
    whyrec.delete_dataset("mine")
    with pytest.raises(whyrec.StoreError, match="has been deleted"):
        whyrec.remove_item(run, item)
    assert leftovers(store) == []


def test_deleting_stops_the_worker_that_trains_on_it(store):
    import_shop(0)
    whyrec.import_photos("other", *samples.gallery_tables(users=6, each=4))
    endless, quick = (
        run_config("mine", "tsetlin-paper", epochs=10**6),
        run_config("other", "centroid"),
    )
    until(lambda: training(endless).events())
    training(quick)
    whyrec.delete_dataset("mine")
    until(lambda: training(quick).result)
    assert [job.dataset for job in list_jobs("train")] == ["other"]


@pytest.mark.parametrize("names", [("new", "new"), ("new", "NEW")])
def test_of_two_imports_under_one_new_name_one_is_refused(store, monkeypatch, names):
    def slow_write(path, content, write=dataset_saving.write_json, **options):
        # Without a lock, both would have passed their checks by now.
        if path.parent.name == "names":
            threading.Event().wait(0.5)
        write(path, content, **options)

    monkeypatch.setattr(dataset_saving, "write_json", slow_write)
    with ThreadPoolExecutor() as pool:
        tries = [pool.submit(import_shop, seed, name) for seed, name in enumerate(names)]
    won, lost = sorted(tries, key=lambda attempt: attempt.exception() is not None)
    assert isinstance(lost.exception(), whyrec.DataError)
    assert datasets.dataset_info(won.result().name) == won.result()
    assert contents(store) == {won.result().fingerprint}
