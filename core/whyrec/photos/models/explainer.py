"""The explainer that a photo model hands over: what the model can say about its own scores, as data."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class PhotoExplainer:
    """What can be said about a photo model's scores.

    Attributes:
        gives: "reasons" if a score is a dot product with `effective_profiles`, and so splits exactly along
            directions. Otherwise "descriptions" of what a photo shares with the user's own, or "nothing" if
            the score does not depend on what is in the photo.
        has_regions: Whether a score splits among the photo's regions.
        has_factors: Whether a score is the dot product of a stored profile and the photo's vector.
    """

    gives: Literal["reasons", "descriptions", "nothing"] = "descriptions"
    has_regions: bool = False
    has_factors: bool = False
