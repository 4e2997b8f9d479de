"""codecarbon's offline tracker, set up so that nothing but whyrec's own settings can change a figure.

Only this file reads codecarbon's private attributes. They are why pyproject.toml pins its version.
"""

import logging
import math
import os
import platform
import tempfile
from dataclasses import dataclass
from functools import cache
from typing import Any

from whyrec.devices import gpu_index
from whyrec.errors import SettingError
from whyrec.metering.usage import Assumptions, Hardware, Origin, Source, Sources

# The modes in which codecarbon works a processor's power out from a wattage, and reads no counter.
_ESTIMATING = ("cpu_load", "constant")


@dataclass(frozen=True)
class MeterSettings:
    """The user's own. A wattage is used only for a part that has no counter."""

    pue: float = 1.0
    cpu_watts: float | None = None
    memory_watts: float | None = None

    @classmethod
    def from_environment(cls) -> "MeterSettings":
        return cls(
            _number("WHYREC_PUE", 1, 10) or 1.0,
            _number("WHYREC_CPU_WATTS", 0.1, 10_000),
            _number("WHYREC_MEMORY_WATTS", 0.1, 10_000),
        )


def _number(variable: str, least: float, most: float) -> float | None:
    if not (text := os.environ.get(variable, "").strip()):
        return None
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        raise SettingError(f"{variable} must be a number from {least} to {most:,}, or unset. It is {text!r}.")
    return value


def options(device: str, cpu_watts: float | None, memory_watts: float | None) -> dict[str, Any]:
    """codecarbon takes whatever it is not given from the user's environment and .codecarbon.config."""
    return {
        "pue": 1.0,
        "tracking_mode": "machine",
        "gpu_ids": [gpu_index()] if device == "cuda" else None,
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
def _offline(device: str, cpu_watts: float | None, memory_watts: float | None) -> Any:
    from codecarbon import OfflineEmissionsTracker

    # It logs before it reads `log_level`.
    logging.getLogger("codecarbon").setLevel(logging.CRITICAL)
    tracker = OfflineEmissionsTracker(**options(device, cpu_watts, memory_watts))
    tracker.get_detected_hardware()
    return tracker


def _part(tracker: Any, kind: str) -> Any:
    """None where there is no such part, or a board's own counters stand in for it, as on a Raspberry Pi."""
    return next((part for part in tracker._hardware if type(part).__name__ == kind), None)


def _full_load_watts(tracker: Any) -> float | None:
    """None where the processor is measured."""
    cpu = _part(tracker, "CPU")
    return float(cpu._tdp) if cpu is not None and cpu._mode in _ESTIMATING else None


@cache
def _is_listed(model: str) -> bool:
    from codecarbon.core.cpu import TDP

    return bool(TDP()._get_cpu_power_from_registry(model))


def _openmp_limit() -> int | None:
    limit, numba = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"))
    kernels = int(numba) if numba.isdecimal() else os.cpu_count() or 1
    return int(limit) if limit.isdecimal() and int(limit) < kernels else None


class Tracker:
    """Reads the machine's energy: the processor, the memory and, for "cuda", the one GPU that is in use."""

    def __init__(self, device: str, settings: MeterSettings) -> None:
        self.device, self.settings = device, settings
        self._inner = _offline(device, None, settings.memory_watts)
        if settings.cpu_watts and _full_load_watts(self._inner):
            self._inner = _offline(device, settings.cpu_watts, settings.memory_watts)
        self.hardware = Hardware(**self._inner.get_detected_hardware(), openmp_threads=_openmp_limit())

    @property
    def assumptions(self) -> Assumptions:
        settings, memory = self.settings, _part(self._inner, "RAM")
        origin: Origin | None = None
        if watts := _full_load_watts(self._inner):
            listed = _is_listed(self.hardware.cpu_model or "")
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
        gpu: Source = "not measured" if _part(self._inner, "GPU") is None else "measured"
        return Sources(
            cpu="estimated" if _full_load_watts(self._inner) else "measured",
            gpu=gpu if self.device == "cuda" else "unused",
            memory="measured" if _part(self._inner, "RAM") is None else "estimated",
        )

    def start(self) -> None:
        self._inner.start_task()

    def stop(self) -> float:
        """The kWh since `start`."""
        task = self._inner.stop_task()
        # codecarbon keeps every task, which would grow without end in a long-lived worker.
        self._inner._tasks.clear()
        # An idle GPU draws more than many a processor, and is no part of work on the CPU.
        unused = task.gpu_energy if self.device == "cpu" else 0
        return self.settings.pue * float(task.energy_consumed - unused)
