"""What training cost and bought: curves while it runs, and the frontier when it has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from whyrec.experiments import comparison
from whyrec.render.charts.theme import figure, model_colour, model_marks, plain
from whyrec.runs.result import RunSummary, is_measured

SECONDS = "Training time (s)"
_HEIGHT = 370


@dataclass(frozen=True)
class Curve:
    """`history` is a run's, whole or so far. A model that has nothing to train is drawn as a level."""

    model: str
    label: str
    history: pd.DataFrame
    level: bool = False

    @classmethod
    def of(cls, result: RunSummary) -> "Curve":
        return cls(result.model, result.label, result.history, not result.trained)


def curves_of(results: Sequence[RunSummary]) -> list[Curve]:
    """Each under the label that sets it apart. An edited run has no curve of its own."""
    labelled = zip(results, comparison.labels(results))
    return [replace(Curve.of(result), label=label) for result, label in labelled if not result.config.edits]


def estimated(words: str, measured: bool) -> str:
    if measured:
        return words
    if not words.startswith("CO"):
        words = words[0].lower() + words[1:]
    return f"Estimated {words}"


def _marks(model: str, label: str, labels: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """Of a model's several variants among (model, label), all but the plainest are dashed and hollow."""
    marks = model_marks(model)
    if label != min((other for name, other in labels if name == model), key=lambda text: (len(text), text)):
        marks["line"]["dash"] = "dash"
        marks["marker"]["symbol"] = marks["marker"]["symbol"].removesuffix("-open") + "-open"
    return marks


def _lines(curves: Sequence[Curve], points: Sequence[tuple[Any, Any]], hover: str) -> list[go.Scatter]:
    """A model's repeats share one entry of the legend."""
    traces, named = [], set()
    for curve, (x, y) in zip(curves, points):
        if not len(x):
            continue
        marks = _marks(curve.model, curve.label, [(one.model, one.label) for one in curves])
        if curve.level:
            marks["line"]["dash"] = "dot"
        if len(x) > 40:
            marks["marker"]["maxdisplayed"] = 12
        name = {
            "name": plain(curve.label),
            "legendgroup": curve.label,
            "showlegend": curve.label not in named,
        }
        hint = "%{y:.3f}, with no training" if curve.level else hover
        traces.append(
            go.Scatter(x=list(x), y=list(y), mode="lines+markers", hovertemplate=hint, **name, **marks)
        )
        named.add(curve.label)
    return traces


def _quality_against(
    curves: Sequence[Curve], column: str, scale: float, axis: str, metric: str, title: str
) -> go.Figure:
    tables = [curve.history.dropna(subset=[column, "quality"]) for curve in curves]
    reach = scale * max((table[column].max() for table in tables if len(table)), default=0) or 1
    points = [
        ([0, reach], [table["quality"].iloc[-1]] * 2)
        if curve.level and len(table)
        else (scale * table[column], table["quality"])
        for curve, table in zip(curves, tables)
    ]
    traces = _lines(curves, points, f"{metric} %{{y:.3f}}<br>{axis}: %{{x:.3g}}")
    return figure(
        traces, title, axis, f"Validation {metric}", _HEIGHT, xaxis_rangemode="tozero", showlegend=True
    )


def _over_time(curves: Sequence[Curve], column: str, scale: float, axis: str, title: str) -> go.Figure:
    trained = [curve for curve in curves if not curve.level]
    tables = [curve.history.dropna(subset=column) for curve in trained]
    start = [0] if column == "kwh" else []
    points = [([*start, *t["seconds"]], [*start, *scale * t[column]]) if len(t) else ([], []) for t in tables]
    traces = _lines(trained, points, f"{axis}: %{{y:.3g}}<br>after %{{x:.3g}} s")
    return figure(
        traces,
        title,
        SECONDS,
        axis,
        _HEIGHT,
        xaxis_rangemode="tozero",
        yaxis_rangemode="tozero",
        showlegend=True,
    )


def frontier(results: Sequence[RunSummary], metric: str, grams_per_kwh: float) -> go.Figure:
    """Test quality against CO2 where that was measured, and otherwise against time."""
    cost, scale, axis = (
        ("kwh", 1000 * grams_per_kwh, "CO₂ (mg)") if is_measured(results) else ("seconds", 1, SECONDS)
    )
    traces = []
    if results:
        table = comparison.standings(results)
        best, labels = comparison.frontier(table, cost), list(zip(table["model"], table["label"]))
        line = {"color": "gray", "width": 1.5, "shape": "hv"}
        traces.append(
            go.Scatter(
                x=(scale * best[cost]).tolist(),
                y=best["quality"].tolist(),
                mode="lines",
                line=line,
                name="Frontier",
                hoverinfo="skip",
            )
        )
        traces += [
            go.Scatter(
                x=[scale * row[cost]],
                y=[row["quality"]],
                error_y={"array": [row["quality_deviation"]], "visible": row["runs"] > 1, "thickness": 1},
                name=plain(row["label"]),
                mode="markers",
                marker=_marks(row["model"], row["label"], labels)["marker"] | {"size": 12},
                cliponaxis=False,
                hovertemplate=f"{metric} %{{y:.3f}}<br>{axis}: %{{x:.3g}}",
            )
            for row in table.to_dict("records")
        ]
    return figure(
        traces,
        "The best quality for each cost",
        axis,
        f"Test {metric}",
        _HEIGHT,
        xaxis_rangemode="tozero",
        showlegend=True,
    )


def board(
    curves: Sequence[Curve], results: Sequence[RunSummary], metric: str, grams_per_kwh: float
) -> dict[str, go.Figure]:
    """Every chart of a race, by a name for it. `results` are those of the runs that have ended."""
    measured, milligrams = is_measured(results), 1000 * grams_per_kwh
    energy, co2, power = (estimated(axis, measured) for axis in ("Energy (mWh)", "CO₂ (mg)", "Power (W)"))
    return {
        "by-time": _quality_against(curves, "seconds", 1, SECONDS, metric, "Quality against time"),
        "by-energy": _quality_against(curves, "kwh", 1e6, energy, metric, "Quality against energy"),
        "by-co2": _quality_against(curves, "kwh", milligrams, co2, metric, "Quality against CO₂"),
        "power": _over_time(curves, "watts", 1, power, "The machine’s power"),
        "emissions": _over_time(curves, "kwh", milligrams, co2, "Emissions as each model trains"),
        "frontier": frontier(results, metric, grams_per_kwh),
    }


def yearly_bars(projection: pd.DataFrame, grams_per_kwh: float, measured: bool) -> go.Figure:
    """From `deployment.project`. Serving is hatched, so that colour can stay the model's."""
    traces = [
        go.Bar(
            y=list(map(plain, projection["label"])),
            x=(grams_per_kwh * projection[column]).tolist(),
            name=name,
            orientation="h",
            marker={"color": list(map(model_colour, projection["model"])), "pattern_shape": hatch},
            hovertemplate=f"%{{y}}, {name.lower()}: %{{x:,.3~r}} g<extra></extra>",
        )
        for column, name, hatch in (("training_kwh", "Retraining", ""), ("serving_kwh", "Serving", "/"))
    ]
    axis, height = estimated("CO₂ (g a year)", measured), 170 + 36 * len(projection)
    return figure(
        traces,
        "A year’s projected emissions",
        axis,
        "",
        height,
        barmode="stack",
        yaxis_autorange="reversed",
        bargap=0.4,
    )
