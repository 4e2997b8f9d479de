"""What embedding a dataset's photos costs on this machine. It is done once, for all models."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PIL import Image

from whyrec.data.dataset_info import DatasetInfo
from whyrec.devices import enough_memory, resolve_device
from whyrec.errors import DataError
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.metering.meter import Meter
from whyrec.metering.usage import Measurement
from whyrec.photos.image_encoder import load_dataset_encoder
from whyrec.photos.words.text_encoder import load_text_encoder
from whyrec.store.datasets import open_photos
from whyrec.store.experiments import read_embedding_cost, write_embedding_cost
from whyrec.store.paths import training_lock

SAMPLE = 64


class EmbeddingCost(Measurement):
    """The cost of embedding all of a dataset's photos, scaled up from a `sample` of so many.

    `words` is the further cost of the text encoder's embeddings, which full inputs and the words need.
    """

    sample: int
    words: Measurement | None = None


def stored_embedding_cost(info: DatasetInfo) -> EmbeddingCost | None:
    return read_embedding_cost(info, _parse_cost)


def _parse_cost(fields: dict[str, Any], path: Path) -> EmbeddingCost:
    return EmbeddingCost(**fields)


def measure_embedding(info: DatasetInfo, device: str = "auto") -> None:
    """Embed an even sample of the photos under the meter, and store the cost. It needs the encoders."""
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
        image = measured(load_dataset_encoder(info, device).embed)
        if info.text_encoder:
            words = measured(load_text_encoder(info.text_encoder, device).embed)
    cost = EmbeddingCost(**dict(image), sample=len(files), words=words)
    write_embedding_cost(info, cost.model_dump())
