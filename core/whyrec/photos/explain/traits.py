"""Traits: all that a photo can be seen to show. A trait is a phrase, a measure's extreme, or a concept."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from whyrec.data.photo_data import COLOURS, MEASURES, PhotoData
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.explain.concepts import Concepts, Looks
from whyrec.photos.words.phrase_tagger import PhraseTagger

# Each measure's words for its low and its high end.
SCALES = {
    "brightness": ("dim light", "bright light"),
    "contrast": ("low contrast", "high contrast"),
    "colourfulness": ("muted colour", "strong colour"),
    "warmth": ("cool colours", "warm colours"),
    "sharpness": ("soft detail", "sharp detail"),
}
UNNAMED_CONCEPT = "a recurring look"
# A photo at a measure's end is among this share of the photos. A colour must also cover this much of it.
_EXTREME, _MIN_COLOUR_SHARE = 0.2, 0.2
# A phrase names a concept if this share of the concept's photos show it.
_NAMING_SHARE = 0.6


class Trait(NamedTuple):
    """One trait, whose `kind` is "reason" for a phrase, "measure" or "concept".

    A measure's trait is the high end of `measure`, or its low end where `sign` is -1.
    """

    name: str
    kind: str
    measure: str = ""
    sign: int = 1


# Colours come first, so that the plainest of equal traits is named.
_MEASURE_TRAITS = [
    *(Trait(f"much {colour}", "measure", colour) for colour in COLOURS),
    *(
        Trait(name, "measure", scale, sign)
        for scale, ends in SCALES.items()
        for name, sign in zip(ends, (-1, 1))
    ),
]


class Traits:
    """A dataset's traits, calibrated on the photos in `rows`. `tagger` is None if it has no words."""

    def __init__(self, data: PhotoData, rows: np.ndarray, tagger: PhraseTagger | None) -> None:
        self.data, self.rows, self.tagger = data, rows, tagger
        sample = PhotoEmbeddings.from_rows(data, rows)
        self.looks = Looks(sample)
        looks = self.looks(sample)
        self.concepts = Concepts(looks)
        # The cosines of random pairs, beside which two photos count as alike or not.
        self.chance_cosines = np.sort((looks[:256] @ looks[:: 1 + len(looks) // 256].T).ravel())

        self.measures = data.measures(rows)
        ends = self._measure_ends(self.measures[~np.isnan(self.measures[:, 0])])
        floors = [_MIN_COLOUR_SHARE if trait.measure in COLOURS else -np.inf for trait in _MEASURE_TRAITS]
        self._bars = np.maximum(np.quantile(ends, 1 - _EXTREME, axis=0), floors) if len(ends) else np.inf

        self.all = [
            *(Trait(phrase, "reason") for phrase in (tagger.phrases if tagger else ())),
            *_MEASURE_TRAITS,
            *[Trait(UNNAMED_CONCEPT, "concept")] * len(self.concepts.directions),
        ]
        self.sample_strengths = self.strengths(sample, self.measures, looks)
        self.sample_tags = self.sample_strengths > 0
        self.base_rates = (self.sample_tags.sum(axis=0) + 1) / (len(rows) + 2)

    @staticmethod
    def _measure_ends(measures: np.ndarray) -> np.ndarray:
        """Return a column for each measure's trait, in which a larger number is further toward that end."""
        columns = [MEASURES.index(trait.measure) for trait in _MEASURE_TRAITS]
        return measures[:, columns] * [trait.sign for trait in _MEASURE_TRAITS]

    def strengths(self, photos: PhotoEmbeddings, measures: np.ndarray, looks: np.ndarray) -> np.ndarray:
        """Return how strongly each photo shows each trait, [photos, traits]. It is 0 if it does not."""
        parts = [
            np.nan_to_num(self._measure_ends(measures) - self._bars).clip(0),
            self.concepts.strengths(looks),
        ]
        if self.tagger and photos.meaning is not None:
            parts.insert(0, self.tagger.z_scores(photos.meaning).clip(1e-3) * self.tagger.tag(photos.meaning))
        return np.hstack(parts)

    def is_sure(self, photos: PhotoEmbeddings) -> np.ndarray:
        """Return a mask [photos, traits] that is false for each phrase of which the encoder is not sure."""
        sure = np.ones((len(photos.items), len(self.all)), bool)
        if self.tagger and photos.meaning is not None:
            sure[:, : len(self.tagger.phrases)] = self.tagger.sure_tags(photos.meaning)
        return sure

    def p_values(self, tags: np.ndarray) -> np.ndarray:
        """Return, for each trait, the chance that random photos would show it as often as these do."""
        return bdtrc(tags.sum(axis=0) - 1, len(tags), self.base_rates)

    def typical_rows(self, trait: int) -> np.ndarray:
        """Return the rows of the sample's photos that show a trait, the clearest first."""
        order = np.argsort(-self.sample_strengths[:, trait], kind="stable")
        return self.rows[order[self.sample_tags[order, trait]]]

    @cached_property
    def concept_phrases(self) -> dict[int, int | None]:
        """For each concept's trait, the phrase that most sets its photos apart, or None if none fits."""
        phrases, found = len(self.tagger.phrases) if self.tagger else 0, dict[int, int | None]()
        for trait in range(len(self.all) - len(self.concepts.directions), len(self.all)):
            shares = self.sample_tags[self.sample_tags[:, trait], :phrases].mean(axis=0)
            gains = (shares - self.base_rates[:phrases]) * (shares >= _NAMING_SHARE)
            found[trait] = int(gains.argmax()) if gains.max(initial=0) > _NAMING_SHARE / 2 else None
        return found
