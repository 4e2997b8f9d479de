"""Which phrases a photo shows, and which of them set some photos apart."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from whyrec.data.photo_data import PhotoData
from whyrec.photos.words.text_encoder import wordless

ENOUGH_PHOTOS = 3
_SAMPLE = 4096
# A photo shows a phrase if it stands this many deviations above the dataset's photos in likeness to it,
_STANDS_OUT = 1.2
# and it is within this many of the best phrase of the same group.
_NEARLY_BEST = 0.25
# A phrase sets photos apart if so many random ones would show it less often than this.
_CHANCE = 0.05


class Phrasebook:
    """The vocabulary, calibrated on a sample of the photos in `rows`."""

    def __init__(self, data: PhotoData, rows: np.ndarray) -> None:
        if data.vocabulary is None or data.meaning is None:
            raise wordless(data.info)
        table = data.vocabulary.table
        self.phrases: list[str] = table["phrase"].tolist()
        self.vectors = data.vocabulary.vectors.astype(np.float32)
        self.group_of, _ = pd.factorize(table["group"])
        self.meaning = data.meaning
        self.rows = np.sort(np.random.default_rng(0).permutation(rows)[:_SAMPLE])
        self.sample = self.meanings(self.rows)
        self.centre = self.sample.mean(axis=0)
        likeness = self.sample @ self.vectors.T
        self.mean, self.deviation = likeness.mean(axis=0), likeness.std(axis=0) + 1e-6

    def meanings(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.meaning[rows], np.float32)

    def vector(self, text: str) -> np.ndarray | None:
        """The meaning of a text that is one of the phrases."""
        wanted = text.strip().casefold()
        return next(
            (one for one, phrase in zip(self.vectors, self.phrases) if phrase.casefold() == wanted), None
        )

    def standing(self, meanings: np.ndarray) -> np.ndarray:
        """Likeness to each phrase, in deviations from the dataset's mean, [photos, phrases]."""
        return (meanings @ self.vectors.T - self.mean) / self.deviation

    def shown(self, meanings: np.ndarray) -> np.ndarray:
        """bool [photos, phrases]."""
        standing = self.standing(meanings)
        # Some prompts are near every photo, so part of the mean goes. The rest keeps dishes off flowers.
        fit = standing * self.deviation + self.mean / 2
        # Some photos are far from every prompt, which says nothing of any one.
        shown = standing - standing.mean(axis=1, keepdims=True) > _STANDS_OUT
        order, starts, slack = self._groups
        bars = np.maximum.reduceat(fit[:, order], starts, axis=1) - slack
        return shown & (fit >= bars[:, self.group_of])

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The phrases by group, where each group starts, and how far below its best is nearly best."""
        order = np.argsort(self.group_of, kind="stable")
        groups, starts = np.unique(self.group_of[order], return_index=True)
        deviations = np.array([self.deviation[self.group_of == group].mean() for group in groups])
        return order, starts, _NEARLY_BEST * deviations

    @cached_property
    def shown_in_sample(self) -> np.ndarray:
        return self.shown(self.sample)

    @cached_property
    def usual(self) -> np.ndarray:
        """The share of the dataset's photos that show each phrase."""
        return (self.shown_in_sample.sum(axis=0) + 1) / (len(self.sample) + 2)

    def chance(self, shown: np.ndarray) -> np.ndarray:
        """For each phrase, the chance that as many random photos would show it as often as these do."""
        return bdtrc(shown.sum(axis=0) - 1, len(shown), self.usual)

    def apart(self, shown: np.ndarray, most: int) -> list[int]:
        """The phrases that set some photos apart, the surest first, with at most two of a group."""
        chance, chosen = self.chance(shown), list[int]()
        for phrase in np.argsort(chance, kind="stable").tolist():
            if chance[phrase] > _CHANCE or len(chosen) == most:
                break
            of_its_group = np.count_nonzero(self.group_of[chosen] == self.group_of[phrase])
            if shown[:, phrase].sum() >= 2 and of_its_group < 2:
                chosen.append(phrase)
        return chosen

    def captions(self, meanings: np.ndarray, most: int) -> list[list[str]]:
        """For each photo, the phrases that it shows most clearly."""
        orders, shown = np.argsort(-self.standing(meanings), axis=1), self.shown(meanings)
        return [[self.phrases[one] for one in order[row[order]][:most]] for order, row in zip(orders, shown)]
