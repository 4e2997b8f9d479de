"""Charts of each study's table, after the figures of its paper."""

import pandas as pd
import plotly.graph_objects as go

from whyrec.render.charts.theme import energy_axis_title, figure, model_colour, model_marks
from whyrec.training.registry import MODELS

MODEL_LABELS = {name: model.label for models in MODELS.values() for name, model in models.items()}

TIME_AXIS = "Training time (s)"


def _line_chart(
    table: pd.DataFrame, x: str, y: str, title: str, axes: tuple[str, str], log: str = ""
) -> go.Figure:
    """Draw column `y` against column `x`, with a line for each model. `log` names the logarithmic axes."""
    traces = [
        go.Scatter(
            x=rows[x].tolist(),
            y=rows[y].tolist(),
            name=MODEL_LABELS[model],
            mode="lines+markers",
            hovertemplate=f"{axes[0]}: %{{x:,.4~r}}<br>{axes[1]}: %{{y:.3g}}",
            **model_marks(model),
        )
        for model, rows in table.dropna(subset=y).groupby("model", sort=False)
    ]
    chart = figure(traces, title, *axes, 370, showlegend=True)
    if "x" in log:
        chart.update_xaxes(type="log", tickvals=sorted(table[x].unique().tolist()), tickformat=",")
    return chart.update_yaxes(type="log", tickformat="~r", dtick="D2") if "y" in log else chart


def _bar_chart(table: pd.DataFrame, y: str, title: str, axis: str) -> go.Figure:
    bars = go.Bar(
        x=table["model"].map(MODEL_LABELS).tolist(),
        y=table[y].tolist(),
        marker_color=list(map(model_colour, table["model"])),
        hovertemplate=f"%{{x}}<br>{axis}: %{{y:.3g}}<extra></extra>",
    )
    return figure([bars], title, "", axis, 370, bargap=0.45)


def study_charts(study: str, table: pd.DataFrame) -> list[go.Figure]:
    table = table.assign(mg=1000 * table["co2_grams"])
    co2 = energy_axis_title("CO₂ (mg)", (table["energy"] == "measured").all())
    if study == "training":
        return [
            _line_chart(table, x, "validation_mauc", f"MAUC against {name}", (axis, "Validation MAUC"))
            for x, name, axis in (("seconds", "time", TIME_AXIS), ("mg", "CO₂", co2))
        ]
    if study == "inference":
        return [
            _bar_chart(table, "seconds", "Time to rank every test case", "Seconds"),
            _bar_chart(table, "mg", "Emissions of ranking every test case", co2),
        ]
    if study == "factors":
        return [
            _line_chart(table, "d", "mauc", "MAUC against d", ("Factors, d", "Test MAUC"), "x"),
            _line_chart(table, "d", "seconds", "Training time against d", ("Factors, d", TIME_AXIS), "xy"),
        ]
    relative = "Multiple of the smallest catalogue’s"
    return [
        _line_chart(table.sort_values("items"), "items", y, title, ("Items", axis), "xy")
        for y, title, axis in (
            ("relative_train", "Relative training time", relative),
            ("relative_test", "Relative test time", relative),
            ("train_seconds", "Training time", "Seconds"),
            ("test_seconds", "Test time", "Seconds"),
        )
    ]
