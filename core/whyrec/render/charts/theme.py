"""The colours, symbols and layout that all charts share."""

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
_MODEL_ORDER = (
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
_STYLE_INDEX = {name: place for names in _MODEL_ORDER for place, name in enumerate(names)}
_OTHER_COLOURS = ("#6A5ACD", "#882255", "#117733", "#997700")
_OTHER_SYMBOLS = ("pentagon", "bowtie", "hourglass", "triangle-left", "triangle-right")


def _colour_and_symbol(model: str) -> tuple[str, str]:
    """Return a model's colour and marker symbol. Those of a user's own model come from a hash of its name."""
    if model in _STYLE_INDEX:
        return _COLOURS[_STYLE_INDEX[model]], _SYMBOLS[_STYLE_INDEX[model]]
    number = zlib.crc32(model.encode())
    return _OTHER_COLOURS[number % len(_OTHER_COLOURS)], _OTHER_SYMBOLS[number % len(_OTHER_SYMBOLS)]


def model_colour(model: str) -> str:
    colour, _ = _colour_and_symbol(model)
    return colour


def model_marks(model: str) -> dict[str, Any]:
    """Return a model's Plotly `line` and `marker` styles. Its symbol sets it apart, as its colour does."""
    colour, symbol = _colour_and_symbol(model)
    return {
        "line": {"color": colour, "width": 2},
        "marker": {"color": colour, "symbol": symbol, "size": 7},
    }


def plain(value: object, longest: int | None = None) -> str:
    """Escape text from the data, so that Plotly acts on no tag in it, and cut it to `longest` characters."""
    words = str(value)
    if longest is not None and len(words) > longest:
        words = words[: longest - 1] + "…"
    return html.escape(words, quote=False)


def figure(traces: list[Any], title: str, x: str, y: str, height: int, **layout: Any) -> go.Figure:
    """Build a Plotly figure in the shared style. `x` and `y` are the titles of its axes."""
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
