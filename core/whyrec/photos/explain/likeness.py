"""Which photos are like which."""

from functools import lru_cache

import numpy as np
import pandas as pd

from whyrec.data.photo_data import PhotoData
from whyrec.photos.ranker import Ranker
from whyrec.photos.viewer import Viewer
from whyrec.photos.whitening import unit


def closest(ranker: Ranker, viewer: Viewer, row: int) -> pd.DataFrame:
    """[photo, likeness] for the viewer's photos, most like the photo in `row` first.

    Likeness is the cosine about the mean photo, in the model's space.
    """
    centre, vector = ranker.everyone.mean(axis=0), ranker.vectors(np.array([row]))[0]
    likeness = unit(viewer.vectors - centre) @ unit(vector - centre)
    table = pd.DataFrame({"photo": viewer.known, "likeness": likeness})
    return table.sort_values("likeness", ascending=False, kind="stable", ignore_index=True)


def most_typical(data: PhotoData, item: int, own: np.ndarray) -> int | None:
    """A pick that knows nothing of the user: the photo nearest the item's mean, leaving out rows `own`."""
    order = _by_typicality(data, item)
    others = order[~np.isin(order, own)]
    return int(others[0]) if len(others) else None


@lru_cache(maxsize=8)
def _by_typicality(data: PhotoData, item: int) -> np.ndarray:
    rows = data.item_rows(item)
    vectors = unit(np.asarray(data.subject[rows], np.float32))
    return rows[np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")]
