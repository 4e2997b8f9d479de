"""Each study's table as the figures of its paper."""

import pandas as pd
import plotly.graph_objects as go

from whyrec.render.charts.theme import figure, model_colour, model_marks
from whyrec.render.charts.training import SECONDS, estimated
from whyrec.runs.config import MODELS

LABELS = {name: model.label for models in MODELS.values() for name, model in models.items()}


def _lines(
    table: pd.DataFrame, x: str, y: str, title: str, axes: tuple[str, str], log: str = ""
) -> go.Figure:
    traces = [
        go.Scatter(
            x=rows[x].tolist(),
            y=rows[y].tolist(),
            name=LABELS[model],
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


def _bars(table: pd.DataFrame, y: str, title: str, axis: str) -> go.Figure:
    bars = go.Bar(
        x=table["model"].map(LABELS).tolist(),
        y=table[y].tolist(),
        marker_color=list(map(model_colour, table["model"])),
        hovertemplate=f"%{{x}}<br>{axis}: %{{y:.3g}}<extra></extra>",
    )
    return figure([bars], title, "", axis, 370, bargap=0.45)


def figures(study: str, table: pd.DataFrame) -> list[go.Figure]:
    table = table.assign(mg=1000 * table["co2_grams"])
    co2 = estimated("CO₂ (mg)", (table["energy"] == "measured").all())
    if study == "training":
        return [
            _lines(table, x, "validation_mauc", f"MAUC against {name}", (axis, "Validation MAUC"))
            for x, name, axis in (("seconds", "time", SECONDS), ("mg", "CO₂", co2))
        ]
    if study == "inference":
        return [
            _bars(table, "seconds", "Time to rank every test case", "Seconds"),
            _bars(table, "mg", "Emissions of ranking every test case", co2),
        ]
    if study == "factors":
        return [
            _lines(table, "d", "mauc", "MAUC against d", ("Factors, d", "Test MAUC"), "x"),
            _lines(table, "d", "seconds", "Training time against d", ("Factors, d", SECONDS), "xy"),
        ]
    relative = "Multiple of the smallest catalogue’s"
    return [
        _lines(table.sort_values("items"), "items", y, title, ("Items", axis), "xy")
        for y, title, axis in (
            ("relative_train", "Relative training time", relative),
            ("relative_test", "Relative test time", relative),
            ("train_seconds", "Training time", "Seconds"),
            ("test_seconds", "Test time", "Seconds"),
        )
    ]
