"""The chart of what each model would emit in a year."""

import pandas as pd
import plotly.graph_objects as go

from whyrec.render.charts.theme import energy_axis_title, figure, model_colour, plain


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
