"""Killed processes, full disks, damaged files and other versions of the store."""

import json
import subprocess
import sys

import pandas as pd
import pytest

import whyrec
from tests.support import samples
from tests.support.browser import ROOT
from tests.support.stores import contents, leftovers, restart, unpack
from whyrec.experiments.races import list_races
from whyrec.store.datasets import dataset_info, open_dataset
from whyrec.store.files import CHECKSUMS, read_json, seal, write_json

# Tries the work in a fork, which fails at its nth change to the store, for each n until it gets through.
# After each try another fork plays the next start, and prints what it finds.
INTERRUPTING = """
import itertools, json, os, sys, whyrec
from tests.support import samples
from whyrec.store import paths
from whyrec import import_purchases
from whyrec import train
from whyrec.store.datasets import dataset_info, open_dataset
from whyrec.metering import meter

how, work = sys.argv[1:]
# Each fork would otherwise look for the machine's power sensors, which takes a second.
meter.EnergySensor = lambda *_: 1 / 0
meter.log.disabled = True
tables = samples.gallery_tables(seed=1, users=9, each=4)

def fail_at(step):
    changes = itertools.count()
    def hook(event, args):
        new_folder = event == "os.mkdir" and not os.path.isdir(args[0])
        writes = "w" in str(args[1]) if event == "open" else new_folder or event == "os.rename"
        if writes and os.environ["WHYREC_HOME"] in str(args[0]) and next(changes) == step:
            if how == "kill":
                os._exit(9)
            raise OSError(28, "No space left on device")
    sys.addaudithook(hook)
    try:
        exec(work)
    except whyrec.StoreError as error:
        os._exit(9 if "No space left" in str(error) else 1)
    os._exit(9 * (next(changes) > step))

def next_start():
    runs = [whyrec.open_run(name) for name in whyrec.list_runs()["id"]]
    photos = len(open_dataset(dataset_info("mine")).table)
    drafts = len(list(paths.home().glob("drafts/*/")))
    print(json.dumps([photos, [len(run.rank("u01", "r1")) for run in runs], drafts]), flush=True)
    os._exit(0)

def forked(function, *arguments):
    if not (child := os.fork()):
        function(*arguments)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

whyrec.import_photos
for step in itertools.count():
    code = forked(fail_at, step)
    assert code in (0, 9) and forked(next_start) == 0, step
    if code == 0:
        break
"""


@pytest.fixture
def run(store):
    whyrec.import_photos("mine", *samples.gallery_tables(users=6, each=4))
    return whyrec.train("mine", "centroid")


@pytest.mark.parametrize("how", ["kill", "full disk"])
@pytest.mark.parametrize(
    "work", ["whyrec.import_photos('mine', *tables, replace=True)", "train('mine', 'centroid', force=True)"]
)
def test_failing_at_any_write_leaves_earlier_data_whole(run, how, work):
    output = subprocess.check_output([sys.executable, "-c", INTERRUPTING, how, work], cwd=ROOT, text=True)
    starts = [json.loads(line) for line in output.splitlines()]
    assert len(starts) > 8 and starts[0][0] == 24 and starts[-1][0] == (36 if "import" in work else 24)
    for photos, rankings, drafts in starts:
        assert photos in (24, 36) and rankings == [len(run.rank("u01", "r1"))] and drafts == 0


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    "damage", [flip_a_byte, lambda path: path.write_bytes(b""), lambda path: path.unlink()]
)
def test_any_damaged_file_is_named_and_made_again(run, store, damage):
    for file in sorted(run.path.iterdir()):
        damage(file)
        assert str(run.path) in whyrec.list_runs()["problem"][0]
        assert whyrec.train("mine", "centroid").metrics["mauc"] == run.metrics["mauc"]
        assert whyrec.list_runs()["problem"].tolist() == [""]
    for file in sorted(filter(lambda path: path.is_file(), store.glob("datasets/*/*"))):
        damage(file)
        restart()
        with pytest.raises(whyrec.StoreError, match="is damaged or missing"):
            open_dataset(dataset_info("mine"))
        whyrec.import_photos("mine", *samples.gallery_tables(users=6, each=4))
        assert len(open_dataset(dataset_info("mine")).table) == 24


def test_a_newer_store_is_refused_and_left_alone(run, store, command):
    (store / "store.json").write_text('{"format": 2}')
    before = sorted(store.rglob("*"))
    restart()
    for words in ("runs", "train flowers centroid", "dashboard"):
        assert "written by a newer whyrec" in command(*words.split())[2]
    assert sorted(store.rglob("*")) == before


def test_deleting_a_dataset_spares_another_name_for_the_same_content(run, store):
    whyrec.import_photos("twin", *samples.gallery_tables(users=6, each=4))
    kept = whyrec.train("twin", "centroid")
    whyrec.race("mine", ["centroid"])
    whyrec.delete_dataset("mine")
    restart()
    assert whyrec.list_runs()["id"].tolist() == [kept.id] and not list_races()
    assert len(open_dataset(dataset_info("twin")).table) == 24
    whyrec.delete_dataset("twin")
    assert not list(store.glob("datasets/*"))


def test_a_store_of_format_1_opens_whole(store):
    expected = unpack("store-1", store)
    assert sorted(whyrec.list_runs().query("problem == ''")["id"]) == sorted(expected["scores"])
    for run_id, scores in expected["scores"].items():
        run = whyrec.open_run(run_id)
        table = run.rank("u1", "r1") if run.dataset == "album" else run.recommend("c001")
        assert table["score"].tolist() == pytest.approx(scores, abs=1e-4)
        assert len(run.evaluate()) and isinstance(run.history, pd.DataFrame)

    scenario = whyrec.open_scenario(expected["scenario"]["id"])
    run = whyrec.open_run(scenario.run).preview(scenario.clause_edits)
    edited = run.recommend(run.record(scenario.customer, scenario.edits))
    assert edited["item"].tolist() == expected["scenario"]["items"]
    assert [result.model for result in list_races()[0].results()] == ["centroid", "taste"]
    assert open_dataset(dataset_info("album")).file(0).exists()


def rewrite_manifest(run, change):
    manifest = read_json(run.path / "manifest.json")
    change(manifest)
    write_json(run.path / "manifest.json", manifest)
    (run.path / CHECKSUMS).unlink()
    seal(run.path)


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest["recipe"].update(model="oracle"),
        lambda manifest: manifest["recipe"]["settings"].update(foresight=3),
        lambda manifest: manifest.update(version=99),
    ],
)
def test_a_run_from_a_newer_whyrec_is_one_row_with_a_problem(run, store, change):
    sound = whyrec.train("mine", "random")
    rewrite_manifest(run, change)
    problems = whyrec.list_runs().set_index("id")["problem"]
    assert problems[sound.id] == "" and "Upgrade to open it" in problems[run.id]
    with pytest.raises(whyrec.StoreError, match="newer whyrec"):
        whyrec.open_run(run.id)

    whyrec.delete_run(sound.id)
    whyrec.import_photos("mine", *samples.gallery_tables(seed=1, users=6, each=4), replace=True)
    assert run.config.dataset.fingerprint in contents(store)
    whyrec.delete_dataset("mine")
    assert leftovers(store) == []


def test_a_race_of_an_unknown_model_hides_no_other(run, store):
    known, unknown = (whyrec.race("mine", ["centroid"]).id for _ in range(2))
    path = store / "experiments" / unknown / "series.json"
    path.write_text(path.read_text().replace("centroid", "oracle"))
    assert [series.id for series in list_races()] == [known]
    whyrec.delete_dataset("mine")
    assert leftovers(store) == []
