"""The explainer that a photo model hands over: what the model can say about its own scores, as data."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.whitening import unit

# From a model, a profile, a photo and the photo's cells: a score for each cell, whose mean is the photo's.
RegionScorer = Callable[[Any, np.ndarray, PhotoEmbeddings, PhotoEmbeddings], np.ndarray]

MAX_PHRASES = 4


class PhotoExplainer:
    """The explainer of a model that cannot take its score apart. A subclass overrides what its model can."""

    # What its phrases are in a table of reasons: a "reason" is part of the score, and a "description" is not.
    phrase_kind = "description"

    def phrase_contributions(
        self,
        model: Any,
        profile: np.ndarray,
        vectors: np.ndarray,
        index: int,
        phrases: np.ndarray,
        find_directions: Callable[[np.ndarray], np.ndarray],
        minimum: float,
    ) -> list[tuple[int, float]]:
        """Choose a few of `phrases`, each with its part of the lead of `vectors[index]` over the mean photo.

        `find_directions` gives each phrase's direction in the model's space. A part must exceed `minimum`.
        Here the first phrases are chosen and each part is NaN, because they only describe the photo.
        """
        return [(phrase, np.nan) for phrase in phrases[:MAX_PHRASES]]

    def region_scorer(self) -> RegionScorer | None:
        """Return the function that scores each region of a photo, or None if the score cannot be split."""
        return None

    def score_factors(self, profile: np.ndarray, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Return the user's and the photo's vectors whose dot product is the score, if it is one."""
        return None


class DotProductExplainer(PhotoExplainer):
    """The explainer of a model whose score is the dot product of a stored profile and a photo's vector."""

    def score_factors(self, profile: np.ndarray, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return profile, vector


def split_lead_by_direction(
    directions: np.ndarray, vectors: np.ndarray, profiles: np.ndarray, index: int, minimum: float
) -> Iterator[tuple[int, float]]:
    """Yield the directions that carry most of one photo's lead over the mean photo, each with its part.

    Photo i scores `vectors[i] · profiles[i]`, so a score splits exactly along directions at right angles.
    The direction with most of the lead goes first, and the others lose what they share with it.
    """
    for _ in range(min(MAX_PHRASES, len(directions))):
        # What is left of a near twin of the chosen phrases no longer stands for its own phrase.
        axes = unit(directions) * (np.linalg.norm(directions, axis=1, keepdims=True) > 0.3)
        parts = (vectors @ axes.T) * (profiles @ axes.T)
        leads = (parts[index] - parts.mean(axis=0)) * (vectors[index] @ axes.T > 0)
        if leads[best := int(leads.argmax())] <= minimum:
            return
        yield best, float(leads[best])
        directions = directions - np.outer(directions @ axes[best], axes[best])
