"""What embedding a dataset's photos costs on this machine. It is done once, for all models."""

from contextlib import suppress
from pathlib import Path

from whyrec.data.info import DatasetInfo
from whyrec.data.library import keeping, open_photos
from whyrec.data.reading.images import open_photo
from whyrec.devices import enough_memory, resolve_device
from whyrec.errors import DamagedError, DataError
from whyrec.metering.bills import Reading
from whyrec.metering.meter import Meter, machine_lock
from whyrec.photos.encoder import load_encoder
from whyrec.storage.files import read_json, reading, write_json
from whyrec.storage.home import folder, home

SAMPLE = 64


class EmbeddingCost(Reading):
    """For all the photos, scaled up from a `sample` of so many."""

    sample: int


def _path(info: DatasetInfo) -> Path:
    return folder("experiments") / f"embedding-{info.fingerprint}.json"


def embedding_files() -> dict[str, Path]:
    """Each stored cost, by the fingerprint of its dataset."""
    paths = home().glob("experiments/embedding-*.json")
    return {path.stem.removeprefix("embedding-"): path for path in paths}


def embedding_cost(info: DatasetInfo) -> EmbeddingCost | None:
    with suppress(DamagedError), reading(_path(info)):
        return EmbeddingCost(**read_json(_path(info)))
    return None


def measure_embedding(info: DatasetInfo, device: str = "auto") -> None:
    """Embed an even sample of the photos again, under the meter. It needs the encoder's weights."""
    if info.encoder is None:
        raise DataError(f"{info.name!r} came with ready embeddings, so their cost is not known here.")
    data, device = open_photos(info), resolve_device(device)
    rows = range(0, len(data.table), max(1, len(data.table) // SAMPLE))[:SAMPLE]
    files = list(filter(None, map(data.file, rows)))
    with enough_memory(device), machine_lock():
        encoder = load_encoder(info.encoder, device)
        encoder.embed([open_photo(files[0])])
        with Meter(device) as meter, meter.charging("embedding"):
            encoder.embed([open_photo(file) for file in files])
    cost = EmbeddingCost(**dict(meter.reading("embedding", len(data.table) / len(files))), sample=len(files))
    with keeping(info):
        write_json(_path(info), cost.model_dump())
