"""The look that all figures share."""

import html
import zlib
from typing import Any

import plotly.graph_objects as go

UP, DOWN, BOTH = "#2A7FC1", "#D55E00", "#9467BD"
GRID = "rgba(128,128,128,0.18)"

# Paul Tol's and Okabe and Ito's colour-blind-safe hues.
_COLOURS = (
    "#128577",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
    "#999933",
    "#D55E00",
    "#2A7FC1",
    "#AA4499",
    "#8C8C8C",
    "#7A5195",
    "#44AA99",
    "#CC6677",
)
_SYMBOLS = (
    "circle",
    "square",
    "diamond",
    "triangle-up",
    "cross",
    "x",
    "triangle-down",
    "star",
    "hexagon",
    "square-open",
    "diamond-open",
    "star-open",
)
# These keep their colours whatever other models are added.
_SETTLED = (
    ("taste", "brie", "mf-elvis", "elvis", "centroid", "random"),
    (
        "tsetlin",
        "gbdt",
        "tree",
        "svm",
        "logistic",
        "mlp",
        "tsetlin-paper",
        "buy-again",
        "popularity",
        "card",
        "als",
        "ease",
    ),
)
_PLACES = {name: place for names in _SETTLED for place, name in enumerate(names)}
_OTHER_COLOURS = ("#6A5ACD", "#882255", "#117733", "#997700")
_OTHER_SYMBOLS = ("pentagon", "bowtie", "hourglass", "triangle-left", "triangle-right")


def _look(model: str) -> tuple[str, str]:
    """A model's colour and symbol. Any other model's come from its name."""
    if model in _PLACES:
        return _COLOURS[_PLACES[model]], _SYMBOLS[_PLACES[model]]
    number = zlib.crc32(model.encode())
    return _OTHER_COLOURS[number % len(_OTHER_COLOURS)], _OTHER_SYMBOLS[number % len(_OTHER_SYMBOLS)]


def model_colour(model: str) -> str:
    colour, _ = _look(model)
    return colour


def model_marks(model: str) -> dict[str, Any]:
    """A model's line and marker. Its symbol sets it apart as well as its colour."""
    colour, symbol = _look(model)
    return {
        "line": {"color": colour, "width": 2},
        "marker": {"color": colour, "symbol": symbol, "size": 7},
    }


def plain(value: object, longest: int | None = None) -> str:
    """Text from the data. Plotly would otherwise act on any tags in it."""
    words = str(value)
    if longest is not None and len(words) > longest:
        words = words[: longest - 1] + "…"
    return html.escape(words, quote=False)


def figure(traces: list[Any], title: str, x: str, y: str, height: int, **layout: Any) -> go.Figure:
    usual = {
        "title": {"text": title, "font": {"size": 15}, "y": 1 - 12 / height, "yanchor": "top"},
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 45, "b": 10},
        "xaxis": {"title": {"text": x}, "automargin": True, "gridcolor": GRID},
        "yaxis": {"title": {"text": y}, "automargin": True, "gridcolor": GRID},
        "legend": {
            "orientation": "h",
            "yref": "container",
            "y": 0,
            "yanchor": "bottom",
            "x": 0,
            "tracegroupgap": 0,
        },
        "hoverlabel": {"align": "left"},
        # Whoever shows the figure themes it, and copying a whole template is most of the time to build one.
        "template": {"layout": {"hovermode": "closest"}},
    }
    return go.Figure(traces, usual).update_layout(**layout)
