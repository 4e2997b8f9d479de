"""`whyrec.doctor`: what this machine will do, and why. Run as a module, it prints its findings as JSON."""

import json
import os
import platform
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from whyrec.arguments import public
from whyrec.devices import gpu_obstacle, resolve_device
from whyrec.errors import SettingError
from whyrec.metering.meter import Meter
from whyrec.metering.sensors import MeterSettings
from whyrec.metering.usage import DISTURBING_CORES, Provenance
from whyrec.model import Model
from whyrec.photos.pretrained import cached_weights
from whyrec.store.datasets import list_datasets
from whyrec.store.files import is_read_only
from whyrec.store.paths import home
from whyrec.training.registry import MODELS
from whyrec.tsetlin import cuda

# For the runs of a first launch, and an import or two.
_BYTES_NEEDED = 1e9
_COUNTERS = Path("/sys/class/powercap")
_PIP = "python -m pip install"


class Finding(NamedTuple):
    """One fact about this machine, with a `command` that mends it where one can."""

    topic: str
    subject: str
    finding: str
    command: str = ""


@public
def doctor() -> pd.DataFrame:
    """Say what this machine will do, and why: each model's device, the energy, the store and the encoders.

    It looks in a process of its own, takes some seconds, and downloads nothing.

    Returns:
        [topic, subject, finding, command]. `command` is empty, or mends what is missing.

    Examples:
        >>> list(whyrec.doctor().columns)
        ['topic', 'subject', 'finding', 'command']
    """
    MeterSettings.from_environment()
    home()
    command = [sys.executable, "-P", "-m", __name__]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if ended.returncode:
        last_line = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        problem = f"whyrec's libraries do not start here ({last_line or f'code {ended.returncode}'})."
        raise SettingError(f"{problem} Install whyrec in a new environment.")
    return pd.DataFrame(json.loads(ended.stdout.splitlines()[-1]), columns=Finding._fields)


def examine_machine() -> list[Finding]:
    """Run the meter for a second in this process, and return the findings on every topic."""
    with Meter(resolve_device("auto")) as meter:
        time.sleep(1)
    provenance = meter.provenance
    return [
        *_device_findings(provenance),
        *_energy_findings(provenance),
        *_machine_findings(provenance),
        *_store_findings(),
        *_encoder_findings(),
        *_library_findings(),
    ]


def _set_variable_command(name: str, value: str) -> str:
    return f"$env:{name} = '{value}'" if platform.system() == "Windows" else f"export {name}={value}"


def _machine_findings(provenance: Provenance) -> Iterator[Finding]:
    system, hardware = platform.system(), provenance.hardware
    words = f"{system} on {platform.machine()}, with Python {platform.python_version()}."
    yield Finding("Machine", "System", words + ("" if system == "Linux" else " whyrec is untried on it."))
    words = f"{hardware.cpu_model or 'Unknown'}, with {os.cpu_count()} threads."
    yield Finding("Machine", "Processor", f"{words} {hardware.thread_limit_warning}".strip())


def _device_findings(provenance: Provenance) -> Iterator[Finding]:
    gpu_name = provenance.hardware.gpu_model
    groups: dict[tuple[str, str], list[str]] = {}
    for models in MODELS.values():
        for name, model in models.items():
            groups.setdefault(_training_device(model, gpu_name), []).append(name)
    groups.setdefault(_torch_device(gpu_name), []).append("the photo encoder")
    for (words, command), names in groups.items():
        yield Finding("Where each model trains", ", ".join(names), words, command)


def _torch_device(gpu_name: str | None) -> tuple[str, str]:
    """Say where PyTorch will train and why, with a command that would enable the GPU, or ""."""
    if not (problem := gpu_obstacle()):
        return f"On the GPU ({gpu_name or 'CUDA'}), through PyTorch.", ""
    if not gpu_name:
        return f"On the CPU: {problem}.", ""
    return (
        f"On the CPU, though the driver lists {gpu_name}: {problem}. "
        "It needs a build for this card and driver.",
        f"{_PIP} uv; python -m uv pip install --reinstall --torch-backend auto torch torchvision",
    )


def _training_device(model: type[Model], gpu_name: str | None) -> tuple[str, str]:
    """Say where device "auto" trains a model and why, with a command that would enable the GPU, or ""."""
    if model.uses_torch:
        return _torch_device(gpu_name)
    if not getattr(model, "uses_machine", False):
        return "On the CPU: they have no use for a GPU.", ""
    if problem := gpu_obstacle():
        return f"On the CPU, by whyrec’s Tsetlin engine. Its GPU kernel cannot run: {problem}.", ""
    if problem := cuda.why_unavailable():
        return f"On the CPU. The GPU kernel cannot run: {problem}.", f'{_PIP} ".[cuda]"'
    if model.device_for("auto") == "cuda":
        return "On the GPU, by whyrec’s own kernel, which `make gpu` timed as the faster here.", ""
    return "On the CPU, unless you ask for device 'cuda', or `make gpu` times the GPU as faster.", ""


