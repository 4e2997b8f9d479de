"""Whom photos are ranked for: a user of the dataset, a newcomer who brings some photos, or a wish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pandas.api.types import is_list_like
from PIL import Image

from whyrec.arguments import Id, as_list, check
from whyrec.data.photo_data import PhotoData
from whyrec.errors import DataError, SettingError, unknown
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.photos.embeddings import Photos
from whyrec.photos.encoder import encoder_of
from whyrec.photos.ranker import Ranker
from whyrec.photos.words.text_encoder import text_encoder_of
from whyrec.photos.words.wishes import Wish, read_wishes, slopes

_KEYS = ("likes", "dislikes", "photos", "user")


@dataclass(frozen=True)
class Viewer:
    """`own` are the rows never to pick. `known` names the photos behind the profile.

    They have `vectors`, and `meanings` where the dataset has words. Someone known only by their wishes has no
    profile. `slopes` has a row for each wish.
    """

    ranker: Ranker
    profile: np.ndarray | None
    own: np.ndarray
    known: list[str]
    vectors: np.ndarray
    meanings: np.ndarray | None
    wishes: list[Wish] = field(default_factory=list)
    slopes: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, ranker: Ranker, user: Any) -> "Viewer":
        """From any of the forms that `PhotoRun` takes."""
        if isinstance(user, Mapping):
            return cls.of_request(ranker, user)
        if is_list_like(user):
            return cls.of_photos(ranker, list(user))
        return cls.of_user(ranker, ranker.data.user(user))

    @classmethod
    def of_user(cls, ranker: Ranker, user: int) -> "Viewer":
        data, known = ranker.data, ranker.fold.history(user)
        own = np.flatnonzero(data.user_of == user)
        meanings = None if data.meaning is None else np.asarray(data.meaning[known], np.float32)
        names = data.photos[known].tolist()
        return cls(ranker, ranker.profile(user), own, names, ranker.vectors(known), meanings)

    @classmethod
    def of_photos(cls, ranker: Ranker, photos: Sequence[Any]) -> "Viewer":
        """Each photo is one of the dataset's, a file, an image or an embedding."""
        data = ranker.data
        if not photos:
            raise SettingError("A newcomer needs at least one photo.")
        parts = [embedded(data, photo) for photo in photos]
        vectors = np.vstack([ranker.model.encode(part) for part in parts])
        meanings = [part.meaning for part in parts if part.meaning is not None]
        names = [
            str(photo) if isinstance(photo, str | Path) else f"new photo {number}"
            for number, photo in enumerate(photos, 1)
        ]
        own = np.array([data.photo(name) for name in names if name in data.photos], int)
        profile = ranker.profile_from(vectors)
        return cls(ranker, profile, own, names, vectors, np.vstack(meanings) if meanings else None)

    @classmethod
    def of_request(cls, ranker: Ranker, request: Mapping[str, Any]) -> "Viewer":
        if strangers := [key for key in request if key not in _KEYS]:
            raise unknown("part of a wish", strangers[0], _KEYS)
        wishes, user, photos = read_wishes(request), request.get("user"), request.get("photos")
        photos = [] if photos is None else as_list("photos", photos)
        if user is not None and photos:
            raise SettingError("A wish goes with a 'user' or with 'photos', not both.")
        if user is not None:
            check("user", user, Id)
            viewer = cls.of_user(ranker, ranker.data.user(user))
        elif photos:
            viewer = cls.of_photos(ranker, photos)
        elif wishes:
            nothing = np.empty(0, int)
            viewer = cls(ranker, None, nothing, [], ranker.everyone[:0], ranker.phrasebook.meanings(nothing))
        else:
            raise SettingError("A wish needs some words in 'likes' or 'dislikes', or some 'photos'.")
        if not wishes:
            return viewer
        spread = 1 if viewer.profile is None else ranker.model.score(viewer.profile, ranker.everyone).std()
        steps = (spread or 1) * slopes(wishes, ranker.phrasebook, ranker.data.info)
        return replace(viewer, wishes=wishes, slopes=steps.astype(np.float32))

    def wish_scores(self, rows: np.ndarray) -> np.ndarray:
        """What each wish adds to the photos' scores, [photos, wishes]."""
        if not self.wishes:
            return np.zeros((len(rows), 0))
        book = self.ranker.phrasebook
        return (book.meanings(rows) @ self.slopes.T - book.centre @ self.slopes.T).astype(float)

    def scores(self, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """For the photos in `rows`, which have `vectors`."""
        wished = self.wish_scores(rows).sum(axis=1)
        return wished if self.profile is None else wished + self.ranker.model.score(self.profile, vectors)


def embedded(data: PhotoData, photo: Any) -> Photos:
    if isinstance(photo, Photos):
        return photo
    if isinstance(photo, np.ndarray):
        more_views = data.style is not None or data.meaning is not None
        if more_views or photo.shape != data.subject.shape[1:] or photo.dtype.kind not in "fiub":
            raise DataError(
                f"An embedding must have the shape of those imported with {data.info.name!r}. Pass images "
                "otherwise."
            )
        return Photos.from_outside(photo, None)
    names_a_file = str(photo) not in data.photos and Path(str(photo)).is_file()
    if isinstance(photo, Image.Image | Path) or names_a_file:
        image = open_photo(photo)
        subject, style = encoder_of(data.info).embed([image])
        meaning = None if data.meaning is None else text_encoder_of(data.info).embed([image])[0]
        return Photos.from_outside(subject[0], style[0], meaning)
    return Photos.of(data, np.array([data.photo(photo)]))
