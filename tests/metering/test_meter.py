import subprocess
import sys
import time
from unittest.mock import Mock

import pytest

import whyrec
from tests.support import samples
from whyrec.metering import meter
from whyrec.metering.bills import Cost
from whyrec.metering.carbon import WORLD, grid_intensities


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


@pytest.mark.parametrize(("device", "kwh", "source"), [("cpu", 1, "unused"), ("cuda", 4, "measured")])
def test_a_gpu_counts_only_in_the_runs_that_use_it(monkeypatch, device, kwh, source):
    tracker = Mock(_conf={"hardware": ["CPU()", "GPU()"]})
    tracker.get_detected_hardware.return_value = {}
    tracker.stop_task.return_value = Mock(energy_consumed=4.0, gpu_energy=3.0)
    monkeypatch.setattr(meter, "_tracker", lambda device: tracker)
    monkeypatch.setattr(meter, "TICK", 100)
    monkeypatch.setattr(meter.time, "perf_counter", lambda: clock)
    clock = 0.0
    with meter.Meter(device) as running, running.charging("training"):
        clock = 2.0
    assert running.cost("training") == Cost(seconds=2, kwh=kwh) and running.sources.gpu == source


def test_a_failed_meter_does_not_fail_the_run(gallery, monkeypatch):
    monkeypatch.setattr(meter, "_tracker", lambda device: 1 / 0)
    run = whyrec.train("gallery", "taste")
    assert run.cost["kwh"] is None and run.cost["seconds"] > 0 and run.manifest.energy.cpu == "not measured"


def test_training_opens_no_connection_whatever_codecarbon_is_configured_to_do(gallery, tmp_path):
    (tmp_path / ".codecarbon.config").write_text(
        "[codecarbon]\nsave_to_api = true\nemissions_endpoint = http://127.0.0.1:9\n"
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
