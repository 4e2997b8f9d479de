"""The Taste model, which compares a candidate with the user's own photos, in every view of them.

A photo's aspect ratio is left out on purpose: it raises MAUC, but by recognising the camera. The defaults
were chosen on the validation photos of `flowers`.

Subject and style come from the image encoder, and meaning and texture from the text encoder's image half.
Each view is centred on the item, whitened and scaled to length 1. The views are joined, with shares that are
learned from the training photos, and then contrasted. The training curve has a point for each view, one for
the shares and one for the contrast.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any, ClassVar

import numpy as np
from pydantic import Field, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError
from scipy.special import softmax

from whyrec.model import Arrays, Settings, Step
from whyrec.photos.embeddings import VIEWS, PhotoEmbeddings, views_of
from whyrec.photos.models.base import PhotoModel
from whyrec.photos.models.explainer import PhotoExplainer
from whyrec.photos.split import Fold
from whyrec.photos.whitening import Scaling, fit_view, group_sums, join_views, project, unit, unit_mean

_CONTRAST_PHOTOS = 20_000
# About the deviation, for one visit, of the difference in AUC between two good blends.
_BLEND_DOUBT = 0.05
_BLEND_USERS, _BLEND_RIVALS, _BLEND_PHOTOS = 1000, 100, 20


class TasteVersion1Settings(Settings):
    """The settings that a stored run of Taste's version 1 has."""

    d: int = Field(256, ge=1, le=4096, description="Components kept in each view")
    whitening: float = Field(0.5, ge=0, le=1, description="Whitening, from 0 (none) to 1 (full)")
    focus: float = Field(
        6, ge=0, le=100, description="How much the closest own photos count; 0 is a plain mean"
    )
    blend: float | None = Field(
        None, ge=0, le=1, description="The subject's share of a score; learned if unset"
    )


class TasteVersion2Settings(TasteVersion1Settings):
    """The settings that a stored run of Taste's version 2 has."""

    whitening: float = Field(0.75, ge=0, le=1, description="Whitening, from 0 (none) to 1 (full)")
    meaning: float | None = Field(
        None, ge=0, le=1, description="Meaning's share of a score, in a dataset with words; learned if unset"
    )
    lean: float = Field(
        0.85, ge=0, lt=1, description="How far a score leans toward what one person's photos have in common"
    )


class TasteSettings(TasteVersion2Settings):
    """Taste's settings."""

    whitening: float = Field(1.0, ge=0, le=1, description="Whitening, from 0 (none) to 1 (full)")
    texture: float | None = Field(
        None, ge=0, le=1, description="Texture's share of a score, in a dataset with words; learned if unset"
    )
    contrast: float = Field(
        0.2,
        ge=0,
        le=100,
        description="How far a score discounts the ways in which one person's photos differ",
    )

    @field_validator("meaning", "texture")
    @classmethod
    def _check_shares_fit(cls, share: float | None, others: ValidationInfo) -> float | None:
        earlier = [name for name in ("blend", "meaning") if others.data.get(name)]
        if (share or 0) + sum(others.data[name] for name in earlier) > 1 + 1e-9:
            raise PydanticCustomError("share", "at most 1 less {earlier}", {"earlier": " and ".join(earlier)})
        return share


