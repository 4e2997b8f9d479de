"""Charts of what training cost, against the quality that it bought."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from whyrec.experiments import comparison
from whyrec.metering.recorder import Event, history_table
from whyrec.render.charts.theme import figure, model_colour, model_marks, plain
from whyrec.runs.config import RunConfig
from whyrec.runs.run import RunSummary, is_measured

TIME_AXIS = "Training time (s)"


@dataclass(frozen=True)
class Curve:
    """A run's training history, whole or so far, ready to draw. An untrained model is a horizontal line."""

    model: str
    label: str
    history: pd.DataFrame
    is_untrained: bool = False

    @classmethod
    def from_run(cls, result: RunSummary) -> "Curve":
        return cls(result.model, result.label, result.history, not result.trained)

    @classmethod
    def from_events(cls, config: RunConfig, events: Sequence[Event]) -> "Curve":
        return cls(config.model, config.label, history_table(events))


def training_curves(results: Sequence[RunSummary]) -> list[Curve]:
    """Return a curve for each run, under a distinct label. An edited run has no curve of its own."""
    labelled = zip(results, comparison.distinct_labels(results))
    return [
        replace(Curve.from_run(result), label=label) for result, label in labelled if not result.config.edits
    ]


def energy_axis_title(words: str, measured: bool) -> str:
    """Return an axis title, which starts with "Estimated" unless the energy was measured."""
    if measured:
        return words
    if not words.startswith("CO"):
        words = words[0].lower() + words[1:]
    return f"Estimated {words}"


