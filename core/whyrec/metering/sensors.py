"""Reading this machine's energy use, peak memory and background load.

The processor's and the memory's energy come from codecarbon's offline tracker, set up so that only whyrec's
own settings can change a figure. Only this file uses codecarbon's private attributes, which are why
pyproject.toml pins its version.
"""

import ctypes
import gc
import logging
import math
import os
import platform
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

import psutil

from whyrec.errors import SettingError
from whyrec.metering.usage import Assumptions, Hardware, Origin, Sources

# The modes in which codecarbon works a processor's power out from a wattage, and reads no counter.
_ESTIMATING_MODES = ("cpu_load", "constant")
# The system counts processor time in ticks, so fewer seconds than this may be rounding.
_CPU_TIME_RESOLUTION = 0.2
# Waiting for a disk is not work, and Linux counts a guest's time under "user" as well.
_NOT_WORK = ("idle", "iowait", "guest", "guest_nice")


@dataclass(frozen=True)
class MeterSettings:
    """The user's settings for the energy meter. A wattage is used only for a part with no counter."""

    pue: float = 1.0
    cpu_watts: float | None = None
    memory_watts: float | None = None

    @classmethod
    def from_environment(cls) -> "MeterSettings":
        return cls(
            _number_from_environment("WHYREC_PUE", 1, 10) or 1.0,
            _number_from_environment("WHYREC_CPU_WATTS", 0.1, 10_000),
            _number_from_environment("WHYREC_MEMORY_WATTS", 0.1, 10_000),
        )


def _number_from_environment(variable: str, least: float, most: float) -> float | None:
    if not (text := os.environ.get(variable, "").strip()):
        return None
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        raise SettingError(f"{variable} must be a number from {least} to {most:,}, or unset. It is {text!r}.")
    return value


def codecarbon_options(cpu_watts: float | None, memory_watts: float | None) -> dict[str, Any]:
    """Return every argument for codecarbon's tracker.

    codecarbon takes whatever it is not given from the user's environment and .codecarbon.config.
    """
    return {
        "pue": 1.0,
        "tracking_mode": "machine",
        "gpu_ids": None,
        "force_cpu_power": cpu_watts,
        "force_ram_power": memory_watts,
        "force_mode_constant": False,
        # It never measures Apple silicon, and only this makes it look the chip up rather than assume 85 W.
        "force_mode_cpu_load": (platform.system(), platform.machine()) == ("Darwin", "arm64"),
        "rapl_include_dram": False,
        "rapl_prefer_psys": False,
        # Its own CO2 and water are not used. With a fixed intensity it asks no web service for one.
        "force_carbon_intensity_g_co2e_kwh": 0.0,
        "wue": 0.0,
        "country_iso_code": "FRA",
        "region": None,
        "cloud_provider": None,
        "cloud_region": None,
        "electricitymaps_api_token": "",
        "use_national_grid_eso_api": False,
        "output_methods": [],
        "output_handlers": [],
        "emissions_endpoint": None,
        "live_output_file": None,
        # Intel Power Gadget and powermetrics each write a log there.
        "output_dir": tempfile.gettempdir(),
        "measure_power_secs": 15,
        "allow_multiple_runs": True,
        "log_level": "critical",
    }


@cache
def _offline_tracker(cpu_watts: float | None, memory_watts: float | None) -> Any:
    """Return a codecarbon tracker that has detected the processor and the memory, once for each process."""
    from codecarbon import OfflineEmissionsTracker
    from codecarbon.core.resource_tracker import ResourceTracker

    class TrackerWithoutGpus(OfflineEmissionsTracker):
        def _initialize_hardware_tracking(self) -> None:
            parts = ResourceTracker(self)
            parts.set_RAM_tracking()
            parts.set_CPU_tracking()

    # It logs before it reads `log_level`.
    logging.getLogger("codecarbon").setLevel(logging.CRITICAL)
    tracker = TrackerWithoutGpus(**codecarbon_options(cpu_watts, memory_watts))
    tracker.get_detected_hardware()
    return tracker


def _hardware_part(tracker: Any, kind: str) -> Any:
    """Return codecarbon's object for the "CPU" or the "RAM".

    It is None if there is no such part, or if a board's own counters stand in for it, as on a Raspberry Pi.
    """
    return next((part for part in tracker._hardware if type(part).__name__ == kind), None)


