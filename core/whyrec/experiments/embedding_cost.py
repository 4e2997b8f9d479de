"""What embedding a dataset's photos costs on this machine. It is done once, for all models."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PIL import Image

from whyrec.data.dataset_info import DatasetInfo
from whyrec.devices import enough_memory, resolve_device
from whyrec.errors import DamagedError, DataError
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.metering.meter import Meter, training_lock
from whyrec.metering.usage import Measurement
from whyrec.photos.encoder import encoder_of
from whyrec.photos.words.text_encoder import load_text_encoder
from whyrec.store.datasets import dataset_lock, open_photos
from whyrec.store.files import read_json, reading, write_json
from whyrec.store.paths import folder, home

SAMPLE = 64


class EmbeddingCost(Measurement):
    """For all the photos, scaled up from a `sample` of so many.

    `words` is the further cost of their meanings, which only `taste` and the words need.
    """

    sample: int
    words: Measurement | None = None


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
    """Embed an even sample of the photos again, under the meter. It needs the encoders' weights."""
    if info.encoder is None:
        raise DataError(f"{info.name!r} came with ready embeddings, so their cost is not known here.")
    data, device = open_photos(info), resolve_device(device)
    rows = range(0, len(data.table), max(1, len(data.table) // SAMPLE))[:SAMPLE]
    files = list(filter(None, map(data.file, rows)))
    scale, words = len(data.table) / len(files), None

    def measured(embed: Callable[[list[Image.Image]], object]) -> Measurement:
        embed([open_photo(files[0])])
        with Meter(device) as meter, meter.charging("embedding"):
            embed([open_photo(file) for file in files])
        return meter.reading("embedding", scale)

    with enough_memory(device), training_lock():
        image = measured(encoder_of(info, device).embed)
        if info.text_encoder:
            words = measured(load_text_encoder(info.text_encoder, device).embed)
    cost = EmbeddingCost(**dict(image), sample=len(files), words=words)
    with dataset_lock(info):
        write_json(_path(info), cost.model_dump())
