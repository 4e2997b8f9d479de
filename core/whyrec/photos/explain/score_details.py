"""The numbers behind one photo's score, from which a page shows how the model works."""

from dataclasses import dataclass

import numpy as np

from whyrec.photos.target_user import TargetUser


@dataclass(frozen=True)
class ScoreDetails:
    """How a model reaches one user's score for one photo.

    Attributes:
        summary: What the model does, in a sentence.
        embedding: The photo's subject embedding, which the model starts from.
        shares: Each view's share of the score, in a model that blends views of a photo.
        factors: The user's and the photo's vectors, in a model whose score is their dot product.
    """

    summary: str
    embedding: np.ndarray
    shares: dict[str, float]
    factors: tuple[np.ndarray, np.ndarray] | None


def score_details(target: TargetUser, row: int) -> ScoreDetails:
    ranker, model = target.ranker, target.ranker.model
    (vector,) = ranker.vectors(np.array([row]))
    factors = (target.profile, vector) if target.profile is not None and model.explainer.has_factors else None
    return ScoreDetails(model.summary, np.array(ranker.data.subject[row]), model.shares, factors)
