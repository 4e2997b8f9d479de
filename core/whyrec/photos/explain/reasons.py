"""Why a photo scores above its item's average: what it can be seen to share with the user's own."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from whyrec.errors import DataError
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.ranker import Ranker
from whyrec.photos.target_user import TargetUser
from whyrec.photos.whitening import unit

REMAINDER = "everything else"
LIKENESS, NUMBERS = "a likeness to", ("one", "two", "three")
_MIN_PHOTOS_TO_DESCRIBE = 3
_MAX_USER_PHRASES, _MAX_TRAITS, _MAX_ALIKE, _TYPICAL = 5, 3, 3, 3
# A reason carries at least this share of the deviation of the item's scores.
_MIN_SHARE = 0.05
# Of traits whose parts are within this share of the largest, the surest is named.
_AS_LARGE = 0.8
# A trait is the user's own if so many random photos would show it as often less than this share of the time.
_MAX_P_VALUE = 0.3
# Two photos are alike if they are more so than this share of random pairs.
_ALIKE = 0.9
# A dislike rules a trait out if the photos with it match the disliked words by this many deviations.
_DISLIKED = 0.75


@dataclass(frozen=True)
class Reason:
    """One reason for a photo's place in a user's ranking.

    Attributes:
        text: The reason in a few words.
        contribution: Its part of the photo's lead over the item's average photo. A description has NaN.
        kind: "reason" for a phrase, "measure", "concept", "likeness", "wish", "remainder" or "description".
        photos: The user's own photos that show it too, the clearest first.
        typical: A concept's most typical photos.
        level: For a measure such as brightness, the share of the dataset's photos that have less of it.
        swatch: For a colour, the photo's own shade of it, such as "#c8321e".
        where: A grid over the photo, from 0 to 1, that is high where the reason lies.
    """

    text: str
    contribution: float
    kind: str
    photos: list[str] = field(default_factory=list)
    typical: list[str] = field(default_factory=list)
    level: float | None = None
    swatch: str | None = None
    where: np.ndarray | None = field(default=None, repr=False, compare=False)
    # Its position among the dataset's traits, if it is one of them.
    trait: int | None = field(default=None, repr=False)


def reasons_table(reasons: list[Reason]) -> pd.DataFrame:
    rows = [(reason.text, reason.contribution, reason.kind, reason.photos) for reason in reasons]
    return pd.DataFrame(rows, columns=["reason", "contribution", "kind", "photos"])


def describe_user(target: TargetUser) -> pd.DataFrame:
    """Return the phrases that set a user's photos apart, as [phrase, strength, photos].

    Strength is the share of the user's photos that show the phrase, less the share of everyone's.
    """
    tagger = target.ranker.tagger
    if len(target.known_photos) < _MIN_PHOTOS_TO_DESCRIBE:
        raise DataError(
            f"It takes {_MIN_PHOTOS_TO_DESCRIBE} photos to say what sets someone's apart, and the model "
            f"knows {len(target.known_photos)} of theirs."
        )
    assert target.embeddings.meaning is not None
    rows = []
    for phrase in tagger.distinctive_phrases(target.embeddings.meaning, _MAX_USER_PHRASES):
        photos = target.photos_showing(phrase)
        strength = len(photos) / len(target.known_photos) - tagger.base_rates[phrase]
        rows.append((tagger.phrases[phrase], strength, photos))
    table = pd.DataFrame(rows, columns=["phrase", "strength", "photos"])
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def concepts_table(ranker: Ranker) -> pd.DataFrame:
    """Return a dataset's concepts as [phrase, share, photos], the commonest first."""
    traits, rows = ranker.traits, []
    for trait, phrase in traits.concept_phrases.items():
        typical = ranker.data.photos[traits.typical_rows(trait)[:6]].tolist()
        name = "" if phrase is None else traits.all[phrase].name
        rows.append((name, traits.sample_tags[:, trait].mean(), typical))
    table = pd.DataFrame(rows, columns=["phrase", "share", "photos"])
    return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)


