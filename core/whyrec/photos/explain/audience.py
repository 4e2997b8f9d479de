"""An item's photos from its owner's side: which users each photo wins, by the model's own scores."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.ranker import Ranker

_MAX_USERS = 300
# A photo serves someone if it is within this share of the top of their ranking.
_SERVING_SHARE = 0.2
_TARGET_COVERAGE = 0.9
_MAX_SHORTLIST = 8


class Audience:
    """A sample of the users, with their scores for every photo of one item.

    `scores` is [users, photos]. Nobody is shown a photo of their own, so those score -inf.
    """

    def __init__(self, ranker: Ranker, item: int) -> None:
        self.ranker, self.data, self.item = ranker, ranker.data, item
        self.rows = self.data.item_rows(item)
        known = np.flatnonzero(ranker.fold.photo_counts)
        users = np.sort(np.random.default_rng(0).permutation(known)[:_MAX_USERS])
        own = users[:, None] == self.data.user_of[self.rows]
        self.users = users[~own.all(axis=1)]
        self.profiles = [ranker.profile(user) for user in self.users]
        self.scores = np.where(own[~own.all(axis=1)], -np.inf, self._scores(ranker.item_vectors(item)))

    def _scores(self, vectors: np.ndarray) -> np.ndarray:
        """Score photo vectors for every user in the sample, [users, photos]."""
        scores = [self.ranker.model.score(profile, vectors) for profile in self.profiles]
        return np.array(scores, float).reshape(len(self.users), len(vectors))

    @cached_property
    def winners(self) -> pd.DataFrame:
        """Each photo that is someone's first, as [photo, share, users, shows, they_like]."""
        first, found = self.scores.argmax(axis=1), []
        for index in np.unique(first):
            row, users = self.rows[index], self.users[first == index]
            names = self.data.users[users].tolist()
            (shows,) = self.ranker.captions([PhotoEmbeddings.from_rows(self.data, np.array([row]))], 3)
            they_like = describe_group(self.ranker, users)
            found.append((self.data.photos[row], len(users) / len(first), names, shows, they_like))
        table = pd.DataFrame(found, columns=["photo", "share", "users", "shows", "they_like"])
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def shortlist(self) -> pd.DataFrame:
        """The few photos that serve nearly everyone, as [photo, served, position].

        The choice is greedy: each photo serves the most users whom the earlier ones do not.
        """
        positions = pd.DataFrame(self.scores).rank(axis=1, ascending=False).to_numpy()
        offered = np.isfinite(self.scores)
        serves = offered & (positions <= np.ceil(_SERVING_SHARE * offered.sum(axis=1, keepdims=True)))
        served, best = np.zeros(len(self.users), bool), np.full(len(self.users), np.inf)
        found: list[tuple[str, float, float]] = []
        while len(found) < _MAX_SHORTLIST and served.sum() < _TARGET_COVERAGE * len(served):
            gains, means = serves[~served].sum(axis=0), np.minimum(positions, best[:, None]).mean(axis=0)
            if not gains[index := np.lexsort((means, -gains))[0]]:
                break
            served, best = served | serves[:, index], np.minimum(best, positions[:, index])
            found.append((self.data.photos[self.rows[index]], served.mean(), best.mean()))
        return pd.DataFrame(found, columns=["photo", "served", "position"])

    def try_photo(self, photo: PhotoEmbeddings) -> pd.DataFrame:
        """Return where each user would rank a photo, were it the item's, as [user, position, wins]."""
        scores = self._scores(self.ranker.model.encode(replace(photo, items=np.array([self.item]))))
        # The margin is for a photo that the item has already, whose two scores differ in their last bits.
        position = 1 + (self.scores > scores + 1e-5).sum(axis=1)
        table = pd.DataFrame({"user": self.data.users[self.users], "position": position})
        return table.assign(wins=position == 1).sort_values("position", kind="stable", ignore_index=True)


def describe_group(ranker: Ranker, users: np.ndarray) -> list[str]:
    """Return up to three phrases that set these users' photos apart. Each user gives at most 20 photos."""
    if ranker.data.meaning is None or not len(users):
        return []
    tagger = ranker.tagger
    rows = np.concatenate([ranker.fold.user_photos(user)[:20] for user in users])
    return [tagger.phrases[phrase] for phrase in tagger.distinctive_phrases(tagger.meanings(rows), 3)]
