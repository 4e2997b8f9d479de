"""How long each Tsetlin model took on the CPU and on a GPU, which `make gpu` measures for device "auto"."""

from contextlib import suppress

from whyrec.errors import DamagedError
from whyrec.store.files import read_json, write_json
from whyrec.store.paths import folder, home

_FILE = "device_timings.json"


def _timings() -> dict[str, dict[str, dict[str, float]]]:
    """Return the seconds by model, hardware and device. A missing or damaged file holds none."""
    with suppress(DamagedError):
        return read_json(home() / _FILE).get("seconds", {})
    return {}


def save_timings(model: str, hardware: str, cpu_seconds: float, gpu_seconds: float) -> None:
    timings = _timings()
    timings.setdefault(model, {})[hardware] = {"cpu": cpu_seconds, "cuda": gpu_seconds}
    write_json(folder() / _FILE, {"seconds": timings})


def hardware_with_faster_gpu(model: str) -> list[str]:
    """List the hardware on which a model was timed, and trained faster on the GPU."""
    timings = _timings().get(model, {})
    return [hardware for hardware, seconds in timings.items() if seconds["cuda"] < seconds["cpu"]]
