"""The user whom photos are ranked for: one of the dataset's, a newcomer with some photos, or a wish."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from PIL import Image

from whyrec.arguments import Id, as_list, check
from whyrec.data.photo_data import PhotoData
from whyrec.errors import DataError, SettingError, unknown
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.image_encoder import load_dataset_encoder
from whyrec.photos.ranker import Ranker
from whyrec.photos.words.text_encoder import load_dataset_text_encoder
from whyrec.photos.words.wishes import Wish, parse_wishes, wish_vectors

_WISH_KEYS = ("likes", "dislikes", "photos", "user")


@dataclass(frozen=True)
class TargetUser:
    """The user whom photos are ranked for, with their profile and wishes.

    `own_rows` are the photos never to pick. `known_photos` names those behind the profile, which have
    `vectors`, and `known_rows` that are -1 for a photo from outside the dataset. A newcomer's embeddings are
    `given`. Someone known only by their wishes has no profile. `wish_vectors` has a row for each wish.
    """

    ranker: Ranker
    profile: np.ndarray | None
    own_rows: np.ndarray
    known_photos: list[str]
    known_rows: np.ndarray
    vectors: np.ndarray
    given: PhotoEmbeddings | None = None
    wishes: list[Wish] = field(default_factory=list)
    wish_vectors: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def parse(cls, ranker: Ranker, user: Any) -> "TargetUser":
        """Build the target user from an id, a list of photos or a wish, as `PhotoRun`'s methods take them."""
        if isinstance(user, Mapping):
            return cls.from_wish(ranker, user)
        if is_list_like(user):
            return cls.from_photos(ranker, list(user))
        return cls.from_dataset(ranker, ranker.data.user(user))

    @classmethod
    def from_dataset(cls, ranker: Ranker, user: int) -> "TargetUser":
        """Build the target user for one of the dataset's users, known by their training photos."""
        data, known = ranker.data, ranker.fold.user_photos(user)
        own = np.flatnonzero(data.user_of == user)
        return cls(
            ranker, ranker.profile(user), own, data.photos[known].tolist(), known, ranker.vectors(known)
        )

    @classmethod
    def from_photos(cls, ranker: Ranker, photos: Sequence[Any]) -> "TargetUser":
        """Build a newcomer from their photos: each one of the dataset's, a file, an image or an embedding."""
        data = ranker.data
        if not photos:
            raise SettingError("A newcomer needs at least one photo.")
        parts = [embed_photo(data, photo) for photo in photos]
        vectors = np.vstack([ranker.model.encode(part) for part in parts])
        names = [
            str(photo) if isinstance(photo, str | Path) else f"new photo {number}"
            for number, photo in enumerate(photos, 1)
        ]
        rows = data.photos.get_indexer(pd.Index(names))
        profile = ranker.profile_from(vectors)
        return cls(ranker, profile, rows[rows >= 0], names, rows, vectors, PhotoEmbeddings.stack(parts))

    @classmethod
    def from_wish(cls, ranker: Ranker, request: Mapping[str, Any]) -> "TargetUser":
        """Build the target user from a dict of "likes" and "dislikes", with a "user" or "photos" if any."""
        if unknown_keys := [key for key in request if key not in _WISH_KEYS]:
            raise unknown("part of a wish", unknown_keys[0], _WISH_KEYS)
        wishes, user, photos = (
            parse_wishes(request, ranker.data.vocabulary),
            request.get("user"),
            request.get("photos"),
        )
        photos = [] if photos is None else as_list("photos", photos)
        if user is not None and photos:
            raise SettingError("A wish goes with a 'user' or with 'photos', not both.")
        if user is not None:
            check("user", user, Id)
            target = cls.from_dataset(ranker, ranker.data.user(user))
        elif photos:
            target = cls.from_photos(ranker, photos)
        elif wishes:
            nothing = np.empty(0, int)
            target = cls(ranker, None, nothing, [], nothing, ranker.sample_vectors[:0])
        else:
            raise SettingError("A wish needs some words in 'likes' or 'dislikes', or some 'photos'.")
        if not wishes:
            return target
        profile = target.profile
        spread = 1 if profile is None else ranker.model.score(profile, ranker.sample_vectors).std()
        scaled = (spread or 1) * wish_vectors(wishes, ranker.tagger, ranker.data.info)
        return replace(target, wishes=wishes, wish_vectors=scaled.astype(np.float32))

    @cached_property
    def embeddings(self) -> PhotoEmbeddings:
        """The embeddings of the known photos."""
        return self.given or PhotoEmbeddings.from_rows(self.ranker.data, self.known_rows)

    @cached_property
    def looks(self) -> np.ndarray:
        """The look of each known photo, [photos, n]."""
        return self.ranker.traits.looks(self.embeddings)

    @cached_property
    def strengths(self) -> np.ndarray:
        """How strongly each known photo shows each trait, [photos, traits]. The phrases come first."""
        measures = np.where(self.known_rows[:, None] < 0, np.nan, self.ranker.data.measures(self.known_rows))
        return self.ranker.traits.strengths(self.embeddings, measures, self.looks)

    @cached_property
    def is_sure(self) -> np.ndarray:
        """A mask [photos, traits] that is false for each phrase of which the encoder is not sure."""
        return self.ranker.traits.is_sure(self.embeddings)

    def photos_showing(self, trait: int) -> list[str]:
        """Return the user's known photos that show a trait, the clearest first."""
        order = np.argsort(-self.strengths[:, trait], kind="stable")
        return [self.known_photos[index] for index in order if self.strengths[index, trait] > 0]

    def wish_scores(self, rows: np.ndarray) -> np.ndarray:
        """Return what each wish adds to the score of each photo in `rows`, [photos, wishes]."""
        if not self.wishes:
            return np.zeros((len(rows), 0))
        tagger = self.ranker.tagger
        scores = tagger.meanings(rows) @ self.wish_vectors.T - tagger.centre @ self.wish_vectors.T
        return scores.astype(float)

    def scores(self, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Score the photos in `rows`, which have `vectors`: the model's score, plus that of the wishes."""
        wished = self.wish_scores(rows).sum(axis=1)
        return wished if self.profile is None else wished + self.ranker.model.score(self.profile, vectors)


def embed_photo(data: PhotoData, photo: Any) -> PhotoEmbeddings:
    """Return the embeddings of one photo, given as an id, a file, an image or a ready embedding."""
    if isinstance(photo, PhotoEmbeddings):
        return photo
    if isinstance(photo, np.ndarray):
        more_views = data.style is not None or data.meaning is not None
        if more_views or photo.shape != data.subject.shape[1:] or photo.dtype.kind not in "fiub":
            raise DataError(
                f"An embedding must have the shape of those imported with {data.info.name!r}. Pass images "
                "otherwise."
            )
        return PhotoEmbeddings.from_new_photo(photo, None)
    names_a_file = str(photo) not in data.photos and Path(str(photo)).is_file()
    if isinstance(photo, Image.Image | Path) or names_a_file:
        image = open_photo(photo)
        subject, style = load_dataset_encoder(data.info).embed([image])
        words = () if data.meaning is None else load_dataset_text_encoder(data.info).embed([image])
        return PhotoEmbeddings.from_new_photo(*(view[0] for view in (subject, style, *words)))
    return PhotoEmbeddings.from_rows(data, np.array([data.photo(photo)]))
