"""Some photos, as a model reads them."""

from dataclasses import dataclass

import numpy as np

from whyrec.data.photo_data import PhotoData


@dataclass(frozen=True)
class Photos:
    """Embeddings [photos, n], with each photo's item, or -1 for a photo from outside the dataset."""

    subject: np.ndarray
    style: np.ndarray | None
    items: np.ndarray
    meaning: np.ndarray | None = None

    @classmethod
    def of(cls, data: PhotoData, rows: np.ndarray) -> "Photos":
        style, meaning = (
            None if view is None else np.asarray(view[rows], np.float32)
            for view in (data.style, data.meaning)
        )
        return cls(np.asarray(data.subject[rows], np.float32), style, data.item_of[rows], meaning)

    @classmethod
    def from_outside(
        cls, subject: np.ndarray, style: np.ndarray | None, meaning: np.ndarray | None = None
    ) -> "Photos":
        """One photo, from its embeddings [n]."""
        style, meaning = (
            None if view is None else view[None].astype(np.float32) for view in (style, meaning)
        )
        return cls(subject[None].astype(np.float32), style, np.array([-1]), meaning)
