"""Whom photos are ranked for: a user of the dataset, or a newcomer who brings some photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from whyrec.data.photo_data import PhotoData
from whyrec.data.reading.images import open_photo
from whyrec.errors import DataError, SettingError
from whyrec.photos.encoder import encoder_of
from whyrec.photos.models.base import Photos
from whyrec.photos.ranker import Ranker


@dataclass(frozen=True)
class Viewer:
    """`own` are the rows never to pick. `known` names the photos behind the profile, which have `vectors`."""

    profile: np.ndarray
    own: np.ndarray
    known: list[str]
    vectors: np.ndarray

    @classmethod
    def of_user(cls, ranker: Ranker, user: int) -> "Viewer":
        data, known = ranker.data, ranker.fold.history(user)
        own = np.flatnonzero(data.user_of == user)
        return cls(ranker.profile(user), own, data.photos[known].tolist(), ranker.vectors(known))

    @classmethod
    def of_photos(cls, ranker: Ranker, photos: Sequence[Any]) -> "Viewer":
        """Each photo is one of the dataset's, a file, an image or an embedding."""
        data = ranker.data
        if not photos:
            raise SettingError("A newcomer needs at least one photo.")
        vectors = np.vstack([ranker.model.encode(_embedded(data, photo)) for photo in photos])
        names = [
            str(photo) if isinstance(photo, str | Path) else f"new photo {number}"
            for number, photo in enumerate(photos, 1)
        ]
        own = np.array([data.photo(name) for name in names if name in data.photos], int)
        return cls(ranker.profile_from(vectors), own, names, vectors)


def _embedded(data: PhotoData, photo: Any) -> Photos:
    if isinstance(photo, Photos):
        return photo
    if isinstance(photo, np.ndarray):
        if data.style is not None or photo.shape != data.subject.shape[1:] or photo.dtype.kind not in "fiub":
            raise DataError(
                f"An embedding must have the shape of those imported with {data.info.name!r}. Pass images "
                "otherwise."
            )
        return Photos.from_outside(photo, None)
    names_a_file = str(photo) not in data.photos and Path(str(photo)).is_file()
    if isinstance(photo, Image.Image | Path) or names_a_file:
        image = open_photo(photo)
        subject, style = encoder_of(data.info).embed([image])
        return Photos.from_outside(subject[0], style[0])
    return Photos.of(data, np.array([data.photo(photo)]))