def _full_load_watts(tracker: Any) -> float | None:
    """Return the watts assumed for the processor at full load, or None if its power is measured."""
    cpu = _hardware_part(tracker, "CPU")
    return float(cpu._tdp) if cpu is not None and cpu._mode in _ESTIMATING_MODES else None


@cache
def _is_known_processor(model: str) -> bool:
    from codecarbon.core.cpu import TDP

    return bool(TDP()._get_cpu_power_from_registry(model))


def _openmp_limit() -> int | None:
    """Return OMP_NUM_THREADS if it allows fewer threads than Numba has, and otherwise None."""
    limit, numba = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"))
    kernels = int(numba) if numba.isdecimal() else os.cpu_count() or 1
    return int(limit) if limit.isdecimal() and int(limit) < kernels else None


class EnergySensor:
    """A reader of the energy used by the processor, the memory and, for "cuda", the GPU that is in use.

    The processor is measured on Linux with readable RAPL counters, on Windows 11 outside a virtual machine,
    with Intel Power Gadget, and on a Raspberry Pi 5. Elsewhere it is estimated from its load, and a processor
    that codecarbon does not know is taken as 4 W a thread.
    """

    def __init__(self, device: str, settings: MeterSettings) -> None:
        from whyrec.metering.gpu_sensor import GpuSensor, installed_gpus

        self.settings = settings
        self._tracker = _offline_tracker(None, settings.memory_watts)
        if settings.cpu_watts and _full_load_watts(self._tracker):
            self._tracker = _offline_tracker(settings.cpu_watts, settings.memory_watts)
        found = self._tracker.get_detected_hardware() | {"gpu_model": installed_gpus()}
        self.hardware = Hardware(**found, openmp_threads=_openmp_limit())
        # An idle GPU draws more than many a processor, and is no part of work on the CPU.
        self._gpu = GpuSensor() if device == "cuda" else None

    @property
    def assumptions(self) -> Assumptions:
        settings, memory = self.settings, _hardware_part(self._tracker, "RAM")
        origin: Origin | None = None
        if watts := _full_load_watts(self._tracker):
            listed = _is_known_processor(self.hardware.cpu_model or "")
            origin = "given" if settings.cpu_watts else "listed" if listed else "default"
        return Assumptions(
            pue=settings.pue,
            cpu_watts=watts,
            cpu_origin=origin,
            memory_watts=None if memory is None else round(memory.total_power().W, 3),
            memory_given=memory is not None and settings.memory_watts is not None,
        )

    @property
    def sources(self) -> Sources:
        return Sources(
            cpu="estimated" if _full_load_watts(self._tracker) else "measured",
            gpu=self._gpu.source if self._gpu else "unused",
            memory="measured" if _hardware_part(self._tracker, "RAM") is None else "estimated",
        )

    def start(self) -> None:
        self._tracker.start_task()
        if self._gpu:
            self._gpu.start()

    def stop(self) -> float:
        """Stop reading, and return the kWh used since `start`."""
        task = self._tracker.stop_task()
        # codecarbon keeps every task, which would grow without end in a long-lived worker.
        self._tracker._tasks.clear()
        gpu_kwh = self._gpu.stop() / 3.6e6 if self._gpu else 0.0
        return self.settings.pue * (float(task.energy_consumed) + gpu_kwh)


class PeakMemory:
    """The most main memory that this process has been seen to hold, above what it held at the start."""

    def __init__(self) -> None:
        # Memory that an earlier run freed stays in the process, and would make this one look smaller.
        gc.collect()
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)
        self._process = psutil.Process()
        self._start = self._process.memory_info().rss
        self.bytes = 0

    def sample(self) -> None:
        self.bytes = max(self.bytes, self._process.memory_info().rss - self._start)


def _other_processes_cpu_seconds() -> float:
    """Return the processor time that all other processes have used since the machine started."""
    times = psutil.cpu_times()._asdict()
    return sum(seconds for name, seconds in times.items() if name not in _NOT_WORK) - time.process_time()


class BackgroundLoad:
    """A measure of how busy other processes keep the machine while this one works.

    An open race page counts as other work. Another program's use of the same GPU is not detected.
    """

    def __init__(self) -> None:
        self._began, self._before = time.perf_counter(), _other_processes_cpu_seconds()

    def cores(self) -> float:
        """Return the mean number of cores that other processes have kept busy since this was made."""
        seconds = _other_processes_cpu_seconds() - self._before
        return seconds / (time.perf_counter() - self._began) if seconds > _CPU_TIME_RESOLUTION else 0.0