class LeadSplitter:
    """The split of one photo's lead over the mean photo, along directions that are taken one by one.

    Photo i scores `vectors[i] · profiles[i]`, so a score splits exactly along directions at right angles.
    Each direction loses what it shares with those that were taken before it.
    """

    def __init__(self, vectors: np.ndarray, profiles: np.ndarray, index: int) -> None:
        self.vectors, self.profiles, self.index = vectors, profiles, index
        self.taken = np.empty((0, vectors.shape[1]), vectors.dtype)

    def _axes(self, directions: np.ndarray) -> np.ndarray:
        rest = directions - directions @ self.taken.T @ self.taken
        # What is left of a near twin of the earlier directions no longer stands for anything.
        return unit(rest) * (np.linalg.norm(rest, axis=1, keepdims=True) > 0.3)

    def parts(self, directions: np.ndarray) -> np.ndarray:
        """Return the part that each unit direction would carry next, or 0 if the photo lies against it."""
        axes = self._axes(directions)
        along = self.vectors @ axes.T
        scores = along * (self.profiles @ axes.T)
        return (scores[self.index] - scores.mean(axis=0)) * (along[self.index] > along.mean(axis=0))

    def take_best(self, directions: np.ndarray, minimum: float) -> tuple[int, float] | None:
        """Take the first direction with about the largest part, if over `minimum`, and return the two."""
        if (parts := self.parts(directions)).max(initial=0) <= minimum:
            return None
        best = int(np.argmax(parts > max(minimum, _AS_LARGE * parts.max())))
        self.taken = np.vstack([self.taken, self._axes(directions[[best]])])
        return best, float(parts[best])


def explain_photo(target: TargetUser, row: int) -> list[Reason]:
    """Split a photo's lead over its item's average photo among wishes, traits, a likeness and a remainder."""
    ranker, item = target.ranker, target.ranker.data.item_of[row]
    rows, vectors = ranker.data.item_rows(item), ranker.item_vectors(item)
    index, scores, wish_scores = row - rows[0], target.scores(rows, vectors), target.wish_scores(rows)
    reasons = [
        Reason(f"{'' if wish.weight > 0 else 'less of '}“{wish.text}”", part, "wish")
        for wish, part in zip(target.wishes, wish_scores[index] - wish_scores.mean(axis=0))
    ]
    if target.profile is None:
        return reasons
    comparison = Comparison(target, row)
    if ranker.model.explainer.gives == "reasons":
        splitter = LeadSplitter(vectors, ranker.model.effective_profiles(target.profile, vectors), index)
        reasons += comparison.reasons(splitter, _MIN_SHARE * scores.std())
    elif ranker.model.explainer.gives == "descriptions":
        reasons += comparison.descriptions()
    rest = scores[index] - scores.mean() - np.nansum([reason.contribution for reason in reasons])
    return [*reasons, Reason(REMAINDER, rest, "remainder")]


