"""Small pieces of HTML, and numbers as text. Whatever comes from a user's data is escaped here."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup, escape

from whyrec.data.dataset_info import DatasetInfo
from whyrec.purchases.explain.analyst_sentences import REMAINDER

_FOLDER = Path(__file__).parent
STYLES = (
    _FOLDER / "style.css",
    _FOLDER / "pictures" / "pictures.css",
    _FOLDER / "photos" / "photo_board.css",
)
PICTURE_SCRIPT = _FOLDER / "pictures" / "pictures.js"


def fill(template: str, *values: Any) -> Markup:
    """Replace each {} in a trusted HTML template with a value, which is escaped unless it is Markup."""
    # Markup's own `format` runs in Python, and was a quarter of a page's time.
    return Markup(str.format(template, *map(escape, values)))


def join(parts: Iterable[Any], separator: str = "") -> Markup:
    """Join pieces into one piece of HTML, escaping any that is not Markup."""
    return escape(separator).join(parts)


def only_if(condition: Any, words: str) -> str:
    return words if condition else ""


def label(value: str) -> Markup:
    """Return a small heading as HTML."""
    return fill('<p class="wr-label">{}</p>', value)


def rows(entries: Any) -> Markup:
    """Return an HTML list with a line for each (left, right) pair."""
    lines = (fill("<li><span>{}</span><span>{}</span></li>", *entry) for entry in entries)
    return fill('<ul class="wr-list">{}</ul>', join(lines))


def cards(parts: Any, width: int) -> Markup:
    """Lay out pieces of HTML in a grid whose cells are at least `width` pixels wide."""
    return fill('<div class="wr-cards" style="--cell:{}px">{}</div>', width, join(parts))


def sentence(value: str) -> str:
    """Capitalise the first letter, and leave the rest as it is."""
    return value[:1].upper() + value[1:]


def count(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 item" or "1,200 items"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def number(value: float) -> str:
    """Format a score with two decimals, or with none if it is whole or reaches 1,000."""
    digits = f"{value:,.0f}" if float(value).is_integer() or abs(value) >= 1000 else f"{value:.2f}"
    return digits.replace("-", "−")


def signed(value: float) -> str:
    """Format a score as `number` does, with a plus sign if it is positive."""
    return f"+{number(value)}" if value > 0 else number(value + 0.0)


def amount(value: float | None, units: tuple[tuple[float, str], ...]) -> str:
    """Format a quantity to three digits, in the largest of `units` that it reaches, such as "1.5 min"."""
    if value is None or math.isnan(value):
        return "not measured"
    size, unit = next((pair for pair in units if value >= pair[0]), units[-1])
    if 0 < (scaled := value / size) < 0.1:
        return f"< 0.1 {unit}"
    return f"{scaled:,.0f} {unit}" if scaled >= 100 else f"{scaled:.3g} {unit}"


SECONDS = ((3600, "h"), (60, "min"), (1, "s"), (1e-3, "ms"))
GRAMS = ((1e3, "kg"), (1, "g"), (1e-3, "mg"))
KWH = ((1, "kWh"), (1e-3, "Wh"), (1e-6, "mWh"))
BYTES = ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B"))


def bullets(parts: Any, tag: str = "ul") -> Markup:
    """Return an HTML list of these parts: bulleted, or numbered if `tag` is "ol"."""
    return fill(f"<{tag}>{{}}</{tag}>", join(fill("<li>{}</li>", part) for part in parts))


def table_html(table: pd.DataFrame) -> Markup:
    """Return a table of text as HTML, whose cells wrap."""
    head = join(fill("<th>{}</th>", name) for name in table)
    lines = (fill("<tr>{}</tr>", join(fill("<td>{}</td>", cell) for cell in row)) for row in table.to_numpy())
    return fill('<div class="wr-table" tabindex="0"><table><tr>{}</tr>{}</table></div>', head, join(lines))


def lead_html(template: str, *values: Any) -> Markup:
    """Fill a template as the large sentence that answers a page's question."""
    return fill(f'<p class="wr-lead">{template}</p>', *values)


def note_html(template: str, *values: Any) -> Markup:
    """Fill a template as a paragraph of small print."""
    return fill(f'<p class="wr-note">{template}</p>', *values)


def about_html(info: DatasetInfo) -> Markup:
    """Return a note with a dataset's size, caveat and credit."""
    words = {"users": f"{info.user_word}s", "items": f"{info.item_word}s"}
    counts = ", ".join(f"{count:,} {words.get(name, name)}" for name, count in info.counts.items())
    return note_html("<b>{}</b>: {}. {} {}", info.name, counts, info.caveat, info.credit)


def reason_rows(reasons: pd.DataFrame, total: str = "Score") -> Markup:
    """Return an HTML list of reasons with their contributions, ending in their sum, labelled `total`."""
    line = '<li class="{}"><span>{}</span><span>{}</span></li>'
    lines = [
        fill(
            line, only_if(row.reason == REMAINDER, "wr-rest"), sentence(row.reason), signed(row.contribution)
        )
        for row in reasons.itertuples()
    ]
    lines.append(fill(line, "wr-total", total, number(round(reasons["contribution"].sum(), 6))))
    return fill('<ul class="wr-list">{}</ul>', join(lines))


def panel(heading: str, name: Any, body: Markup, first: bool = False) -> Markup:
    """Return an HTML card with a small heading, a name and a body. A `first` card is highlighted."""
    inside = fill('{}<p class="wr-name">{}</p>{}', label(heading), name, body)
    style = only_if(first, "wr-first")
    return fill('<div class="wr-card {}"><div class="wr-body">{}</div></div>', style, inside)
