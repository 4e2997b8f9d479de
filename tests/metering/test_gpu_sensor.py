"""The meter beside a simulated NVIDIA driver."""

import time
from itertools import count
from types import SimpleNamespace

import pynvml
import pytest
import torch
from codecarbon.core import gpu, gpu_nvidia, hardware_cache

from whyrec.metering import sensors
from whyrec.metering.meter import Meter
from whyrec.metering.usage import describe_metering

# Far more than any processor's, so that the GPU's share of a reading is plain.
WATTS = 1e6


def fail(*_):
    raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)


@pytest.fixture
def driver(monkeypatch):
    """Simulates two cards, of which this process uses the second. Returns a way to replace NVML's calls."""

    def replace(**calls):
        for name, call in calls.items():
            monkeypatch.setattr(pynvml, f"nvml{name}", call)

    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda: SimpleNamespace(uuid="b"))
    replace(
        Init=lambda: None,
        DeviceGetCount=lambda: 2,
        DeviceGetHandleByIndex=lambda index: index,
        DeviceGetHandleByUUID={"GPU-a": 0, "GPU-b": 1}.get,
        DeviceGetName=lambda card: "NVIDIA L4",
        DeviceGetTotalEnergyConsumption=lambda card: int(1000 * card * WATTS * time.perf_counter()),
        DeviceGetPowerUsage=lambda card: 1000 * card * WATTS,
    )
    return replace


def metered(device):
    with Meter(device) as meter, meter.charging("training"):
        time.sleep(0.05)
    reading = meter.reading("training")
    return reading, 3.6e6 * reading.kwh / reading.seconds


@pytest.mark.parametrize(
    "calls",
    [
        {"DeviceGetPowerUsage": fail},
        {"DeviceGetTotalEnergyConsumption": fail},
        {"DeviceGetTotalEnergyConsumption": lambda card: 7},
    ],
)
def test_the_card_in_use_is_measured_by_its_counter_or_else_by_its_power(driver, calls):
    driver(**calls)
    reading, watts = metered("cuda")
    assert (reading.energy.gpu, reading.hardware.gpu_model) == ("measured", "2 x NVIDIA L4")
    assert watts == pytest.approx(WATTS, rel=0.5)


def test_a_run_on_the_cpu_counts_no_gpu(driver):
    reading, watts = metered("cpu")
    assert reading.energy.gpu == "unused" and 0 < watts < WATTS / 100


@pytest.mark.parametrize(
    "calls",
    [
        {"DeviceGetTotalEnergyConsumption": fail, "DeviceGetPowerUsage": fail},
        {"DeviceGetTotalEnergyConsumption": lambda card: 0, "DeviceGetPowerUsage": lambda card: 0},
        {"DeviceGetHandleByUUID": fail},
        {"Init": fail},
    ],
)
def test_a_silent_or_failing_gpu_is_not_measured_and_the_rest_is_kept(driver, calls):
    driver(**calls)
    reading, watts = metered("cuda")
    assert 0 < watts < WATTS / 100 and reading.energy.cpu != "not measured"
    assert "GPU not measured" in describe_metering([reading]) and not reading.is_measured


def test_a_card_that_is_lost_during_a_run_is_not_measured(driver):
    readings = count(1)
    driver(
        DeviceGetTotalEnergyConsumption=lambda card: 5 if next(readings) == 1 else fail(),
        DeviceGetPowerUsage=fail,
    )
    reading, watts = metered("cuda")
    assert reading.energy.gpu == "not measured" and watts > 0


def test_a_broken_driver_costs_a_cpu_run_nothing(driver, monkeypatch):
    # What codecarbon holds on a machine whose driver started.
    monkeypatch.setattr(gpu, "is_nvidia_system", lambda: True)
    monkeypatch.setattr(gpu, "PYNVML_AVAILABLE", True)
    monkeypatch.setattr(gpu_nvidia, "pynvml", pynvml)
    driver(DeviceGetHandleByIndex=fail)
    hardware_cache.clear_cache()
    sensors._offline_tracker.cache_clear()
    assert metered("cpu")[1] > 0