class Comparison:
    """What the photo in `row` can be seen to share with a user's own photos."""

    def __init__(self, target: TargetUser, row: int) -> None:
        self.target, self.row, self.ranker, self.traits = target, row, target.ranker, target.ranker.traits
        rows = np.array([row])
        photo = PhotoEmbeddings.from_rows(self.ranker.data, rows)
        look = self.traits.looks(photo)
        strengths = self.traits.strengths(photo, self.ranker.data.measures(rows), look)
        # A mask of the traits that the photo surely shows, and that the user has not asked for less of.
        self.shown = (strengths > 0)[0] & self.traits.is_sure(photo)[0] & ~self._disliked()
        # How alike it is to each of the user's photos, as the share of random pairs that are less so.
        self._cosines = np.where(target.known_rows == row, -1, target.looks @ look[0])
        self.likeness = np.searchsorted(self.traits.chance_cosines, self._cosines) / len(
            self.traits.chance_cosines
        )

    def _disliked(self) -> np.ndarray:
        """Return a mask of the traits that go with something that the user dislikes."""
        dislikes = np.array([wish.weight < 0 for wish in self.target.wishes], bool)
        if not dislikes.any():
            return np.zeros(len(self.traits.all), bool)
        matches, tags = -self.target.wish_scores(self.traits.rows)[:, dislikes], self.traits.sample_tags
        means = tags.T @ (matches / (matches.std(axis=0) + 1e-12)) / tags.sum(axis=0).clip(1)[:, None]
        return (means > _DISLIKED).any(axis=1)

    def shared_traits(self) -> np.ndarray:
        """Return the photo's traits that the user's photos show too, the surest first.

        Either those photos show a trait unusually often, or the one that is most like this photo shows it.
        """
        tags = self.target.strengths > 0
        p_values = self.traits.p_values(tags)
        is_theirs = (tags.sum(axis=0) >= (2 if len(tags) > 4 else 1)) & (p_values <= _MAX_P_VALUE)
        sure = self.target.is_sure
        closest = self._most_alike(self.likeness >= _ALIKE)[:1]
        is_theirs |= (tags & sure)[closest].any(axis=0)
        shared = np.flatnonzero(self.shown & is_theirs & sure.any(axis=0))
        # A concept that a shared phrase names would say the same thing twice.
        shared = shared[[self.traits.concept_phrases.get(trait) not in shared for trait in shared.tolist()]]
        return shared[np.argsort(p_values[shared], kind="stable")]

    def _trait_reason(self, trait: int, part: float) -> Reason:
        name, kind, *_ = self.traits.all[trait]
        typical = []
        if kind == "concept":
            rows = self.traits.typical_rows(trait)
            rows = rows[~np.isin(rows, np.r_[self.target.own_rows, self.row])]
            typical = self.ranker.data.photos[rows[:_TYPICAL]].tolist()
            if (phrase := self.traits.concept_phrases[trait]) is not None and self.shown[phrase]:
                name = f"{name} of {self.traits.all[phrase].name}"
        kind = "description" if np.isnan(part) else kind
        return Reason(name, part, kind, self.target.photos_showing(trait), typical, trait=trait)

    def _likeness_reason(self, own: np.ndarray, part: float) -> Reason:
        photos = [self.target.known_photos[index] for index in own]
        kind = "description" if np.isnan(part) else "likeness"
        return Reason(f"{LIKENESS} {NUMBERS[len(own) - 1]} of their photos", part, kind, photos)

    def _most_alike(self, allowed: np.ndarray) -> np.ndarray:
        """Return up to three of the user's `allowed` photos that are alike, or else the nearest one."""
        order = np.argsort(-self._cosines, kind="stable")
        order = order[(allowed & (self.target.known_rows != self.row))[order]]
        return order[: np.clip(np.count_nonzero(self.likeness[order] >= _ALIKE), 1, _MAX_ALIKE)]

    def descriptions(self) -> Iterator[Reason]:
        """Yield what the photo shares with the user's own, with no part of the score."""
        for trait in self.shared_traits()[:_MAX_TRAITS]:
            yield self._trait_reason(trait, np.nan)
        if len(own := self._most_alike(self.likeness >= _ALIKE)):
            yield self._likeness_reason(own, np.nan)

    def reasons(self, splitter: LeadSplitter, minimum: float) -> Iterator[Reason]:
        """Yield the shared traits that carry most of the lead, and then a likeness that carries more."""
        shared, named = self.shared_traits(), False
        directions = self.ranker.trait_directions(shared, np.r_[self.target.own_rows, self.row])
        for _ in range(_MAX_TRAITS):
            if taken := splitter.take_best(directions, minimum):
                named = True
                yield self._trait_reason(shared[taken[0]], taken[1])
        each = self.ranker.photo_directions(self.target.vectors)
        own = self._most_alike(splitter.parts(each) > 0)
        # A faint likeness is named only where nothing else is.
        if not len(own) or (named and self.likeness[own[0]] < _ALIKE):
            return
        if taken := splitter.take_best(unit(each[own].sum(axis=0, keepdims=True)), minimum * named):
            yield self._likeness_reason(own, taken[1])
