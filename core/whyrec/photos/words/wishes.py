"""Wishes: likes and dislikes in words, which steer a ranking."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import InstanceOf

from whyrec.arguments import Expected, as_list
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.photo_data import Vocabulary
from whyrec.errors import SettingError
from whyrec.photos.words.phrase_tagger import PhraseTagger
from whyrec.photos.words.text_encoder import load_dataset_text_encoder


@dataclass(frozen=True)
class Wish:
    """One like or dislike in words, with its embedding if that is already known.

    At `weight` 1, the words move scores as much as everything else does. A dislike's weight is below 0.
    """

    text: str
    weight: float = 1
    meaning: np.ndarray | None = field(default=None, compare=False)


_Words = Annotated[str | Wish, Expected("some words", str | InstanceOf[Wish])]


_NEGATION = re.compile(
    r"(?<![\w'’-])(?:(?:anything|everything) but|(?:do not|don['’]?t)(?: like| want)?|no|not|without|nothing|"
    r"except)(?![\w'’-])",
    re.IGNORECASE,
)
# A dislike ends at one of these. It runs on past a comma in a list, as in "no beef, pork or ham".
_DISLIKE_END = re.compile(r"[;.!]|\b(?:but|just|only)\b|,(?!.*\b(?:or|nor)\b)", re.IGNORECASE)
_FILLER = (
    r"(?:[\s,;.!]|(?<![\w'’-])(?:i|would|like|want|please|and|but|with|any|too|something|thanks)(?![\w'’-]))+"
)
_FILLER_AT_ENDS = re.compile(f"^{_FILLER}|{_FILLER}$", re.IGNORECASE)


def read_wish(text: str, vocabulary: Vocabulary | None) -> list[tuple[str, bool]]:
    """Split a text at "no", "not", "without" and the like, and say of each part whether it is liked.

    A text with no such word stays whole, and so does a phrase of the vocabulary.
    """
    liked, *negated = _NEGATION.split(text := " ".join(text.split()))
    if not negated or (vocabulary and text.casefold() in vocabulary.table["phrase"].str.casefold().array):
        return [(text, True)] if text else []
    parts = [(liked, True)]
    for rest in negated:
        parts += zip(_DISLIKE_END.split(rest, maxsplit=1), (False, True))
    return [(words, is_liked) for part, is_liked in parts if (words := _FILLER_AT_ENDS.sub("", part))]


def parse_wishes(request: Mapping[str, Any], vocabulary: Vocabulary | None) -> list[Wish]:
    """Read a request's "likes" and "dislikes": each a text, a list, or a dict of each text's weight."""
    wishes = []
    for key, sign in (("likes", 1), ("dislikes", -1)):
        if (given := request.get(key)) is None:
            continue
        if isinstance(given, Mapping):
            if not all(isinstance(weight, Real) and math.isfinite(weight) for weight in given.values()):
                raise SettingError(f"Each weight in {key} must be a number, as in {{'soups': 2}}.")
            found = [Wish(text, float(given[text])) for text in as_list(key, list(given), _Words)]
        else:
            found = [one if isinstance(one, Wish) else Wish(one) for one in as_list(key, given, _Words)]
        for wish in found:
            # Words that come with their meaning have been read already.
            parts = read_wish(wish.text, vocabulary) if wish.meaning is None else [(wish.text.strip(), True)]
            for text, is_liked in parts:
                wishes.append(replace(wish, text=text, weight=wish.weight * (sign if is_liked else -1)))
    return [wish for wish in wishes if wish.text and wish.weight]


def wish_vectors(wishes: list[Wish], tagger: PhraseTagger, info: DatasetInfo) -> np.ndarray:
    """Embed each wish and scale it by its weight, [wishes, n].

    Times a photo's meaning less the mean, a row gives the wish's weight times a standard score.
    """
    rows = []
    for wish in wishes:
        meaning = tagger.phrase_meaning(wish.text) if wish.meaning is None else wish.meaning
        if meaning is None:
            meaning = load_dataset_text_encoder(info).embed_wish(wish.text)
        if meaning.shape != tagger.centre.shape:
            raise SettingError(f"The meaning of {wish.text!r} must come from the dataset's text encoder.")
        meaning = meaning.astype(np.float32)
        rows.append(wish.weight * meaning / ((tagger.sample @ meaning).std() + 1e-6))
    return np.array(rows)
