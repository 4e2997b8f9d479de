"""The phrase tagger: which phrases a photo shows, and which of them set a group of photos apart.

Tags can be wrong. The default vocabulary leaves out nineteen phrases that failed model-labelled checks, most
for being often wrong, such as "chopsticks" and "candlelight".
"""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from whyrec.data.photo_data import PhotoData
from whyrec.photos.words.text_encoder import no_words_error

_SAMPLE = 4096
# A photo shows a phrase if it stands this many deviations above the dataset's photos in similarity to it,
_MIN_Z_SCORE = 1.2
# and it is within this many of the best phrase of the same group.
_NEARLY_BEST = 0.25
# A phrase sets photos apart if so many random ones would show it less often than this.
_MAX_P_VALUE = 0.05


class PhraseTagger:
    """A dataset's vocabulary, calibrated on a sample of the photos in `rows`, that tags photos."""

    def __init__(self, data: PhotoData, rows: np.ndarray) -> None:
        if data.vocabulary is None or data.meaning is None:
            raise no_words_error(data.info)
        table = data.vocabulary.table
        self.phrases: list[str] = table["phrase"].tolist()
        self.vectors = data.vocabulary.vectors.astype(np.float32)
        self.group_of, _ = pd.factorize(table["group"])
        self.meaning = data.meaning
        self.rows = np.sort(np.random.default_rng(0).permutation(rows)[:_SAMPLE])
        self.sample = self.meanings(self.rows)
        self.centre = self.sample.mean(axis=0)
        similarity = self.sample @ self.vectors.T
        self.mean, self.deviation = similarity.mean(axis=0), similarity.std(axis=0) + 1e-6

    def meanings(self, rows: np.ndarray) -> np.ndarray:
        """Return the text encoder's embeddings of the photos in `rows`, [photos, n]."""
        return np.asarray(self.meaning[rows], np.float32)

    def phrase_meaning(self, text: str) -> np.ndarray | None:
        """Return the embedding of a text that is in the vocabulary, ignoring case, or else None."""
        wanted = text.strip().casefold()
        matches = (one for one, phrase in zip(self.vectors, self.phrases) if phrase.casefold() == wanted)
        return next(matches, None)

    def z_scores(self, meanings: np.ndarray) -> np.ndarray:
        """Return each photo's similarity to each phrase, in deviations from the dataset's mean."""
        return (meanings @ self.vectors.T - self.mean) / self.deviation

    def tag(self, meanings: np.ndarray) -> np.ndarray:
        """Return a mask of the phrases that each photo shows, [photos, phrases]."""
        z_scores = self.z_scores(meanings)
        # Some prompts are near every photo, so part of the mean goes. The rest keeps dishes off flowers.
        fit = z_scores * self.deviation + self.mean / 2
        # Some photos are far from every prompt, which says nothing of any one.
        tags = z_scores - z_scores.mean(axis=1, keepdims=True) > _MIN_Z_SCORE
        order, starts, slack = self._groups
        bars = np.maximum.reduceat(fit[:, order], starts, axis=1) - slack
        return tags & (fit >= bars[:, self.group_of])

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The phrases sorted by group, each group's start, and the slack allowed below its best phrase."""
        order = np.argsort(self.group_of, kind="stable")
        groups, starts = np.unique(self.group_of[order], return_index=True)
        deviations = np.array([self.deviation[self.group_of == group].mean() for group in groups])
        return order, starts, _NEARLY_BEST * deviations

    @cached_property
    def sample_tags(self) -> np.ndarray:
        """A mask of the phrases that each photo of the calibration sample shows, [photos, phrases]."""
        return self.tag(self.sample)

    @cached_property
    def base_rates(self) -> np.ndarray:
        """The share of the dataset's photos that show each phrase."""
        return (self.sample_tags.sum(axis=0) + 1) / (len(self.sample) + 2)

    def p_values(self, tags: np.ndarray) -> np.ndarray:
        """Return, for each phrase, the chance that random photos would show it as often as these do."""
        return bdtrc(tags.sum(axis=0) - 1, len(tags), self.base_rates)

    def distinctive_phrases(self, tags: np.ndarray, top: int) -> list[int]:
        """Return up to `top` phrases that these photos show unusually often, the surest first.

        At most two are of one group.
        """
        p_values, chosen = self.p_values(tags), list[int]()
        for phrase in np.argsort(p_values, kind="stable").tolist():
            if p_values[phrase] > _MAX_P_VALUE or len(chosen) == top:
                break
            of_its_group = np.count_nonzero(self.group_of[chosen] == self.group_of[phrase])
            if tags[:, phrase].sum() >= 2 and of_its_group < 2:
                chosen.append(phrase)
        return chosen

    def captions(self, meanings: np.ndarray, top: int) -> list[list[str]]:
        """Return, for each photo, the `top` phrases that it shows most clearly."""
        orders, tags = np.argsort(-self.z_scores(meanings), axis=1), self.tag(meanings)
        return [[self.phrases[one] for one in order[row[order]][:top]] for order, row in zip(orders, tags)]
