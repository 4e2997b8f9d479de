"""The embeddings of a batch of photos, which every photo model takes as its input."""

from dataclasses import dataclass

import numpy as np

from whyrec.data.photo_data import PhotoData
from whyrec.errors import DataError


@dataclass(frozen=True)
class PhotoEmbeddings:
    """The embeddings of some photos, each view [photos, n].

    `items` holds each photo's item, or -1 for a photo from outside the dataset.
    """

    subject: np.ndarray
    style: np.ndarray | None
    items: np.ndarray
    meaning: np.ndarray | None = None

    @classmethod
    def from_rows(cls, data: PhotoData, rows: np.ndarray) -> "PhotoEmbeddings":
        style, meaning = (
            None if view is None else np.asarray(view[rows], np.float32)
            for view in (data.style, data.meaning)
        )
        return cls(np.asarray(data.subject[rows], np.float32), style, data.item_of[rows], meaning)

    @classmethod
    def from_new_photo(
        cls, subject: np.ndarray, style: np.ndarray | None, meaning: np.ndarray | None = None
    ) -> "PhotoEmbeddings":
        """Wrap the embeddings [n] of one photo from outside the dataset."""
        style, meaning = (
            None if view is None else view[None].astype(np.float32) for view in (style, meaning)
        )
        return cls(subject[None].astype(np.float32), style, np.array([-1]), meaning)

    @classmethod
    def from_cells(
        cls, data: PhotoData, cells: tuple[np.ndarray, np.ndarray], meaning: np.ndarray | None
    ) -> "PhotoEmbeddings":
        """Average a new photo's subject and style over its cells, and check that they fit the dataset."""
        given = [np.shape(view)[1:] for view in cells] + ([] if meaning is None else [meaning.shape])
        stored = [view.shape[1:] for view in (data.subject, data.style, data.meaning) if view is not None]
        if data.style is None or len(cells) != 2 or given != stored:
            raise DataError(f"A photo's cells and meaning must come from the encoders of {data.info.name!r}.")
        return cls.from_new_photo(np.mean(cells[0], axis=0), np.mean(cells[1], axis=0), meaning)