def _variant_style(model: str, label: str, labels: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """Return the line and marker of one variant of a model, among all the (model, label) pairs drawn.

    All but the variant with the shortest label are dashed and hollow.
    """
    marks = model_marks(model)
    if label != min((other for name, other in labels if name == model), key=lambda text: (len(text), text)):
        marks["line"]["dash"] = "dash"
        marks["marker"]["symbol"] = marks["marker"]["symbol"].removesuffix("-open") + "-open"
    return marks


def _curve_traces(curves: Sequence[Curve], points: Sequence[tuple[Any, Any]], hover: str) -> list[go.Scatter]:
    """Return a line through each curve's (x, y) points. A model's repeats share one entry of the legend."""
    traces, named = [], set()
    for curve, (x, y) in zip(curves, points):
        if not len(x):
            continue
        marks = _variant_style(curve.model, curve.label, [(one.model, one.label) for one in curves])
        if curve.is_untrained:
            marks["line"]["dash"] = "dot"
        if len(x) > 40:
            marks["marker"]["maxdisplayed"] = 12
        hint = "%{y:.3f}, with no training" if curve.is_untrained else hover
        trace = go.Scatter(x=list(x), y=list(y), mode="lines+markers", hovertemplate=hint, **marks)
        trace.update(name=plain(curve.label), legendgroup=curve.label, showlegend=curve.label not in named)
        traces.append(trace)
        named.add(curve.label)
    return traces


def _cost_figure(traces: list[go.Scatter], title: str, x: str, y: str) -> go.Figure:
    return figure(traces, title, x, y, 370, xaxis_rangemode="tozero", showlegend=True)


def _quality_chart(
    curves: Sequence[Curve], column: str, scale: float, axis: str, metric: str, title: str
) -> go.Figure:
    """Draw validation quality against a cost: a `column` of each curve's history, times `scale`."""
    tables = [curve.history.dropna(subset=[column, "quality"]) for curve in curves]
    reach = scale * max((table[column].max() for table in tables if len(table)), default=0) or 1
    points = [
        ([0, reach], [table["quality"].iloc[-1]] * 2)
        if curve.is_untrained and len(table)
        else (scale * table[column], table["quality"])
        for curve, table in zip(curves, tables)
    ]
    traces = _curve_traces(curves, points, f"{metric} %{{y:.3f}}<br>{axis}: %{{x:.3g}}")
    return _cost_figure(traces, title, axis, f"Validation {metric}")


def _time_chart(curves: Sequence[Curve], column: str, scale: float, axis: str, title: str) -> go.Figure:
    """Draw a `column` of each trained model's history, times `scale`, against training time."""
    trained = [curve for curve in curves if not curve.is_untrained]
    tables = [curve.history.dropna(subset=column) for curve in trained]
    start = [0] if column == "kwh" else []
    points = [([*start, *t["seconds"]], [*start, *scale * t[column]]) if len(t) else ([], []) for t in tables]
    traces = _curve_traces(trained, points, f"{axis}: %{{y:.3g}}<br>after %{{x:.3g}} s")
    return _cost_figure(traces, title, TIME_AXIS, axis).update_yaxes(rangemode="tozero")


def _frontier_chart(results: Sequence[RunSummary], metric: str, grams_per_kwh: float) -> go.Figure:
    """Draw test quality against cost, with the Pareto frontier. Cost is CO2 if measured, or else time."""
    cost, scale, axis = (
        ("kwh", 1000 * grams_per_kwh, "CO₂ (mg)") if is_measured(results) else ("seconds", 1, TIME_AXIS)
    )
    traces = []
    if results:
        table = comparison.quality_and_cost_table(results)
        best, labels = comparison.pareto_frontier(table, cost), list(zip(table["model"], table["label"]))
        line = {"color": "gray", "width": 1.5, "shape": "hv"}
        costs, qualities = (scale * best[cost]).tolist(), best["quality"].tolist()
        traces = [
            go.Scatter(x=costs, y=qualities, mode="lines", line=line, name="Frontier", hoverinfo="skip")
        ]
        traces += [
            go.Scatter(
                x=[scale * row[cost]],
                y=[row["quality"]],
                error_y={"array": [row["quality_deviation"]], "visible": row["runs"] > 1, "thickness": 1},
                name=plain(row["label"]),
                mode="markers",
                marker=_variant_style(row["model"], row["label"], labels)["marker"] | {"size": 12},
                cliponaxis=False,
                hovertemplate=f"{metric} %{{y:.3f}}<br>{axis}: %{{x:.3g}}",
            )
            for row in table.to_dict("records")
        ]
    return _cost_figure(traces, "The best quality for each cost", axis, f"Test {metric}")


def cost_charts(
    curves: Sequence[Curve], results: Sequence[RunSummary], metric: str, grams_per_kwh: float
) -> dict[str, go.Figure]:
    """Draw every chart of a race, keyed by a short name. `results` are the runs that have ended."""
    measured, milligrams = is_measured(results), 1000 * grams_per_kwh
    energy, co2, power = (
        energy_axis_title(axis, measured) for axis in ("Energy (mWh)", "CO₂ (mg)", "Power (W)")
    )
    return {
        "by-time": _quality_chart(curves, "seconds", 1, TIME_AXIS, metric, "Quality against time"),
        "by-energy": _quality_chart(curves, "kwh", 1e6, energy, metric, "Quality against energy"),
        "by-co2": _quality_chart(curves, "kwh", milligrams, co2, metric, "Quality against CO₂"),
        "power": _time_chart(curves, "watts", 1, power, "The machine’s power"),
        "emissions": _time_chart(curves, "kwh", milligrams, co2, "Emissions as each model trains"),
        "frontier": _frontier_chart(results, metric, grams_per_kwh),
    }


def yearly_emissions_chart(projection: pd.DataFrame, grams_per_kwh: float, measured: bool) -> go.Figure:
    """Draw each model's projected CO2 for a year, from the table of `whyrec.project`.

    Serving is hatched, so that the colour can stay the model's.
    """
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
    axis, height = energy_axis_title("CO₂ (g a year)", measured), 170 + 36 * len(projection)
    chart = figure(traces, "A year’s projected emissions", axis, "", height)
    return chart.update_layout(barmode="stack", yaxis_autorange="reversed", bargap=0.4)
