"""One item's photos from its owner's side: whom each wins, by the model's own scores."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from whyrec.photos.embeddings import Photos
from whyrec.photos.ranker import Ranker

USERS = 300
# A photo serves someone if it is within this share of the top of their ranking.
SERVING = 0.2
NEARLY_EVERYONE = 0.9
_SHORTLIST = 8


class Audience:
    """`scores` is [users, photos] for a sample of the users. Nobody is shown a photo of their own."""

    def __init__(self, ranker: Ranker, item: int) -> None:
        self.ranker, self.data, self.item = ranker, ranker.data, item
        self.rows = self.data.item_rows(item)
        known = np.flatnonzero(ranker.fold.history_sizes)
        users = np.sort(np.random.default_rng(0).permutation(known)[:USERS])
        own = users[:, None] == self.data.user_of[self.rows]
        self.users = users[~own.all(axis=1)]
        self.profiles = [ranker.profile(user) for user in self.users]
        self.scores = np.where(own[~own.all(axis=1)], -np.inf, self._scores(ranker.item_vectors(item)))

    def _scores(self, vectors: np.ndarray) -> np.ndarray:
        scores = [self.ranker.model.score(profile, vectors) for profile in self.profiles]
        return np.array(scores, float).reshape(len(self.users), len(vectors))

    @cached_property
    def winners(self) -> pd.DataFrame:
        """[photo, share, users, shows, they_like] for each photo that is someone's first."""
        first, found = self.scores.argmax(axis=1), []
        for place in np.unique(first):
            row, users = self.rows[place], self.users[first == place]
            names = self.data.users[users].tolist()
            shows = self.caption(Photos.of(self.data, np.array([row])))
            found.append((self.data.photos[row], len(users) / len(first), names, shows, self.tastes(users)))
        table = pd.DataFrame(found, columns=["photo", "share", "users", "shows", "they_like"])
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def shortlist(self) -> pd.DataFrame:
        """[photo, served, position]. Each photo serves the most of those whom the ones before it do not."""
        positions = pd.DataFrame(self.scores).rank(axis=1, ascending=False).to_numpy()
        offered = np.isfinite(self.scores)
        serves = offered & (positions <= np.ceil(SERVING * offered.sum(axis=1, keepdims=True)))
        served, best = np.zeros(len(self.users), bool), np.full(len(self.users), np.inf)
        found: list[tuple[str, float, float]] = []
        while len(found) < _SHORTLIST and served.sum() < NEARLY_EVERYONE * len(served):
            gains, means = serves[~served].sum(axis=0), np.minimum(positions, best[:, None]).mean(axis=0)
            if not gains[place := np.lexsort((means, -gains))[0]]:
                break
            served, best = served | serves[:, place], np.minimum(best, positions[:, place])
            found.append((self.data.photos[self.rows[place]], served.mean(), best.mean()))
        return pd.DataFrame(found, columns=["photo", "served", "position"])

    def trial(self, photo: Photos) -> pd.DataFrame:
        """[user, position, wins] for a photo, were it one of the item's."""
        scores = self._scores(self.ranker.model.encode(replace(photo, items=np.array([self.item]))))
        # The margin is for a photo that the item has already, whose two scores differ in their last bits.
        position = 1 + (self.scores > scores + 1e-5).sum(axis=1)
        table = pd.DataFrame({"user": self.data.users[self.users], "position": position})
        return table.assign(wins=position == 1).sort_values("position", kind="stable", ignore_index=True)

    def caption(self, photo: Photos) -> list[str]:
        return [] if photo.meaning is None else self.ranker.phrasebook.captions(photo.meaning, 3)[0]

    def tastes(self, users: np.ndarray) -> list[str]:
        """What sets these users' photos apart. Each user gives at most 20."""
        if self.data.meaning is None or not len(users):
            return []
        book = self.ranker.phrasebook
        rows = np.concatenate([self.ranker.fold.history(user)[:20] for user in users])
        return [book.phrases[phrase] for phrase in book.apart(book.shown(book.meanings(rows)), 3)]
