"""What the pictures share: axes, and marks that are placed in shares of the area, so that it can stretch."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from whyrec.render.markup import fill, join

# Positions run from 0 to this, rightward and downward.
SIDE = 1000


@dataclass(frozen=True)
class Axis:
    """A linear axis, with the value `start` at position 0 and `stop` at `SIDE`."""

    start: float
    stop: float

    @classmethod
    def around(cls, values: Any, margin: float) -> "Axis":
        """Return an axis that holds the values, with a `margin`, as a share of their range, at each end."""
        low, high = float(np.min(values)), float(np.max(values))
        room = margin * ((high - low) or abs(high) or 1)
        return cls(low - room, high + room)

    def at(self, values: Any) -> Any:
        """Return the whole position of a value, or of each of several."""
        return np.rint(SIDE * (np.asarray(values, float) - self.start) / (self.stop - self.start)).astype(int)

    def ticks(self) -> dict[float, str]:
        """Return about six round values on the axis, each with its label."""
        low, high = sorted((self.start, self.stop))
        steps = 10 ** np.floor(np.log10((high - low) / 7)) * np.array([1, 2, 5, 10])
        step = steps[np.argmax((high - low) / steps <= 7)]
        digits = max(0, -int(np.floor(np.log10(step) + 1e-9)))
        values = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
        return {value: f"{value:,.{digits}f}".replace("-", "−") for value in values}


def percent(position: Any) -> str:
    """Return a position as a CSS length."""
    return f"{100 * position / SIDE:g}%"


def grid_lines(axis: Axis, side: str) -> Markup:
    """Return a labelled line for each tick, placed from the "left" or from the "top"."""
    line = '<div class="wr-tick wr-from-{0}" style="{0}:{1}"><span>{2}</span></div>'
    return join(fill(line, side, percent(axis.at(value)), words) for value, words in axis.ticks().items())


def line(x: Iterable[int], y: Iterable[int], colour: str, width: float, dashes: str = "none") -> Markup:
    """Return an SVG line through some positions."""
    steps = "M" + "L".join(f"{across} {down}" for across, down in zip(x, y))
    return fill(
        '<path d="{}" stroke="{}" stroke-width="{}" stroke-dasharray="{}"/>', steps, colour, width, dashes
    )


def dots(x: Iterable[int], y: Iterable[int], colour: str, size: float, cap: str = "round") -> Markup:
    """Return dots as one SVG element. Each is a line of no length, which no stretching distorts."""
    steps = "".join(f"M{across} {down}h0" for across, down in zip(x, y))
    return fill('<path d="{}" stroke="{}" stroke-width="{}" stroke-linecap="{}"/>', steps, colour, size, cap)


def drawing(paths: Iterable[Markup], description: str) -> Markup:
    """Return the SVG that fills the area with these lines and dots."""
    svg = '<svg viewBox="0 0 {0} {0}" preserveAspectRatio="none" role="img" aria-label="{1}">{2}</svg>'
    return fill(svg, SIDE, description, join(paths))


def hover_points(x: Any, y: Any, names: Any, notes: Any) -> str:
    """Return the `data-points` from which pictures.js names the point that is nearest to the pointer."""
    (name_of, all_names), (note_of, all_notes) = (pd.factorize(pd.Series(one)) for one in (names, notes))
    points = np.c_[x, y, name_of, note_of].astype(int).tolist()
    return json.dumps([points, all_names.tolist(), all_notes.tolist()], separators=(",", ":"))


def titled(title: str, body: Markup, axis_title: str = "") -> Markup:
    """Return a picture as a figure, with its title above it and its horizontal axis named below."""
    figure = '<figure class="wr-figure"><figcaption>{}</figcaption>{}<p class="wr-axis">{}</p></figure>'
    return fill(figure, title, body, axis_title)
