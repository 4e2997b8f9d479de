"""Explanations in phrases: what sets a user's photos apart, and why a photo scores above the average."""

from functools import partial

import numpy as np
import pandas as pd

from whyrec.errors import DataError
from whyrec.photos.target_user import TargetUser

REMAINDER = "what words do not capture"
_REASON_COLUMNS = ["reason", "contribution", "kind", "photos"]
_MIN_PHOTOS_TO_DESCRIBE = 3
_MAX_USER_PHRASES = 5
# A reason carries at least this share of the deviation of the item's scores.
_MIN_SHARE = 0.05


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
    strengths = target.tags.mean(axis=0) - tagger.base_rates
    rows = [
        (tagger.phrases[phrase], strengths[phrase], target.photos_showing(phrase))
        for phrase in tagger.distinctive_phrases(target.tags, _MAX_USER_PHRASES)
    ]
    table = pd.DataFrame(rows, columns=["phrase", "strength", "photos"])
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def explain_photo(target: TargetUser, row: int) -> pd.DataFrame:
    """Split a photo's lead over its item's average photo among wishes, phrases and a remainder.

    The columns are [reason, contribution, kind, photos]. A "description" has no contribution.
    """
    ranker, tagger, explainer = target.ranker, target.ranker.tagger, target.ranker.model.explainer
    item = ranker.data.item_of[row]
    rows, vectors = ranker.data.item_rows(item), ranker.item_vectors(item)
    index, scores, wish_scores = row - rows[0], target.scores(rows, vectors), target.wish_scores(rows)
    reasons: list[tuple[str, float, str, list[str]]] = [
        (f"{'' if wish.weight > 0 else 'less of '}“{wish.text}”", part, "wish", [])
        for wish, part in zip(target.wishes, wish_scores[index] - wish_scores.mean(axis=0))
    ]
    if target.profile is None:
        return pd.DataFrame(reasons, columns=_REASON_COLUMNS)
    phrases, minimum = shared_phrases(target, row), _MIN_SHARE * scores.std()
    find_directions = partial(ranker.phrase_directions, without=np.r_[target.own_rows, row])
    for phrase, part in explainer.phrase_contributions(
        ranker.model, target.profile, vectors, index, phrases, find_directions, minimum
    ):
        reasons.append((tagger.phrases[phrase], part, explainer.phrase_kind, target.photos_showing(phrase)))
    rest = scores[index] - scores.mean() - np.nansum([part for _, part, _, _ in reasons])
    return pd.DataFrame([*reasons, (REMAINDER, rest, "remainder", [])], columns=_REASON_COLUMNS)


def shared_phrases(target: TargetUser, row: int) -> np.ndarray:
    """Return the phrases that a photo shows and the user's photos show unusually often, the surest first."""
    tagger, tags = target.ranker.tagger, target.tags
    counts = tags.sum(axis=0)
    frequent = (counts >= (2 if len(tags) > 5 else 1)) & (counts > len(tags) * tagger.base_rates)
    shared = np.flatnonzero(tagger.tag(tagger.meanings(np.array([row])))[0] & frequent)
    return shared[np.argsort(tagger.p_values(tags)[shared], kind="stable")]
