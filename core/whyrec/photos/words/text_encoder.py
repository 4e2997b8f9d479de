"""A SigLIP or CLIP model, which puts photos and text in one space. A vector there is a `meaning`.

A photo's `texture` is the mean of its patches a third of the way through the model's image half. That depth
told photographers apart best, on the validation photos of `flowers`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import DataError, SettingError
from whyrec.importers.photos.phrase_table import PROMPT
from whyrec.photos.pretrained import cached_weights, pinned_revision
from whyrec.photos.whitening import unit

DEFAULT_TEXT_ENCODER = "google/siglip-base-patch16-224"


def download_size(name: str) -> str:
    """Return how much a model's first use downloads, in words, or nothing for a local folder."""
    if Path(name).is_dir():
        return ""
    return "813 MB" if name == DEFAULT_TEXT_ENCODER else "usually 0.6 GB or more"


class TextEncoder:
    """A SigLIP or CLIP model, given by name or folder, that embeds both images and texts."""

    def __init__(self, name: str, device: str) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            weights = None if Path(name).is_dir() else cached_weights(name)
            source = str(weights.parent) if weights else name
            options: dict[str, Any] = {"revision": pinned_revision(name), "trust_remote_code": False}
            # The weights come last, so that a cache which has them has everything.
            self.processor = transformers.AutoProcessor.from_pretrained(source, **options)
            network = transformers.AutoModel.from_pretrained(
                source, dtype="float32", use_kernels=False, **options
            )
            self.side = network.config.vision_config.image_size
            self.tokens = network.config.text_config.max_position_embeddings
        except Exception as error:
            cause = str(error).strip().splitlines()[0][:160] if str(error).strip() else type(error).__name__
            raise SettingError(
                f"Cannot load text encoder {name!r} ({cause}). It must be a SigLIP or CLIP model for "
                "transformers: a name, which needs the model hub once, or a folder."
            ) from error
        self.name, self.device = name, device
        self.network = network.eval().to(device)

    def embed(self, images: Sequence[Image.Image]) -> tuple[np.ndarray, np.ndarray]:
        """Return the meaning, a unit vector, and the texture of whole images, both float16 [photos, n]."""

        def features(batch: Sequence[Image.Image]) -> tuple[Any, ...]:
            whole = [image.resize((self.side, self.side), Image.Resampling.BICUBIC) for image in batch]
            pixels = self.processor.image_processor(whole, return_tensors="pt")
            output = self.network.get_image_features(**pixels.to(self.device), output_hidden_states=True)
            layers = output.hidden_states
            return output.pooler_output, layers[len(layers) // 3].mean(dim=1)

        meaning, texture = self._in_batches(features, images)
        return unit(meaning).astype(np.float16), texture.astype(np.float16)

    def embed_texts(self, texts: Sequence[str]) -> np.ndarray:
        """Embed texts as unit vectors, float16 [texts, n]."""

        def features(batch: Sequence[str]) -> tuple[Any, ...]:
            # SigLIP was trained on text padded to full length, with no mask. CLIP never reads past the end.
            tokens = self.processor.tokenizer(
                list(batch),
                padding="max_length",
                max_length=self.tokens,
                truncation=True,
                return_tensors="pt",
            )
            return (
                self.network.get_text_features(input_ids=tokens["input_ids"].to(self.device)).pooler_output,
            )

        return unit(self._in_batches(features, texts)[0]).astype(np.float16)

    def embed_wish(self, text: str) -> np.ndarray:
        """Embed a user's own words, with the prompt that the vocabulary's phrases have."""
        return self.embed_texts([PROMPT + text])[0]

    def _in_batches(
        self, features: Callable[[Any], tuple[Any, ...]], inputs: Sequence[Any]
    ) -> list[np.ndarray]:
        import torch

        size = 64 if self.device == "cuda" else 8
        with torch.inference_mode():
            batches = [features(inputs[at : at + size]) for at in range(0, len(inputs), size)]
        return [torch.cat(parts).cpu().numpy() for parts in zip(*batches)]


@lru_cache(maxsize=1)
def load_text_encoder(name: str, device: str) -> TextEncoder:
    return TextEncoder(name, device)


def load_dataset_text_encoder(info: DatasetInfo) -> TextEncoder:
    """Load a dataset's text encoder on the CPU, or raise if the dataset has no words."""
    if info.text_encoder is None:
        raise no_words_error(info)
    return load_text_encoder(info.text_encoder, "cpu")


def no_words_error(info: DatasetInfo) -> DataError:
    return DataError(
        f"This run knows {info.name!r} without words. Add them with whyrec.add_words or `whyrec import "
        "words`, which need the photos themselves, and train again."
    )
