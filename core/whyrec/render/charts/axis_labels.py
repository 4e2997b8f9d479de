"""Fitting names from the data beside an axis."""

import os
import textwrap
from collections.abc import Iterable

from whyrec.render.charts.theme import plain

# Two lines of this many letters leave half of a phone's width to the plot.
WIDTH = 26
# How much to keep of a name from where it first differs from another.
_DISTINCT_LETTERS = 8


def fitted(names: Iterable[object], width: int = WIDTH, lines: int = 2) -> list[str]:
    """Wrap and shorten names to fit beside an axis, as escaped labels.

    A name that begins like another loses its middle, so that the two can be told apart.
    """
    texts = [" ".join(str(name).split()) for name in names]
    return ["<br>".join(map(plain, _wrap_name(text, texts, width, lines))) for text in texts]


def _wrap_name(text: str, texts: list[str], width: int, lines: int) -> list[str]:
    """Wrap one name into `lines` lines at most, keeping the part that sets it apart from other `texts`."""
    shared = (os.path.commonprefix([text, other]) for other in texts if other != text)  # noqa: RUF071
    alike = max(map(len, shared), default=0)
    first = text.partition(" ")[0][: width // 3]
    spaces = (place for place in range(len(first), alike) if text[place] == " ")
    for start in (0, *spaces, max(len(first), alike - _DISTINCT_LETTERS)):
        kept = textwrap.wrap(f"{first}…{text[start:]}" if start else text, width, break_on_hyphens=False)
        lost = "".join(kept[lines:]).replace(" ", "")
        if len(lost) <= len(text[alike + _DISTINCT_LETTERS :].replace(" ", "")):
            break
    if len(kept) > lines:
        kept[lines - 1 :] = [" ".join(kept[lines - 1 :])[: width - 1].rstrip() + "…"]
    return kept
