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

# A photo shows a phrase if it stands this many deviations above the dataset's photos in similarity to it,
_MIN_Z_SCORE = 1.2
# and it is within this many of the best phrase of the same group.
_NEARLY_BEST = 0.25
# The encoder is sure of a phrase that stands this many above,
_SURE_Z_SCORE = 1.7
# leads the rest of its group by this many times the logarithm of their number, as one of many wins by luck,
_SURE_LEAD = 0.18
# and is this many deviations nearer to the photo than the vocabulary's mean phrase is.
_SURE_NEARNESS = 0.95
# A phrase sets photos apart if so many random ones would show it less often than this.
_MAX_P_VALUE = 0.05


class PhraseTagger:
    """A dataset's vocabulary, calibrated on the photos in `rows`, that tags photos."""

    def __init__(self, data: PhotoData, rows: np.ndarray) -> None:
        if data.vocabulary is None or data.meaning is None:
            raise no_words_error(data.info)
        table = data.vocabulary.table
        self.phrases: list[str] = table["phrase"].tolist()
        self.vectors = data.vocabulary.vectors.astype(np.float32)
        self.group_of, _ = pd.factorize(table["group"])
        self.meaning = data.meaning
        self.rows = rows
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

    def _fits(self, z_scores: np.ndarray) -> np.ndarray:
        # Some prompts are near every photo, so part of the mean goes. The rest keeps dishes off flowers.
        return z_scores * self.deviation + self.mean / 2

    def _best_of_group(self, values: np.ndarray) -> np.ndarray:
        """Return, in each phrase's place, the largest of `values` [photos, phrases] within its group."""
        order, starts = self._groups
        return np.maximum.reduceat(values[:, order], starts, axis=1)[:, self.group_of]

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray]:
        """The phrases sorted by group, and the position at which each group starts."""
        order = np.argsort(self.group_of, kind="stable")
        return order, np.unique(self.group_of[order], return_index=True)[1]

    @cached_property
    def _group_deviation(self) -> np.ndarray:
        """For each phrase, the mean deviation of the phrases in its group."""
        return (np.bincount(self.group_of, self.deviation) / np.bincount(self.group_of))[self.group_of]

    def tag(self, meanings: np.ndarray, min_z_score: float = _MIN_Z_SCORE) -> np.ndarray:
        """Return a mask of the phrases that each photo probably shows, [photos, phrases]."""
        z_scores = self.z_scores(meanings)
        fits = self._fits(z_scores)
        # Some photos are far from every prompt, which says nothing of any one.
        tags = z_scores - z_scores.mean(axis=1, keepdims=True) > min_z_score
        return tags & (fits >= self._best_of_group(fits) - _NEARLY_BEST * self._group_deviation)

    def sure_tags(self, meanings: np.ndarray) -> np.ndarray:
        """Return a mask of the tags of which the encoder is sure. Only those are ever said of a photo."""
        fits, similarity = self._fits(self.z_scores(meanings)), meanings @ self.vectors.T
        is_best = (fits == self._best_of_group(fits)) & (similarity == self._best_of_group(similarity))
        lead = fits - self._best_of_group(np.where(is_best, -np.inf, fits))
        margin = _SURE_LEAD * np.log(np.bincount(self.group_of)[self.group_of]) * self._group_deviation
        bar = similarity.mean(axis=1, keepdims=True) + _SURE_NEARNESS * similarity.std(axis=1, keepdims=True)
        return self.tag(meanings, _SURE_Z_SCORE) & is_best & (lead > margin) & (similarity > bar)

    @cached_property
    def base_rates(self) -> np.ndarray:
        """The share of the dataset's photos that show each phrase."""
        return (self.tag(self.sample).sum(axis=0) + 1) / (len(self.sample) + 2)

    def distinctive_phrases(self, meanings: np.ndarray, top: int) -> list[int]:
        """Return up to `top` phrases that these photos show unusually often, the surest first.

        The encoder is sure of each in a fifth of its photos or more. At most two are of one group.
        """
        counts, sure = self.tag(meanings).sum(axis=0), self.sure_tags(meanings).sum(axis=0)
        p_values, chosen = bdtrc(counts - 1, len(meanings), self.base_rates), list[int]()
        for phrase in np.argsort(p_values, kind="stable").tolist():
            if p_values[phrase] > _MAX_P_VALUE or len(chosen) == top:
                break
            of_its_group = np.count_nonzero(self.group_of[chosen] == self.group_of[phrase])
            if 2 <= counts[phrase] <= 5 * sure[phrase] and of_its_group < 2:
                chosen.append(phrase)
        return chosen

    def captions(self, meanings: np.ndarray, top: int) -> list[list[str]]:
        """Return, for each photo, the `top` phrases that it shows most clearly."""
        orders, tags = np.argsort(-self.z_scores(meanings), axis=1), self.sure_tags(meanings)
        return [[self.phrases[one] for one in order[row[order]][:top]] for order, row in zip(orders, tags)]
