"""The embeddings of a batch of photos, which every photo model takes as its input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whyrec.data.photo_data import PhotoData
from whyrec.errors import DataError

# A view is one kind of embedding of a photo.
VIEWS = ("subject", "style", "meaning", "texture")


def views_of(data: PhotoData) -> list[str]:
    """Return the names of the views that a dataset has."""
    return [name for name in VIEWS if getattr(data, name) is not None]


@dataclass(frozen=True)
class PhotoEmbeddings:
    """The embeddings of some photos, each view [photos, n].

    `items` holds each photo's item, or -1 for a photo from outside the dataset.
    """

    subject: np.ndarray
    style: np.ndarray | None
    items: np.ndarray
    meaning: np.ndarray | None = None
    texture: np.ndarray | None = None

    @classmethod
    def from_rows(cls, data: PhotoData, rows: np.ndarray) -> "PhotoEmbeddings":
        views = {name: np.asarray(getattr(data, name)[rows], np.float32) for name in views_of(data)}
        return cls(views.pop("subject"), views.pop("style", None), data.item_of[rows], **views)

    @classmethod
    def stack(cls, parts: Sequence["PhotoEmbeddings"]) -> "PhotoEmbeddings":
        """Join batches of photos into one, which has the views that they all have."""
        joined: dict[str, Any] = {}
        for name in (*VIEWS, "items"):
            each = [getattr(part, name) for part in parts]
            joined[name] = None if any(one is None for one in each) else np.concatenate(each)
        return cls(**joined)

    @classmethod
    def from_new_photo(cls, subject: np.ndarray, *others: np.ndarray | None) -> "PhotoEmbeddings":
        """Wrap the embeddings [n] of one photo from outside the dataset, in the order of `VIEWS`."""
        style, *words = (None if view is None else view[None].astype(np.float32) for view in others)
        return cls(subject[None].astype(np.float32), style, np.array([-1]), *words)

    @classmethod
    def from_cells(
        cls,
        data: PhotoData,
        cells: tuple[np.ndarray, np.ndarray],
        meaning: np.ndarray | None,
        texture: np.ndarray | None,
    ) -> "PhotoEmbeddings":
        """Average a new photo's subject and style over its cells, and check that they fit the dataset."""
        texture = None if data.texture is None else texture
        given = [np.shape(view)[1:] for view in cells]
        given += [view.shape for view in (meaning, texture) if view is not None]
        needed = [name for name in views_of(data) if name != "texture" or texture is not None]
        stored = [getattr(data, name).shape[1:] for name in needed]
        if data.style is None or len(cells) != 2 or given != stored:
            raise DataError(f"A photo's cells and meaning must come from the encoders of {data.info.name!r}.")
        return cls.from_new_photo(np.mean(cells[0], axis=0), np.mean(cells[1], axis=0), meaning, texture)
