"""Measurements on disk: races, studies, embedding costs, and the timings from which device "auto" chooses."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import DamagedError, unknown
from whyrec.store.datasets import dataset_lock
from whyrec.store.files import read_json, reading, write_json
from whyrec.store.paths import folder, home

# It is given a file's content and its path, for any message.
Parser = Callable[[dict[str, Any], Path], Any]
_TIMINGS = "device_timings.json"


def series_folder(series_id: str) -> Path:
    return home() / "experiments" / series_id


def series_ids() -> list[str]:
    return sorted(path.parent.name for path in home().glob("experiments/*/series.json"))


@lru_cache(maxsize=512)
def _read_cached(path: Path, written: int, parse: Parser) -> Any:
    with reading(path):
        return parse(read_json(path), path)


def _read_if_sound(path: Path, parse: Parser) -> Any:
    """Parse a file, or return None if it is missing or damaged, so that its work is done again."""
    with suppress(FileNotFoundError, DamagedError):
        return _read_cached(path, path.stat().st_mtime_ns, parse)
    return None


def read_series(series_id: str, parse: Parser) -> Any:
    if series_id not in (ids := series_ids()):
        raise unknown("race or study", series_id, ids)
    path = series_folder(series_id) / "series.json"
    return _read_cached(path, path.stat().st_mtime_ns, parse)


def read_series_result(series_id: str, index: int, parse: Parser) -> Any:
    """Parse the record of one run of a series, or return None if there is no sound one."""
    return _read_if_sound(series_folder(series_id) / f"{index}.json", parse)


def write_series_file(dataset: DatasetInfo, series_id: str, name: str | int, fields: dict[str, Any]) -> None:
    """Store a series' plan under the name "series", or the record of one of its runs under its index."""
    with dataset_lock(dataset):
        write_json(folder("experiments", series_id) / f"{name}.json", fields)


def dataset_of_series(series_id: str) -> DatasetInfo:
    """Return the dataset of a series, even if this whyrec does not know one of its models."""
    return read_series(series_id, lambda fields, path: DatasetInfo(**fields["recipes"][0]["dataset"]))


def embedding_cost_files() -> dict[str, Path]:
    """Return the file of each stored embedding cost, by the fingerprint of its dataset."""
    paths = home().glob("experiments/embedding-*.json")
    return {path.stem.removeprefix("embedding-"): path for path in paths}


def read_embedding_cost(dataset: DatasetInfo, parse: Parser) -> Any:
    """Parse a dataset's embedding cost, or return None if there is no sound record of it."""
    return _read_if_sound(home() / "experiments" / f"embedding-{dataset.fingerprint}.json", parse)


def write_embedding_cost(dataset: DatasetInfo, fields: dict[str, Any]) -> None:
    with dataset_lock(dataset):
        write_json(folder("experiments") / f"embedding-{dataset.fingerprint}.json", fields)


def _timings() -> dict[str, dict[str, dict[str, float]]]:
    """Return the seconds by model, hardware and device. A missing or damaged file holds none."""
    with suppress(DamagedError):
        return read_json(home() / _TIMINGS).get("seconds", {})
    return {}


def save_timings(model: str, hardware: str, cpu_seconds: float, gpu_seconds: float) -> None:
    timings = _timings()
    timings.setdefault(model, {})[hardware] = {"cpu": cpu_seconds, "cuda": gpu_seconds}
    write_json(folder() / _TIMINGS, {"seconds": timings})


def hardware_with_faster_gpu(model: str) -> list[str]:
    """List the hardware on which a model was timed, and trained faster on the GPU."""
    timings = _timings().get(model, {})
    return [hardware for hardware, seconds in timings.items() if seconds["cuda"] < seconds["cpu"]]
