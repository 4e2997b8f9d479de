"""Shapley values as a beeswarm for many customers, and as a waterfall for one."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from whyrec.purchases.explain.attribution import Attribution
from whyrec.purchases.features.attributes import Attribute
from whyrec.render.charts.theme import DOWN, UP
from whyrec.render.markup import fill, join, signed
from whyrec.render.pictures import plot_area
from whyrec.render.pictures.plot_area import Axis, percent

ROWS = 10
# From a low value to a high one. Green to purple, since blue and orange mean up and down in the waterfall.
SHADES = ("#5AAE61", "#8BB392", "#B9B3C2", "#A479B5", "#8E3FA8")
_NO_SHADE = "#8C8C8C"


def _swarm_offsets(positions: np.ndarray) -> np.ndarray:
    """Return vertical offsets, in rows, that stack dots of like position to either side of their row."""
    bins = positions // 10
    place = pd.Series(bins).groupby(bins).cumcount().to_numpy()
    offsets = (place + 1) // 2 * np.where(place % 2, 1, -1)
    return offsets * min(0.06, 0.38 / max(np.abs(offsets).max(), 1))


def shades(attribute: Attribute, raw: np.ndarray) -> np.ndarray:
    """Return the place in `SHADES` of each of an attribute's values, or -1 for a category or a gap."""
    if attribute.categories is not None or np.isnan(degree := attribute.degree(raw)).all():
        return np.full(len(raw), -1)
    low, high = np.nanpercentile(degree, [5, 95])
    if low == high:
        low, high = np.nanmin(degree), np.nanmax(degree)
    level = np.clip((degree - low) / (high - low or 1), 0, 1)
    return np.nan_to_num(np.rint(level * (len(SHADES) - 1)), nan=-1).astype(int)


def beeswarm(result: Attribution, customers: list[str], title: str, ringed: str = "") -> Markup:
    """Draw a row for each of the attributes that matter most, with a dot for each customer.

    The customer `ringed` stands out. A click on a dot reports the action "customer".
    """
    shown, parts = result.ranking[:ROWS], []
    is_other = np.array(customers) != ringed
    across, down = Axis.around([0, *result.values[:, shown].ravel()], 0.03), Axis(-0.5, len(shown) - 0.5)
    for row, index in enumerate(shown):
        attribute, raw, values = result.attributes[index], result.table[:, index], result.values[:, index]
        words, x = {one: attribute.show(one) for one in np.unique(raw[~np.isnan(raw)])}, across.at(values)
        notes = [
            f"{attribute.name}: {words.get(one, 'missing')}\nmoves the score by {signed(value)}"
            for one, value in zip(raw, values)
        ]
        y, shade = down.at(row + _swarm_offsets(x) * is_other), shades(attribute, raw)
        parts.append(pd.DataFrame({"x": x, "y": y, "customer": customers, "note": notes, "shade": shade}))
    table = pd.concat(parts)
    zero = across.at(0)
    paths = [plot_area.line([zero, zero], [0, plot_area.SIDE], "gray", 1)]
    for shade, rows in table.groupby("shade"):
        look = (SHADES[shade], 5) if shade >= 0 else (_NO_SHADE, 4, "square")
        paths.append(plot_area.dots(rows["x"], rows["y"], *look))
    own = table[table["customer"] == ringed]
    paths += [
        plot_area.dots(own["x"], own["y"], *look)
        for look in (("currentColor", 11), ("var(--st-background-color, #fff)", 6))
    ]
    names = join(fill('<span title="{0}"><span>{0}</span></span>', result.attributes[i].name) for i in shown)
    body = fill(
        '<div class="wr-swarm"><div class="wr-names">{}</div>'
        '<div class="wr-area" data-points="{}" data-pick="customer">{}{}</div></div>',
        names,
        plot_area.hover_points(table["x"], table["y"], table["customer"], table["note"]),
        plot_area.grid_lines(across, "left"),
        plot_area.drawing(paths, title),
    )
    key = fill(
        'Score points · its value is low <i class="wr-ramp" style="--shades:{}"></i> high{}{}',
        ",".join(SHADES),
        " · ▪ a category, or missing" if (table["shade"] < 0).any() else "",
        " · ○ this customer" if len(own) else "",
    )
    return plot_area.titled(title, body, key)


def waterfall(result: Attribution, title: str, start: str) -> Markup:
    """Draw the steps from the score that is called `start` to the first customer's score."""
    values, raw, order = result.values[0], result.table[0], result.ranking
    shown, rest = order[: ROWS - 3], order[ROWS - 3 :]
    steps = [
        (f"{one.name} = {one.show(raw[index])}", one.statement(raw[index]), values[index])
        for index, one in zip(shown, (result.attributes[index] for index in shown))
    ]
    if len(rest):
        steps.append((f"{len(rest)} more", "all the others", values[rest].sum()))
    path = result.base + np.cumsum([0, *(step for *_, step in steps)])
    axis = Axis.around(path, 0.02)

    def row(name: str, hint: str, ends: np.ndarray, colour: str, figure: str, style: str = "") -> Markup:
        left, right = axis.at(ends).min(), axis.at(ends).max()
        bar = f"left:{percent(left)};width:{percent(right - left)};background:{colour}"
        return fill(_STEP, style, hint, name, bar, figure)

    def total(name: str, score: np.ndarray) -> Markup:
        return row(name, name, score, "currentColor", _points(score[0], ""), "wr-total")

    rows = [
        row(name, hint, path[at : at + 2], UP if step > 0 else DOWN, _points(step, "+"))
        for at, (name, hint, step) in enumerate(steps)
    ]
    rows = [total(start, path[:1]), *rows, total("Their score", path[-1:])]
    body = fill('<div class="wr-steps">{}</div>', join(rows))
    return plot_area.titled(title, body, "Score points. The steps add up to their score.")


def _points(value: float, sign: str) -> str:
    return f"{round(value, 2) + 0.0:{sign},.2f}".replace("-", "−")


_STEP = '<div class="{}" title="{}"><span>{}</span><span><i style="{}"></i></span><span>{}</span></div>'
