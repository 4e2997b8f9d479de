"""Taste: a user is their photos, compared with a candidate once for style and once for subject."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from scipy.special import softmax

from whyrec.model import Arrays, Settings, Step
from whyrec.photos.models.base import PhotoModel, Photos
from whyrec.photos.split import Fold
from whyrec.photos.whitening import fit_view, project, unit

_BLENDS = np.linspace(0, 1, 11, dtype=np.float32)
_BLEND_USERS = 1000


class TasteSettings(Settings):
    d: int = Field(256, ge=1, le=4096, description="Components kept in each view")
    whitening: float = Field(0.5, ge=0, le=1, description="Whitening, from 0 (none) to 1 (full)")
    focus: float = Field(
        6, ge=0, le=100, description="How much the closest own photos count; 0 is a plain mean"
    )
    blend: float | None = Field(
        None, ge=0, le=1, description="The subject's share of a score; learned if unset"
    )


class Taste(PhotoModel):
    name = "taste"
    label = "Taste"
    summary = "Compares a photo with the user's own, by style and by subject. It keeps no table of users."
    schema = TasteSettings
    explains_regions = True

    @classmethod
    def warm_up(cls, device: str) -> None:
        import sklearn.utils.extmath  # noqa: F401

    @classmethod
    def fit(cls, fold: Fold, settings: TasteSettings, seed: int, device: str) -> Iterator[Step]:
        rng = np.random.default_rng(seed)
        arrays: Arrays = fit_view(fold, "subject", settings.d, settings.whitening, rng)
        blend = 1.0
        if fold.data.style is not None:
            arrays |= fit_view(fold, "style", settings.d, settings.whitening, rng)
            blend = (
                _learn_blend(arrays, fold, settings.focus, rng) if settings.blend is None else settings.blend
            )
        yield Step(1.0, lambda: arrays | {"blend": np.array([blend])})

    @property
    def shares(self) -> dict[str, float]:
        blend = float(self.arrays["blend"][0])
        return {"subject": blend, "style": 1 - blend} if "style.matrix" in self.arrays else {"subject": 1.0}

    def _join(self, views: list[np.ndarray]) -> np.ndarray:
        return np.hstack([view * share**0.5 for view, share in zip(views, self.shares.values())])

    def encode(self, photos: Photos) -> np.ndarray:
        return self._join([unit(project(self.arrays, name, photos)) for name in self.shares])

    def profile(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        return own

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        return _soft_mean(vectors @ profile.T, self.settings.focus)

    def region_scores(self, profile: np.ndarray, photo: Photos, cells: Photos) -> np.ndarray:
        # Given the whole photo's lengths and weights on the user's photos, the score is linear in cells.
        lengths = [np.linalg.norm(project(self.arrays, name, photo)) + 1e-12 for name in self.shares]
        views = [project(self.arrays, name, cells) / length for name, length in zip(self.shares, lengths)]
        weights = softmax(self.settings.focus * (profile @ self.encode(photo)[0]))
        return self._join(views) @ (weights @ profile)


def _soft_mean(cosines: np.ndarray, focus: float) -> np.ndarray:
    """A mean over the last axis that leans toward the largest values."""
    return (softmax(focus * cosines, axis=-1) * cosines).sum(axis=-1)


def _learn_blend(arrays: Arrays, fold: Fold, focus: float, rng: np.random.Generator) -> float:
    """The blend with the best mean AUC when a training user's photos of one item are ranked from the rest."""
    data = fold.data
    visits = np.unique(data.user_of[fold.rows] * len(data.items) + data.item_of[fold.rows])
    users = np.flatnonzero(np.bincount(visits // len(data.items)) > 1)
    users = rng.permutation(users)[:_BLEND_USERS]
    visits = visits[np.isin(visits // len(data.items), users)]

    def encode(rows: np.ndarray) -> np.ndarray:
        photos = Photos.of(data, rows)
        return np.stack([unit(project(arrays, name, photos)) for name in ("style", "subject")])

    histories = {user: encode(fold.history(user)) for user in users.tolist()}
    wins = np.zeros(len(_BLENDS))
    for item in np.unique(visits % len(data.items)):
        gallery = fold.gallery(item)
        vectors = encode(gallery)
        for user in visits[visits % len(data.items) == item] // len(data.items):
            own = data.user_of[gallery] == user
            if own.all():
                continue
            rest = histories[user][:, data.item_of[fold.history(user)] != item]
            style, subject = vectors @ rest.mT
            scores = _soft_mean(style + _BLENDS[:, None, None] * (subject - style), focus)
            wins += (scores[:, own][:, :20, None] > scores[:, None, ~own]).mean(axis=(1, 2))
    return round(float(_BLENDS[wins.argmax()]), 2) if wins.any() else 0.5
