"""Turning pixels into embeddings with a timm model.

The whole photo is resized to the model's input, with no crop, so that a heat overlay covers all of it.
`subject` is the channel means of the last feature map. `style` is the channel means of every earlier map,
then the channel deviations of the first three.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from whyrec.data.info import DatasetInfo
from whyrec.data.reading.images import open_photo
from whyrec.errors import DamagedError, DataError, SettingError, unknown
from whyrec.storage.files import atomic_file, reading, writing
from whyrec.storage.fingerprint import fingerprint

if TYPE_CHECKING:
    from torch import Tensor

DEFAULT_ENCODER = "resnet50.a1_in1k"
GRID = 7
_DEVIATION_MAPS = 3
_CHUNK = 128


class Encoder:
    def __init__(self, name: str, device: str) -> None:
        import timm

        local = Path(name).is_dir()
        if not local and ":" not in name and not timm.is_model(name):
            raise unknown("encoder", name, timm.list_pretrained())
        try:
            source = f"local-dir:{name}" if local else name
            network = timm.create_model(source, pretrained=True, features_only=True)
        except Exception as error:
            cause = str(error).splitlines()[0][:160] if str(error) else type(error).__name__
            raise SettingError(
                f"Cannot load encoder {name!r} ({cause}). A name needs the model hub once; "
                "a folder needs timm's config.json and model.safetensors."
            ) from error
        self.name, self.device = name, device
        self.network = network.eval().to(device)
        # timm wraps transformers to expose their feature maps, and the wrapper has no configuration.
        self.config = timm.data.resolve_model_data_config(getattr(network, "model", network))

    def _maps(self, images: Sequence[Image.Image]) -> list["Tensor"]:
        """Feature maps [photos, channels, height, width], earliest first."""
        import torch

        _, height, width = self.config["input_size"]
        pixels = np.stack(
            [np.asarray(image.resize((width, height), Image.Resampling.BICUBIC)) for image in images]
        )
        scaled = (pixels / np.float32(255) - np.float32(self.config["mean"])) / np.float32(self.config["std"])
        with torch.inference_mode():
            maps = self.network(torch.from_numpy(scaled).to(self.device).permute(0, 3, 1, 2))
        channels_last = getattr(self.network, "output_fmt", "NCHW") == "NHWC"
        return [layer.permute(0, 3, 1, 2) if channels_last else layer for layer in maps]

    def regions(self, images: Sequence[Image.Image], grid: int = GRID) -> tuple[np.ndarray, np.ndarray]:
        """Subject and style for each cell, [photos, grid * grid, n]. Their mean is the embedding."""
        import torch

        def cells(layer: "Tensor") -> "Tensor":
            pooled = torch.nn.functional.adaptive_avg_pool2d(layer, grid).flatten(2)
            # Cells overlap where the grid does not divide the map, which would bias their mean.
            return pooled - pooled.mean(2, keepdim=True) + layer.mean((2, 3))[..., None]

        *early, last = self._maps(images)
        style = [cells(layer) for layer in early or [last]]
        for layer in early[:_DEVIATION_MAPS]:
            # A deviation is the mean of squared differences divided by itself, so it splits over cells too.
            squares = cells((layer - layer.mean((2, 3), keepdim=True)).square())
            style.append(squares / squares.mean(2, keepdim=True).clamp_min(1e-12).sqrt())
        return cells(last).mT.cpu().numpy(), torch.cat(style, dim=1).mT.cpu().numpy()

    def embed(self, images: Sequence[Image.Image]) -> tuple[np.ndarray, np.ndarray]:
        """Subject and style, float16 [photos, n]."""
        size = 64 if self.device == "cuda" else 8
        batches = [
            self.regions(images[start : start + size], grid=1) for start in range(0, len(images), size)
        ]
        subject, style = (
            np.concatenate(part)[:, 0].clip(-6e4, 6e4).astype(np.float16) for part in zip(*batches)
        )
        return subject, style

    def embed_files(
        self, files: Sequence[Path], checkpoints: Path, progress: Callable[[str, float], None]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Like `embed`. Each finished chunk is kept in `checkpoints`, so an interrupted call resumes."""
        chunks = []
        for start in range(0, len(files), _CHUNK):
            progress("Embedding photos", start / len(files))
            chunk = files[start : start + _CHUNK]
            saved = checkpoints / f"{fingerprint(self.name.encode(), *map(Path.read_bytes, chunk))}.npz"
            try:
                with reading(saved), np.load(saved) as arrays:
                    chunks.append(tuple(arrays.values()))
            except DamagedError:
                chunks.append(self.embed([open_photo(file) for file in chunk]))
                with writing(saved):
                    checkpoints.mkdir(parents=True, exist_ok=True)
                    with atomic_file(saved) as draft, draft.open("wb") as file:
                        np.savez(file, *chunks[-1])
        subject, style = map(np.concatenate, zip(*chunks))
        return subject, style


@lru_cache(maxsize=2)
def load_encoder(name: str, device: str = "cpu") -> Encoder:
    return Encoder(name, device)


def encoder_of(info: DatasetInfo) -> Encoder:
    if info.encoder is None:
        raise DataError(
            f"{info.name!r} came with ready embeddings, so it has no encoder to read pixels with."
        )
    return load_encoder(info.encoder)
