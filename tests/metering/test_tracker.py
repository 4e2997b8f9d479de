"""Against the installed codecarbon. If a new release fails here, read its source before widening the pin."""

import inspect
import platform
import time
from unittest.mock import Mock

import pytest
from codecarbon import OfflineEmissionsTracker
from codecarbon.core import cpu, hardware_cache, resource_tracker
from codecarbon.emissions_tracker import BaseEmissionsTracker

import whyrec
from whyrec.metering import sensors
from whyrec.metering.meter import Meter
from whyrec.metering.sensors import EnergySensor, MeterSettings
from whyrec.metering.usage import describe_metering

# These name or direct an output, and every output is off.
HARMLESS = {
    *("self", "args", "kwargs", "project_name", "experiment_id", "experiment_name", "metadata"),
    *("api_call_interval", "api_endpoint", "api_key", "co2_signal_api_token", "country_2letter_iso_code"),
    *("output_file", "on_csv_write", "logging_logger", "logger_preamble", "prometheus_url"),
    *(f"save_to_{place}" for place in ("file", "api", "logger", "prometheus", "logfire")),
}


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Makes codecarbon find a processor of some name, with no counters, under a steady half load."""

    def forget():
        sensors._offline_tracker.cache_clear()
        hardware_cache.clear_cache()

    def found(model):
        forget()
        for module in (cpu, resource_tracker):
            monkeypatch.setattr(module, "detect_cpu_model", lambda: model)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cpu, "is_rapl_available", lambda: False)
    monkeypatch.setattr("codecarbon.external.hardware.SystemCPULoadMeter.percent", lambda self: 50.0)
    yield found
    forget()


def metered():
    """A reading, with the watts that codecarbon's curve gives a half load under its assumptions."""
    with Meter("cpu") as meter, meter.charging("training"):
        time.sleep(0.3)
    reading = meter.reading("training")
    (assumed,) = reading.assumptions
    expected = assumed.pue * (assumed.cpu_watts * (0.1 + 0.9 * 0.5**3) + assumed.memory_watts)
    assert 3.6e6 * reading.kwh / reading.seconds == pytest.approx(expected, rel=0.25)
    return reading


def test_every_argument_of_the_tracker_is_passed_or_known_to_be_harmless():
    signatures = (
        inspect.signature(kind.__init__) for kind in (BaseEmissionsTracker, OfflineEmissionsTracker)
    )
    arguments = {name for signature in signatures for name in signature.parameters}
    assert arguments - HARMLESS == set(sensors.codecarbon_options(None, None))


def test_codecarbons_own_settings_change_nothing(machine, monkeypatch, tmp_path):
    machine("Intel Core i7-8700")
    plain = metered()
    monkeypatch.setenv("CODECARBON_PUE", "3")
    (tmp_path / ".codecarbon.config").write_text(
        "[codecarbon]\nforce_cpu_power = 900\nforce_ram_power = 900\ntracking_mode = process\n"
        "force_mode_constant = true\noutput_dir = nowhere\ncloud_provider = nobody\n"
    )
    machine("Intel Core i7-8700")
    assert metered().assumptions == plain.assumptions
    assert (plain.assumptions[0].cpu_origin, plain.assumptions[0].pue) == ("listed", 1)


def test_our_settings_count_and_are_shown_and_such_costs_do_not_compare(machine, monkeypatch):
    machine("A chip of the future")
    plain = metered()
    assert "only a default" in describe_metering([plain]) and "WHYREC_CPU_WATTS" in describe_metering([plain])
    for name, value in {"PUE": "1.5", "CPU_WATTS": "200", "MEMORY_WATTS": "3"}.items():
        monkeypatch.setenv(f"WHYREC_{name}", value)
    said = describe_metering([given := metered()])
    assert "assumes 200 W for the processor at full load and 3 W for memory" in said
    assert "PUE of 1.5" in said and "default" not in said
    assert "do not compare" in describe_metering([plain, given])


def test_a_run_keeps_the_settings(store, monkeypatch):
    monkeypatch.setenv("WHYREC_PUE", "1.4")
    run = whyrec.train("restaurants", "random")
    monkeypatch.delenv("WHYREC_PUE")
    assert whyrec.open_run(run.id).manifest.assumptions[0].pue == 1.4


@pytest.mark.parametrize(("name", "value"), [("PUE", "0.5"), ("PUE", "1,5"), ("CPU_WATTS", "nan")])
def test_a_bad_setting_is_refused_before_any_training(monkeypatch, name, value):
    monkeypatch.setenv(f"WHYREC_{name}", value)
    with pytest.raises(whyrec.SettingError, match=f"WHYREC_{name} must be a number"):
        whyrec.train("gallery", "random", force=True)


@pytest.mark.parametrize(("chip", "origin"), [("Apple M2", "listed"), ("Apple M9", "default")])
def test_apple_silicon_is_looked_up_and_never_taken_for_85_watts(machine, monkeypatch, chip, origin):
    monkeypatch.setattr(resource_tracker, "is_mac_os", lambda: True)
    monkeypatch.setattr("codecarbon.emissions_tracker.count_physical_cpus", lambda: 1)
    monkeypatch.setattr(
        sensors, "platform", Mock(wraps=platform, system=lambda: "Darwin", machine=lambda: "arm64")
    )
    machine(chip)
    (assumed,) = metered().assumptions
    assert assumed.cpu_origin == origin
    assert assumed.cpu_watts == (22 if origin == "listed" else cpu.DEFAULT_POWER_PER_CORE * cpu.count_cpus())


def test_counters_outrank_a_given_wattage(machine, monkeypatch):
    monkeypatch.setattr(resource_tracker, "is_linux_os", lambda: True)
    monkeypatch.setattr(cpu, "is_rapl_available", lambda: True)
    monkeypatch.setattr("codecarbon.external.hardware.IntelRAPL", Mock())
    machine("Intel Core i7-8700")
    found = EnergySensor("cpu", MeterSettings(cpu_watts=200))
    assert (found.sources.cpu, found.assumptions.cpu_watts) == ("measured", None)


def test_finished_tasks_are_let_go():
    reader = EnergySensor("cpu", MeterSettings())
    reader.start()
    assert len(reader._tracker._tasks) == 1
    assert reader.stop() > 0 and not reader._tracker._tasks


@pytest.mark.parametrize(("numba", "warned"), [("4", True), ("1", False)])
def test_a_thread_limit_that_binds_only_the_rivals_is_recorded(monkeypatch, numba, warned):
    with monkeypatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("NUMBA_NUM_THREADS", numba)
        meter = Meter("cpu")
        meter.hardware = EnergySensor("cpu", MeterSettings()).hardware
    assert ("OMP_NUM_THREADS holds" in describe_metering([meter.provenance])) == warned
