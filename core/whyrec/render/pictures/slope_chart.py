"""A ranking before and after, as a slope chart. It is plain HTML, which redraws sooner than Plotly."""

from base64 import b64encode
from collections.abc import Sequence

import pandas as pd
from markupsafe import Markup

from whyrec.render.markup import fill, join, label, number, only_if

SHOWN = 8
_STROKES = {
    "lit": ("#128577", 3.5),
    "up": ("#2A7FC1", 1.5),
    "down": ("#D55E00", 1.5),
    "level": ("#8C8C8C", 1),
}


def chart(before: pd.DataFrame, after: pd.DataFrame, names: pd.Series, followed: str) -> Markup:
    """Draw two whole rankings, each [item, score], side by side with a line for each item.

    Below the top of each are the `followed` item and those that the other's top holds.
    """
    orders = [pd.Index(side["item"]) for side in (before, after)]
    shown = {followed, *orders[0][:SHOWN], *orders[1][:SHOWN]}
    ranks = [sorted(map(order.get_loc, shown)) for order in orders]
    rows = [order[places].tolist() for order, places in zip(orders, ranks)]
    moves = {item: orders[0].get_loc(item) - orders[1].get_loc(item) for item in shown}

    def side(index: int, scores: pd.Series) -> Markup:
        """Return the list on the left (0) or on the right (1)."""
        lines = (
            fill(
                '<li class="{0}" title="{2}"><span>{1}. {2}</span><span>{3}{4}</span></li>',
                only_if(item == followed, "wr-lit"),
                rank + 1,
                names[item],
                _move_badge(moves[item]) if index else "",
                number(scores.iat[rank]),
            )
            for item, rank in zip(rows[index], ranks[index])
        )
        return fill('<ul class="wr-list">{}</ul>', join(lines))

    return fill(
        '<div class="wr-slopes">{}<span></span>{}{}<div><img alt="" src="{}"></div>{}</div>',
        label("Before, with scores"),
        label("After"),
        side(0, before["score"]),
        _lines_image(rows[0], rows[1], moves, followed),
        side(1, after["score"]),
    )


def _move_badge(places: int) -> Markup:
    if not places:
        return Markup()
    style, arrow = ("", "▲") if places > 0 else ("wr-down", "▼")
    return fill('<span class="wr-hit {}">{}{}</span> ', style, arrow, abs(places))


def _lines_image(left: Sequence[str], right: Sequence[str], moves: dict[str, int], followed: str) -> str:
    """Return the lines between the two lists, as the data URL of an SVG image."""
    lines = []
    for item in sorted(left, key=lambda item: item == followed):
        kind = "level" if not moves[item] else "up" if moves[item] > 0 else "down"
        colour, width = _STROKES["lit" if item == followed else kind]
        lines.append(
            f'<path d="M0 {left.index(item) + 0.5}L1 {right.index(item) + 0.5}" stroke="{colour}" '
            f'stroke-width="{width}" vector-effect="non-scaling-stroke"/>'
        )
    frame = f'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 {len(left)}" preserveAspectRatio="none"'
    return "data:image/svg+xml;base64," + b64encode(f"<svg {frame}>{''.join(lines)}</svg>".encode()).decode()
