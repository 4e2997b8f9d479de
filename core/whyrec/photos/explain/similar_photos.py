"""Photo similarity: a user's photos that are most like a given one, and an item's most typical photo."""

from functools import lru_cache

import numpy as np
import pandas as pd

from whyrec.data.photo_data import PhotoData
from whyrec.photos.ranker import Ranker
from whyrec.photos.target_user import TargetUser
from whyrec.photos.whitening import unit


def rank_own_photos_by_similarity(ranker: Ranker, target: TargetUser, row: int) -> pd.DataFrame:
    """Return the user's photos as [photo, likeness], the most like the photo in `row` first.

    Likeness is the cosine about the mean photo, in the model's space.
    """
    centre, vector = ranker.sample_vectors.mean(axis=0), ranker.vectors(np.array([row]))[0]
    cosines = unit(target.vectors - centre) @ unit(vector - centre)
    table = pd.DataFrame({"photo": target.known_photos, "likeness": cosines})
    return table.sort_values("likeness", ascending=False, kind="stable", ignore_index=True)


def most_typical_photo(data: PhotoData, item: int, own: np.ndarray) -> int | None:
    """Return the row of the photo nearest the item's mean embedding, leaving out the rows in `own`."""
    order = _rows_by_typicality(data, item)
    others = order[~np.isin(order, own)]
    return int(others[0]) if len(others) else None


@lru_cache(maxsize=8)
def _rows_by_typicality(data: PhotoData, item: int) -> np.ndarray:
    rows = data.item_rows(item)
    vectors = unit(np.asarray(data.subject[rows], np.float32))
    return rows[np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")]
