"""The jobs that pass a visitor's photo or wish through an encoder."""

from functools import cached_property
from typing import Any

from PIL import Image
from pydantic import Field

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.devices import enough_memory, resolve_device
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.jobs.job import Job, Result
from whyrec.metering.recorder import Listener
from whyrec.photos.explain.regions import CellEmbeddings
from whyrec.photos.image_encoder import load_dataset_encoder
from whyrec.photos.words.text_encoder import load_text_encoder
from whyrec.store.jobs import JobRecord

_PHOTO = "photo.png"


class _Encode(Job[Result]):
    """A job for one of a dataset's encoders. Any `image` reaches the worker as a file."""

    dataset: DatasetInfo
    image: Image.Image | None = Field(None, exclude=True)

    @cached_property
    def id(self) -> str:
        pixels = [str(self.image.size).encode(), self.image.tobytes()] if self.image else []
        return fingerprint(type(self).__name__.encode(), self.model_dump_json().encode(), *pixels)

    @property
    def dataset_name(self) -> str:
        return self.dataset.name

    def write_inputs(self, record: JobRecord) -> None:
        if self.image:
            with record.new_file(_PHOTO) as path:
                self.image.save(path, compress_level=1)


class EncodePhoto(_Encode[CellEmbeddings]):
    """Give the image encoder's output for each region of a photo."""

    def work(self, record: JobRecord, listener: Listener) -> None:
        with enough_memory(device := resolve_device("auto")):
            encoder = load_dataset_encoder(self.dataset, device)
            subject, style = encoder.regions([open_photo(record.path / _PHOTO)])
        record.write_result(subject=subject[0], style=style[0])

    def read_result(self, record: JobRecord) -> Any:
        saved = record.read_result()
        return saved["subject"], saved["style"]


class EmbedMeaning(_Encode[Any]):
    """Give the text encoder's vector for a `wish`, or else the meaning and the texture of a photo."""

    wish: str | None = None

    def work(self, record: JobRecord, listener: Listener) -> None:
        with enough_memory(device := resolve_device("auto")):
            encoder = load_text_encoder(self.dataset.text_encoder, device)
            if self.wish is None:
                meaning, texture = encoder.embed([open_photo(record.path / _PHOTO)])
                record.write_result(meaning=meaning[0], texture=texture[0])
            else:
                record.write_result(meaning=encoder.embed_wish(self.wish))

    def read_result(self, record: JobRecord) -> Any:
        saved = record.read_result()
        return (saved["meaning"], saved.get("texture")) if self.wish is None else saved["meaning"]
