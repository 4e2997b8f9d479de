"""A viewer in words, and a photo's lead over its item's average photo, split among phrases."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from whyrec.errors import DataError
from whyrec.photos.viewer import Viewer
from whyrec.photos.whitening import unit
from whyrec.photos.words.phrasebook import ENOUGH_PHOTOS

REMAINDER = "what words do not capture"
_MOST_REASONS, _MOST_TRAITS = 4, 5
# A reason carries at least this share of the deviation of the item's scores.
_LEAST = 0.05


def describe(viewer: Viewer) -> pd.DataFrame:
    """[phrase, strength, photos]. Strength is the share of their photos that show it, less everyone's."""
    book = viewer.ranker.phrasebook
    if len(viewer.known) < ENOUGH_PHOTOS:
        raise DataError(
            f"It takes {ENOUGH_PHOTOS} photos to say what sets someone's apart, and the model knows "
            f"{len(viewer.known)} of theirs."
        )
    shown = _shown(viewer)
    rows = [
        (book.phrases[phrase], shown[:, phrase].mean() - book.usual[phrase], _showing(viewer, shown, phrase))
        for phrase in book.apart(shown, _MOST_TRAITS)
    ]
    table = pd.DataFrame(rows, columns=["phrase", "strength", "photos"])
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def reasons(viewer: Viewer, row: int) -> pd.DataFrame:
    """[reason, contribution, kind, photos]. A "description" has no contribution, and the others add up."""
    ranker, book = viewer.ranker, viewer.ranker.phrasebook
    item = ranker.data.item_of[row]
    rows, vectors = ranker.data.item_rows(item), ranker.item_vectors(item)
    place, scores, wished = row - rows[0], viewer.scores(rows, vectors), viewer.wish_scores(rows)
    found: list[tuple[str, float, str, list[str]]] = [
        (f"{'' if wish.weight > 0 else 'less of '}“{wish.text}”", part, "wish", [])
        for wish, part in zip(viewer.wishes, wished[place] - wished.mean(axis=0))
    ]
    if viewer.profile is None:
        return _table(found)
    shown = _shown(viewer)
    common = in_common(viewer, shown, row)
    if ranker.model.explains_in_words:
        pulls, least = ranker.model.pulls(viewer.profile, vectors), _LEAST * scores.std()
        directions = ranker.directions(common, np.r_[viewer.own, row])
        parts = [
            (common[index], part, "reason")
            for index, part in _strongest(directions, vectors, pulls, place, least)
        ]
    else:
        parts = [(phrase, np.nan, "description") for phrase in common[:_MOST_REASONS]]
    found += [(book.phrases[one], part, kind, _showing(viewer, shown, one)) for one, part, kind in parts]
    rest = scores[place] - scores.mean() - np.nansum([part for _, part, _, _ in found])
    return _table([*found, (REMAINDER, rest, "remainder", [])])


def in_common(viewer: Viewer, shown: np.ndarray, row: int) -> np.ndarray:
    """The phrases that a photo shows, and the viewer's show more often than most: the surest first."""
    book, counts = viewer.ranker.phrasebook, shown.sum(axis=0)
    theirs = (counts >= (2 if len(shown) > 5 else 1)) & (counts > len(shown) * book.usual)
    common = np.flatnonzero(book.shown(book.meanings(np.array([row])))[0] & theirs)
    return common[np.argsort(book.chance(shown)[common], kind="stable")]


def _strongest(
    directions: np.ndarray, vectors: np.ndarray, pulls: np.ndarray, place: int, least: float
) -> Iterator[tuple[int, float]]:
    """A score is vector · pull, so it splits exactly along directions that are at right angles.

    The direction with most of the lead goes first, and the others lose what they share with it.
    """
    for _ in range(min(_MOST_REASONS, len(directions))):
        # What is left of a near twin of the chosen phrases no longer stands for its own phrase.
        axes = unit(directions) * (np.linalg.norm(directions, axis=1, keepdims=True) > 0.3)
        parts = (vectors @ axes.T) * (pulls @ axes.T)
        leads = (parts[place] - parts.mean(axis=0)) * (vectors[place] @ axes.T > 0)
        if leads[best := int(leads.argmax())] <= least:
            return
        yield best, float(leads[best])
        directions = directions - np.outer(directions @ axes[best], axes[best])


def _shown(viewer: Viewer) -> np.ndarray:
    assert viewer.meanings is not None
    return viewer.ranker.phrasebook.shown(viewer.meanings)


def _showing(viewer: Viewer, shown: np.ndarray, phrase: int) -> list[str]:
    """The viewer's photos that show a phrase, the clearest first."""
    assert viewer.meanings is not None
    order = np.argsort(-viewer.meanings @ viewer.ranker.phrasebook.vectors[phrase], kind="stable")
    return [viewer.known[index] for index in order[shown[order, phrase]]]


def _table(rows: list[tuple[str, float, str, list[str]]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["reason", "contribution", "kind", "photos"])
