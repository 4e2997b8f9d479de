import subprocess
import sys
import time
from collections import namedtuple
from types import SimpleNamespace

import psutil
import pytest

import whyrec
from tests.support import samples
from whyrec.metering import meter, sensors
from whyrec.metering.carbon import WORLD, grid_intensities
from whyrec.metering.usage import Cost, EnergyUsage, describe_metering


@pytest.fixture
def gallery(store):
    whyrec.import_photos("gallery", *samples.gallery_tables())


def test_the_meter_charges_only_its_own_blocks():
    with meter.Meter("cpu") as running:
        start = time.perf_counter()
        with running.charging("training"):
            time.sleep(0.05)
        inside = time.perf_counter() - start
        time.sleep(0.05)
    assert 0.05 <= running.cost("training").seconds <= inside
    assert running.cost("features") == Cost(seconds=0, kwh=0)


def test_a_models_cost_and_its_curve_count_building_features():
    run = whyrec.train("shop", "buy-again")
    features = run.manifest.feature_cost
    assert (
        0.5 * run.cost["seconds"] < features.seconds < run.cost["seconds"] and features.kwh < run.cost["kwh"]
    )
    assert run.history["seconds"].iloc[-1] == run.cost["seconds"]


@pytest.mark.parametrize(("kwh", "total"), [(5.0, 7.0), (None, None)])
def test_a_cost_that_was_stored_without_its_features_gains_them_once(kwh, total):
    stored = {"device": "cpu", "energy": {}, "hardware": {}, "elapsed": 9}
    stored |= {"cost": {"seconds": 3, "kwh": kwh, "peak_bytes": 1}, "feature_cost": {"seconds": 1, "kwh": 2}}
    usage = EnergyUsage(**stored, test_cost=Cost(seconds=1, kwh=1))
    assert (usage.cost.seconds, usage.cost.kwh) == (4, total) and EnergyUsage(**usage.model_dump()) == usage


def test_a_run_beside_a_busy_process_is_marked():
    with subprocess.Popen([sys.executable, "-S", "-c", "while True: pass"]) as busy:
        try:
            with meter.Meter("cpu") as running, running.charging("training"):
                while sum(psutil.Process(busy.pid).cpu_times()[:2]) < 0.6:
                    time.sleep(0.05)
        finally:
            busy.kill()
    reading = running.reading("training")
    assert reading.other_cores * reading.seconds > 0.45
    assert "keeping up to 1.0 cores busy" in describe_metering([reading.changed(other_cores=1.0)])
    assert "disturbed" not in describe_metering([reading.changed(other_cores=0.1)])


def test_a_runs_own_work_and_idle_time_disturb_nothing(monkeypatch):
    times = namedtuple("times", "user system idle iowait guest")
    clock = iter([(0, times(5, 5, 5, 5, 1), 2), (10, times(25, 8, 90, 50, 9), 22)])

    def advance():
        now, machine, own = next(clock)
        monkeypatch.setattr(
            sensors, "time", SimpleNamespace(perf_counter=lambda: now, process_time=lambda: own)
        )
        monkeypatch.setattr(psutil, "cpu_times", lambda: machine)

    advance()
    others = sensors.BackgroundLoad()
    advance()
    assert others.cores() == pytest.approx(0.3)


def test_a_failed_meter_does_not_fail_the_run(gallery, monkeypatch):
    monkeypatch.setattr(meter, "EnergySensor", lambda *_: 1 / 0)
    run = whyrec.train("gallery", "taste")
    assert run.cost["kwh"] is None and run.cost["seconds"] > 0 and run.manifest.energy.cpu == "not measured"


def test_training_opens_no_connection_whatever_codecarbon_is_configured_to_do(gallery, tmp_path):
    (tmp_path / ".codecarbon.config").write_text(
        "[codecarbon]\nsave_to_api = true\nemissions_endpoint = http://127.0.0.1:9\n"
        "co2_signal_api_token = unused\n"
    )
    script = """
import os, sys, whyrec
sys.addaudithook(lambda event, args: event in ("socket.connect", "socket.getaddrinfo") and os._exit(3))
assert whyrec.train("gallery", "brie", epochs=1).cost["kwh"] > 0
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == [".codecarbon.config", "store"]


def test_grid_figures_come_from_codecarbon():
    grids = grid_intensities()
    assert grids["France"] < grids[WORLD] < grids["Poland"] and len(grids) > 150
