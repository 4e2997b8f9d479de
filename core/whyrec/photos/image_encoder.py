"""The image encoder, which turns pixels into embeddings with a timm model.

The whole photo is resized to the model's input, with no crop, so that a heat overlay covers all of it.
`subject` is the model's own pooled embedding. `style` is the channel means of up to four earlier feature
maps, then the channel deviations of the first three. Datasets that are not `pooled` took the channel means
of the last map for their subject, and their uploads are read in the same way.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.errors import DataError, SettingError, unknown
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.photos.pretrained import cached_weights, pinned_revision
from whyrec.store.checkpoints import checkpointed

if TYPE_CHECKING:
    from torch import Tensor

DEFAULT_ENCODER = "resnet50.a1_in1k"
GRID = 7
_MAPS, _DEVIATION_MAPS = 5, 3
_CHUNK = 128


class ImageEncoder:
    """A pretrained timm model, given by name or folder, that embeds images."""

    def __init__(self, name: str, device: str, pooled: bool = True) -> None:
        import timm

        local = Path(name).is_dir()
        if not local and ":" not in name and not timm.is_model(name):
            raise unknown("encoder", name, timm.list_pretrained())
        try:
            source, overlay = (f"local-dir:{name}", {}) if local else _hub_source(name)
            network = timm.create_model(
                source, pretrained=True, pretrained_cfg_overlay=overlay, features_only=not pooled
            )
        except Exception as error:
            cause = str(error).splitlines()[0][:160] if str(error) else type(error).__name__
            raise SettingError(
                f"Cannot load encoder {name!r} ({cause}). A name needs the model hub once; "
                "a folder needs timm's config.json and model.safetensors."
            ) from error
        self.name, self.device, self.pooled = name, device, pooled
        self.network = network.eval().to(device)
        self._channels_last = getattr(network, "output_fmt", "NCHW") == "NHWC"
        # timm wraps transformers to expose their feature maps, and the wrapper has no configuration.
        self.config = timm.data.resolve_model_data_config(getattr(network, "model", network))

    def _to_tensor(self, images: Sequence[Image.Image]) -> "Tensor":
        """Resize and normalise images into the network's input, [photos, 3, height, width]."""
        import torch

        _, height, width = self.config["input_size"]
        resized = [image.resize((width, height), Image.Resampling.BICUBIC) for image in images]
        pixels = np.stack([np.asarray(image) for image in resized])
        scaled = (pixels / np.float32(255) - np.float32(self.config["mean"])) / np.float32(self.config["std"])
        return torch.from_numpy(scaled).to(self.device).permute(0, 3, 1, 2)

    def _feature_maps(self, pixels: "Tensor") -> tuple["Tensor", list["Tensor"]]:
        """Run the network, and return the input of its head and up to five feature maps.

        Each map is [photos, channels, height, width], and the earliest is first.
        """
        network = self.network
        if not self.pooled:
            maps = [layer.permute(0, 3, 1, 2) if self._channels_last else layer for layer in network(pixels)]
            return maps[-1], maps
        if hasattr(network, "forward_intermediates"):
            final, maps = network.forward_intermediates(pixels)
        else:
            # Older families, such as Inception, only name the modules that give their maps.
            maps = []
            with ExitStack() as hooks:
                for stage in network.feature_info:
                    module = network.get_submodule(stage["module"])
                    hooks.enter_context(module.register_forward_hook(lambda _, __, out: maps.append(out)))
                final = network.forward_features(pixels)
        spaced = np.linspace(0, len(maps) - 1, min(_MAPS, len(maps))).round().astype(int)
        return final, [maps[index] for index in spaced]

    def _subject_cells(self, final: "Tensor", size: Sequence[int], grid: int) -> "Tensor":
        """Return the subject embedding of each grid cell, [photos, n, cells].

        It is the head's output, were the whole photo like that cell. `size` is that of the last map.
        """
        import torch

        whole = self.network.forward_head(final, pre_logits=True)[..., None]
        if grid == 1:
            return whole
        axis = -1 if final.ndim == 3 or self._channels_last else 1
        # A transformer's class tokens come before its patches.
        layer = final.movedim(axis, 1).flatten(2)[..., -size[0] * size[1] :].unflatten(2, size)
        heads = []
        for cell in _pool_to_cells(layer, grid).unbind(2):
            uniform = cell.view(len(cell), *[1] * (final.ndim - 2), -1).movedim(-1, axis).expand_as(final)
            heads.append(self.network.forward_head(uniform.contiguous(), pre_logits=True))
        cells = torch.stack(heads, dim=2)
        return cells - cells.mean(2, keepdim=True) + whole

    def regions(self, images: Sequence[Image.Image], grid: int = GRID) -> tuple[np.ndarray, np.ndarray]:
        """Return the subject and style embeddings of each grid cell, both [photos, grid * grid, n].

        The mean over a photo's cells is its embedding.
        """
        import torch

        with torch.inference_mode():
            final, (*early, last) = self._feature_maps(self._to_tensor(images))
            if self.pooled:
                subject = self._subject_cells(final, last.shape[2:], grid)
            else:
                subject = _pool_to_cells(last, grid)
        style = [_pool_to_cells(layer, grid) for layer in early or [last]]
        for layer in early[:_DEVIATION_MAPS]:
            # A deviation is the mean of squared differences divided by itself, so it splits over cells too.
            squares = _pool_to_cells((layer - layer.mean((2, 3), keepdim=True)).square(), grid)
            style.append(squares / squares.mean(2, keepdim=True).clamp_min(1e-12).sqrt())
        return subject.mT.cpu().numpy(), torch.cat(style, dim=1).mT.cpu().numpy()

    def embed(self, images: Sequence[Image.Image]) -> tuple[np.ndarray, np.ndarray]:
        """Return the subject and style embeddings of images, both float16 [photos, n]."""
        size = 64 if self.device == "cuda" else 8
        starts = range(0, len(images), size)
        batches = [self.regions(images[start : start + size], grid=1) for start in starts]
        subject, style = (
            np.concatenate(part)[:, 0].clip(-6e4, 6e4).astype(np.float16) for part in zip(*batches)
        )
        return subject, style

    def embed_files(
        self, files: Sequence[Path], checkpoints: Path, progress: Callable[[str, float], None]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Embed image files as `embed` does, saving checkpoints so that an interrupted call resumes."""
        reader = f"{'pooled ' if self.pooled else ''}{self.name}"
        report = partial(progress, "Embedding photos")
        subject, style = embed_in_chunks(self.embed, reader, files, checkpoints, report)
        return subject, style


def _hub_source(name: str) -> tuple[str, dict[str, str]]:
    """Return timm's name and `pretrained_cfg_overlay` for cached weights, or else for the pinned ones."""
    from timm.models import get_pretrained_cfg

    if name.startswith("hf-hub:") and "@" not in name:
        weights = cached_weights(name.removeprefix("hf-hub:"))
        return f"local-dir:{weights.parent}" if weights and weights.with_name(
            "config.json"
        ).exists() else name, {}
    if ":" in name or not (repository := getattr(get_pretrained_cfg(name), "hf_hub_id", None)):
        return name, {}
    if weights := cached_weights(repository):
        return name, {"file": str(weights)}
    return name, {"hf_hub_id": f"{repository}@{pinned_revision(repository)}"}


def _pool_to_cells(layer: "Tensor", grid: int) -> "Tensor":
    """Average a feature map over a grid, [photos, channels, grid * grid], keeping the map's mean."""
    from torch.nn.functional import adaptive_avg_pool2d

    mean = layer.mean((2, 3))[..., None]
    if grid == 1:
        return mean
    pooled = adaptive_avg_pool2d(layer, grid).flatten(2)
    # Cells overlap where the grid does not divide the map, which would bias their mean.
    return pooled - pooled.mean(2, keepdim=True) + mean


def _embed_files(embed: Callable[[list[Image.Image]], Any], files: Sequence[Path]) -> Any:
    return embed([open_photo(file) for file in files])


def embed_in_chunks(
    embed: Callable[[list[Image.Image]], tuple[np.ndarray, ...]],
    reader: str,
    files: Sequence[Path],
    checkpoints: Path,
    progress: Callable[[float], None],
) -> list[np.ndarray]:
    """Apply `embed` to image files a chunk at a time, reusing chunks that an earlier call finished.

    Each chunk is kept in `checkpoints`, under a hash of its photos and of `reader`, the encoder's name.
    """
    chunks = []
    for start in range(0, len(files), _CHUNK):
        progress(start / len(files))
        chunk = files[start : start + _CHUNK]
        key = fingerprint(reader.encode(), *map(Path.read_bytes, chunk))
        chunks.append(checkpointed(checkpoints, key, partial(_embed_files, embed, chunk)))
    return list(map(np.concatenate, zip(*chunks)))


@lru_cache(maxsize=2)
def load_encoder(name: str, device: str = "cpu", pooled: bool = False) -> ImageEncoder:
    return ImageEncoder(name, device, pooled)


def load_dataset_encoder(info: DatasetInfo, device: str = "cpu") -> ImageEncoder:
    """Load the image encoder that embedded a dataset, or raise if it came with ready embeddings."""
    if info.encoder is None:
        raise DataError(
            f"{info.name!r} came with ready embeddings, so it has no encoder to read pixels with."
        )
    return load_encoder(info.encoder, device, info.pooled)
