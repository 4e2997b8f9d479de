"""A photo beside the user's own: which are most like it, and which led the model to it."""

from functools import lru_cache

import numpy as np
import pandas as pd

from whyrec.data.photo_data import PhotoData
from whyrec.photos.ranker import Ranker
from whyrec.photos.target_user import TargetUser
from whyrec.photos.whitening import unit


def rank_own_photos_by_similarity(ranker: Ranker, target: TargetUser, row: int) -> pd.DataFrame:
    """Return the user's photos as [photo, likeness], the most like the photo in `row` first.

    Likeness is the cosine about the mean photo, in the model's space. It is NaN if that space means nothing.
    """
    centre, vector = ranker.sample_vectors.mean(axis=0), ranker.vectors(np.array([row]))[0]
    cosines = unit(target.vectors - centre) @ unit(vector - centre)
    if ranker.model.explainer.gives == "nothing":
        cosines = np.full(len(cosines), np.nan)
    table = pd.DataFrame({"photo": target.known_photos, "likeness": cosines})
    return table.sort_values("likeness", ascending=False, kind="stable", ignore_index=True)


def influence_of_own_photos(target: TargetUser, row: int, top: int | None) -> pd.DataFrame:
    """Return how a photo would fare without each of the user's own, as [photo, place, place_without, change].

    The user is fitted as a newcomer, with all their photos and without one. The difference that this makes to
    each score is added to the user's real scores, so a learned vector keeps the rest of what it knew.
    """
    ranker, model, item = target.ranker, target.ranker.model, target.ranker.data.item_of[row]
    columns, found = ["photo", "place", "place_without", "change"], []
    if target.profile is None or model.explainer.gives == "nothing":
        return pd.DataFrame([], columns=columns)
    rows, vectors = ranker.data.item_rows(item), ranker.item_vectors(item)
    index, rivals, scores = row - rows[0], ~np.isin(rows, target.own_rows), target.scores(rows, vectors)
    with_all = model.score(ranker.profile_from(target.vectors), vectors)
    cosines = ranker.photo_directions(target.vectors) @ ranker.photo_directions(vectors[[index]])[0]
    for own in np.argsort(-cosines, kind="stable")[:top]:
        shift = model.score(ranker.profile_from(np.delete(target.vectors, own, axis=0)), vectors) - with_all
        places = (1 + np.count_nonzero(each[rivals] > each[index]) for each in (scores, scores + shift))
        found.append((target.known_photos[own], *places, float(shift[index] - shift.mean())))
    found.sort(key=lambda one: (-one[2], one[3]))
    return pd.DataFrame(found, columns=columns)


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