class TasteVersion1(PhotoModel):
    """Taste's scoring. On its own it opens stored runs of version 1, which had no meaning and no lean."""

    name = "taste"
    label = "Taste"
    summary = "Compares a photo with the user's own, in what sets people apart. It keeps no table of users."
    schema: ClassVar[type[Settings]] = TasteVersion1Settings
    explainer = PhotoExplainer("reasons", has_regions=True)

    @classmethod
    def input_kind(cls, settings: Any) -> str:
        return "full"

    @property
    def shares(self) -> dict[str, float]:
        blend = float(self.arrays["blend"][0])
        return {"subject": blend, "style": 1 - blend} if "style.matrix" in self.arrays else {"subject": 1.0}

    def _encode(self, photos: PhotoEmbeddings, scale: Scaling) -> np.ndarray:
        joined = join_views(self.arrays, self.shares, photos, scale)
        return scale(joined @ self.arrays["contrast"]) if "contrast" in self.arrays else joined

    def encode(self, photos: PhotoEmbeddings) -> np.ndarray:
        """Whiten each view of the photos, join the views, and apply the contrast where there is one."""
        return self._encode(photos, unit)

    def encode_cells(self, cells: PhotoEmbeddings) -> np.ndarray:
        return self._encode(cells, unit_mean)

    def profile(self, own: np.ndarray, others: np.ndarray) -> np.ndarray:
        return own

    def score(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return a soft maximum of each photo's cosines with the user's own photos."""
        return _soft_mean(vectors @ profile.T, self.settings.focus)

    def effective_profiles(self, profile: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return, for each photo, the blend of the user's own whose dot product with it is its score."""
        return softmax(self.settings.focus * (vectors @ profile.T), axis=1) @ profile


class TasteVersion2(TasteVersion1):
    """The class that opens stored runs of Taste's version 2, which had no texture and no contrast."""

    schema: ClassVar[type[Settings]] = TasteVersion2Settings
    version = 2

    @property
    def shares(self) -> dict[str, float]:
        views = [name for name in VIEWS if f"{name}.matrix" in self.arrays]
        return dict(zip(views, self.arrays["shares"].tolist()))


class Taste(TasteVersion2):
    """Taste, which learns to whiten each view, each view's share, and what sets people's photos apart."""

    schema = TasteSettings
    version = 3
    earlier = (TasteVersion1, TasteVersion2)

    @classmethod
    def fit(cls, fold: Fold, settings: TasteSettings, seed: int, device: str) -> Iterator[Step]:
        """Whiten each view in a step of its own, choose the views' shares, and then fit the contrast."""
        rng, arrays, views = np.random.default_rng(seed), Arrays(), views_of(fold.data)
        steps = len(views) + 2
        for count, name in enumerate(views, 1):
            arrays |= fit_view(fold, name, settings.d, settings.whitening, rng)
            yield Step(count / steps, (arrays | {"shares": np.full(count, 1 / count)}).copy)
        given = {"subject": settings.blend, "meaning": settings.meaning, "texture": settings.texture}
        # The contrast learns from who took what, so the shares are chosen before it.
        arrays["shares"] = _best_shares(
            _candidate_shares(views, given), views, arrays, fold, settings.focus, rng
        )
        yield Step(1 - 1 / steps, dict(arrays).copy)
        if len(rows := _photos_with_company(fold, rng)):
            model, chunks = cls(settings, arrays), np.array_split(rows, 1 + len(rows) // 4096)
            vectors = np.vstack([model.encode(PhotoEmbeddings.from_rows(fold.data, part)) for part in chunks])
            arrays["contrast"] = fit_contrast(
                vectors, fold.data.user_of[rows], settings.contrast, settings.lean
            )
        yield Step(1.0, arrays.copy)


def _photos_with_company(fold: Fold, rng: np.random.Generator) -> np.ndarray:
    """Return the training rows of a sample of the users who have two photos or more."""
    users = rng.permutation(np.flatnonzero(fold.photo_counts > 1))
    users = users[: 1 + np.searchsorted(fold.photo_counts[users].cumsum(), _CONTRAST_PHOTOS)]
    return fold.rows[np.isin(fold.data.user_of[fold.rows], users)]


def fit_contrast(vectors: np.ndarray, users: np.ndarray, contrast: float, lean: float) -> np.ndarray:
    """Return a projection [n, n] that contrasts each user's photos with other people's, in closed form.

    It first shrinks the directions in which one user's photos differ, as within-class covariance
    normalisation does. It then shrinks those in which they fail to agree, which at `lean` 1 would vanish.
    """
    _, owners, counts = np.unique(users, return_inverse=True, return_counts=True)
    sizes = counts[owners, None].astype(np.float32)
    differences = vectors - group_sums(vectors, owners, len(counts))[owners] / sizes
    spread, axes = np.linalg.eigh(differences.T @ differences)
    steady = axes / np.sqrt(1 + contrast * spread.clip(0) / max(spread.mean(), 1e-12))
    vectors = unit(vectors @ steady)
    # Each photo against the mean of its owner's others.
    others = (group_sums(vectors, owners, len(counts))[owners] - vectors) / (sizes - 1)
    agreement, axes = np.linalg.eigh(vectors.T @ others)
    leaning = axes * np.sqrt(1 - lean + lean * agreement.clip(0) / max(agreement[-1], 1e-12))
    return (steady @ leaning).astype(np.float32)


def _soft_mean(cosines: np.ndarray, focus: float) -> np.ndarray:
    """Average over the last axis with softmax weights, which lean toward the largest values."""
    return (softmax(focus * cosines, axis=-1) * cosines).sum(axis=-1)


def _candidate_shares(views: list[str], settings: dict[str, float | None]) -> np.ndarray:
    """List the ways to share a score among the views, [blends, views].

    Shares that `settings` gives are kept, and the rest is dealt out in tenths.
    """
    given = np.array([settings.get(name) for name in views], float)
    if not (free := np.isnan(given)).any():
        given[0], free[0] = np.nan, True
    tenths = np.array([way for way in product(range(11), repeat=free.sum()) if sum(way) == 10])
    blends = np.tile(given, (len(tenths), 1))
    blends[:, free] = tenths / 10 * max(0, 1 - np.nansum(given))
    return blends


def _best_shares(
    blends: np.ndarray, views: list[str], arrays: Arrays, fold: Fold, focus: float, rng: np.random.Generator
) -> np.ndarray:
    """Return a mean of the rows of `blends`, weighted toward those with the best AUC on the training photos.

    A user's photos of one item are ranked by a profile of the rest of their photos. The one best blend is
    mostly luck where there are few such visits, so the weights sharpen only as their number grows.
    """
    if len(blends) == 1:
        return blends[0]
    data = fold.data
    visits = np.unique(data.user_of[fold.rows] * len(data.items) + data.item_of[fold.rows])
    users = np.flatnonzero(np.bincount(visits // len(data.items)) > 1)
    users = rng.permutation(users)[:_BLEND_USERS]
    visits = visits[np.isin(visits // len(data.items), users)]

    def encode(rows: np.ndarray) -> np.ndarray:
        photos = PhotoEmbeddings.from_rows(data, rows)
        widest = max(arrays[f"{name}.matrix"].shape[1] for name in views)
        parts = [unit(project(arrays, name, photos)) for name in views]
        return np.stack([np.pad(part, ((0, 0), (0, widest - part.shape[1]))) for part in parts])

    histories = {user: encode(fold.user_photos(user)) for user in users.tolist()}
    wins = np.zeros(len(blends))
    for item in np.unique(visits % len(data.items)):
        item_photos = fold.item_photos(item)
        vectors = encode(item_photos)
        for user in visits[visits % len(data.items) == item] // len(data.items):
            theirs = data.user_of[item_photos] == user
            if theirs.all():
                continue
            own = np.flatnonzero(theirs)[:_BLEND_PHOTOS]
            rivals = rng.permutation(np.flatnonzero(~theirs))[:_BLEND_RIVALS]
            rest = histories[user][:, data.item_of[fold.user_photos(user)] != item]
            cosines = vectors[:, np.r_[own, rivals]] @ rest.mT
            scores = _soft_mean(np.tensordot(blends.astype(np.float32), cosines, 1), focus)
            wins += (scores[:, : len(own), None] > scores[:, None, len(own) :]).mean(axis=(1, 2))
    return softmax(wins / (_BLEND_DOUBT * np.sqrt(max(1, len(visits))))) @ blends
