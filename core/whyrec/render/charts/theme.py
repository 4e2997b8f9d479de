"""The colours, symbols and layout that all charts share."""

import html
import zlib
from typing import Any

import plotly.graph_objects as go

UP, DOWN, BOTH = "#2A7FC1", "#D55E00", "#9467BD"
GRID = "rgba(128,128,128,0.18)"
GUIDE_LINE = {"color": "gray", "dash": "dot", "width": 1}

# Paul Tol's and Okabe and Ito's colour-blind-safe hues. These models keep them whatever others are added.
_STYLES = {
    "taste": ("#128577", "circle"),
    "brie": ("#E69F00", "square"),
    "mf-elvis": ("#CC79A7", "diamond"),
    "elvis": ("#56B4E9", "triangle-up"),
    "centroid": ("#999933", "cross"),
    "random": ("#D55E00", "x"),
    "tsetlin": ("#128577", "circle"),
    "gbdt": ("#E69F00", "square"),
    "tree": ("#CC79A7", "diamond"),
    "svm": ("#56B4E9", "triangle-up"),
    "logistic": ("#999933", "cross"),
    "mlp": ("#D55E00", "x"),
    "tsetlin-paper": ("#2A7FC1", "triangle-down"),
    "buy-again": ("#8C6D31", "star"),
    "popularity": ("#8C8C8C", "hexagon"),
    "card": ("#7A5195", "square-open"),
    "als": ("#44AA99", "diamond-open"),
    "ease": ("#CC6677", "star-open"),
}
_OTHER_COLOURS = ("#6A5ACD", "#882255", "#117733", "#997700")
_OTHER_SYMBOLS = ("pentagon", "bowtie", "hourglass", "triangle-left", "triangle-right")


def _colour_and_symbol(model: str) -> tuple[str, str]:
    """Return a model's colour and marker symbol. Those of a user's own model come from a hash of its name."""
    if model in _STYLES:
        return _STYLES[model]
    number = zlib.crc32(model.encode())
    return _OTHER_COLOURS[number % len(_OTHER_COLOURS)], _OTHER_SYMBOLS[number % len(_OTHER_SYMBOLS)]


def model_colour(model: str) -> str:
    colour, _ = _colour_and_symbol(model)
    return colour


def model_marks(model: str) -> dict[str, Any]:
    """Return a model's Plotly `line` and `marker` styles. Its symbol sets it apart, as its colour does."""
    colour, symbol = _colour_and_symbol(model)
    return {"line": {"color": colour, "width": 2}, "marker": {"color": colour, "symbol": symbol, "size": 7}}


def plain(value: object, longest: int | None = None) -> str:
    """Escape text from the data, so that Plotly acts on no tag in it, and cut it to `longest` characters."""
    words = str(value)
    if longest is not None and len(words) > longest:
        words = words[: longest - 1] + "…"
    return html.escape(words, quote=False)


def energy_axis_title(words: str, measured: bool) -> str:
    """Return an axis title, which starts with "Estimated" unless the energy was measured."""
    if measured:
        return words
    if not words.startswith("CO"):
        words = words[0].lower() + words[1:]
    return f"Estimated {words}"


def row_axis(labels: list[str], **style: Any) -> dict[str, Any]:
    """Return an axis that names rows 0, 1, 2 and so on, from the top down."""
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "autorange": "reversed", **style}


def figure(traces: list[Any], title: str, x: str, y: str, height: int, **layout: Any) -> go.Figure:
    """Build a Plotly figure in the shared style. `x` and `y` are the titles of its axes."""
    legend: dict[str, Any] = {"orientation": "h", "x": 0, "tracegroupgap": 0}
    usual = {
        "title": {"text": title, "font": {"size": 15}, "y": 1 - 12 / height, "yanchor": "top"},
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 45, "b": 10},
        "xaxis": {"title": {"text": x}, "automargin": True, "gridcolor": GRID},
        "yaxis": {"title": {"text": y}, "automargin": True, "gridcolor": GRID},
        "legend": legend | {"y": 0, "yanchor": "bottom", "yref": "container"},
        "hoverlabel": {"align": "left"},
        # Whoever shows the figure themes it, and copying a whole template is most of the time to build one.
        "template": {"layout": {"hovermode": "closest"}},
    }
    return go.Figure(traces, usual).update_layout(**layout)