def _energy_findings(provenance: Provenance) -> Iterator[Finding]:
    if not provenance.assumptions:
        words = "codecarbon does not start, so energy is not measured."
        yield Finding("Energy", "The meter", f"{words} Look for a fault in .codecarbon.config.")
        return
    (assumed,) = provenance.assumptions
    words, command = "Measured, by its power counters.", ""
    if assumed.cpu_watts:
        origin = {
            "given": "as WHYREC_CPU_WATTS says",
            "listed": "its rating in codecarbon’s table",
            "default": "which is only a default: codecarbon does not know it",
        }[assumed.cpu_origin or "default"]
        words = f"Estimated from its load, with {assumed.cpu_watts:g} W at full load, {origin}."
        if any(_COUNTERS.glob("intel-rapl:*/energy_uj")):
            words += " It has counters that only root may read. Opening them lets every user watch its power."
            command = f"sudo chmod a+r {_COUNTERS}/intel-rapl:*/energy_uj"
        elif assumed.cpu_origin == "default":
            words += " Put its rated watts in place of 65."
            command = _set_variable_command("WHYREC_CPU_WATTS", "65")
    yield Finding("Energy", "Processor", words, command)

    words = "Measured, by the board’s counters."
    if assumed.memory_watts:
        origin = "as WHYREC_MEMORY_WATTS says" if assumed.memory_given else "from its size"
        words = f"Estimated at a steady {assumed.memory_watts:g} W, {origin}."
    yield Finding("Energy", "Memory", words)
    words = {
        "measured": "Measured by its driver, in the runs that use it.",
        "unused": "No run uses one, so none is counted.",
    }.get(provenance.energy.gpu, "Not measured: its driver reports no power.")
    yield Finding("Energy", "GPU", words)
    words = f"Energy is multiplied by a PUE of {assumed.pue:g}."
    yield Finding("Energy", "Cooling", words if assumed.pue != 1 else "Not counted. WHYREC_PUE adds a share.")
    cores = provenance.other_cores or 0
    outcome = "A run would be marked as disturbed." if cores >= DISTURBING_CORES else "That is quiet enough."
    yield Finding("Energy", "Other work", f"It kept {cores:.1f} cores busy just now. {outcome}")


def _store_findings() -> Iterator[Finding]:
    store = home()
    nearest = next(path for path in (store, *store.parents) if path.exists())
    free = shutil.disk_usage(nearest).free
    words, command = f"{free / 1e9:,.1f} GB is free.", ""
    if is_read_only():
        words += " whyrec was started read-only."
    elif not os.access(nearest, os.W_OK) or free < _BYTES_NEEDED:
        words += " That is little." if free < _BYTES_NEEDED else " You may not write to it."
        command = _set_variable_command("WHYREC_HOME", "another-folder")
    yield Finding("Store", str(store), words, command)


def _is_downloaded(encoder: str) -> bool:
    if Path(encoder).is_dir():
        return True
    name = encoder.rpartition(":")[2]
    # timm's own models are named without their owner.
    repository = name if "/" in name else f"timm/{name}"
    try:
        return cached_weights(repository) is not None
    except ValueError:
        # It is no name on the hub, so it was a folder.
        return False


def _encoder_findings() -> Iterator[Finding]:
    users: dict[str, list[str]] = {}
    for info in list_datasets("photos"):
        for encoder in filter(None, (info.encoder, info.text_encoder)):
            users.setdefault(encoder, []).append(info.name)
    for encoder, datasets in users.items():
        use = f"New photos or words for {', '.join(datasets)} need it."
        if _is_downloaded(encoder):
            yield Finding("Encoders", encoder, f"At hand. {use}")
        elif Path(encoder).is_absolute():
            yield Finding("Encoders", encoder, f"This folder is missing. {use}")
        else:
            command = f'whyrec prepare "{datasets[0]}"'
            yield Finding("Encoders", encoder, f"Not at hand, so its first use downloads it. {use}", command)


def _library_findings() -> Iterator[Finding]:
    try:
        yield Finding("Libraries", "LightGBM", f"Version {import_module('lightgbm').__version__} loads.")
    except OSError:
        command = {"Darwin": "brew install libomp", "Linux": "sudo apt-get install libgomp1"}.get(
            platform.system(), "winget install Microsoft.VCRedist.2015+.x64"
        )
        yield Finding("Libraries", "LightGBM", "It finds no OpenMP runtime, so gbdt and tree fail.", command)
    if find_spec("distributed"):
        yield Finding("Libraries", "Dask", "Installed, so work can be spread over a cluster.")
    else:
        yield Finding("Libraries", "Dask", "Not installed. Only a cluster needs it.", f'{_PIP} ".[dask]"')


if __name__ == "__main__":
    print(json.dumps(examine_machine()))
