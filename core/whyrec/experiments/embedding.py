"""What embedding a dataset's photos costs on this machine. It is done once, for all models."""

from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from whyrec.data.info import DatasetInfo
from whyrec.data.library import open_dataset
from whyrec.data.photo_data import PhotoData
from whyrec.data.reading.images import open_photo
from whyrec.devices import enough_memory, resolve_device
from whyrec.errors import DamagedError, DataError
from whyrec.metering.meter import Meter
from whyrec.photos.encoder import load_encoder
from whyrec.runs.training import machine_lock
from whyrec.storage.files import read_json, write_json
from whyrec.storage.home import folder

SAMPLE = 64


def _path(info: DatasetInfo) -> Path:
    return folder("experiments") / f"embedding-{info.fingerprint}.json"


def embedding_cost(info: DatasetInfo) -> dict[str, Any] | None:
    """Seconds and kwh for all the photos, scaled from a `sample`, with `Meter.provenance`."""
    with suppress(DamagedError):
        return read_json(_path(info))
    return None


def measure_embedding(info: DatasetInfo, device: str = "auto") -> None:
    """Embed an even sample of the photos again, under the meter. It needs the encoder's weights."""
    if info.encoder is None:
        raise DataError(f"{info.name!r} came with ready embeddings, so their cost is not known here.")
    data, device = cast(PhotoData, open_dataset(info)), resolve_device(device)
    rows = range(0, len(data.table), max(1, len(data.table) // SAMPLE))[:SAMPLE]
    files = list(filter(None, map(data.file, rows)))
    with enough_memory(device), machine_lock():
        encoder = load_encoder(info.encoder, device)
        encoder.embed([open_photo(files[0])])
        with Meter(device) as meter, meter.charging("embedding"):
            encoder.embed([open_photo(file) for file in files])
    scale = len(data.table) / len(files)
    cost = {name: value and value * scale for name, value in meter.cost("embedding").items()}
    write_json(_path(info), cost | {"sample": len(files)} | meter.provenance())
