"""Costs as a person reads them."""

from collections.abc import Sequence

import pandas as pd

from whyrec.experiments import comparison
from whyrec.runs.result import HEADLINE, Result, is_measured
from whyrec.views.markup import BYTES, GRAMS, KWH, SECONDS, amount

WHAT_COUNTS = (
    "A run fits twice: once with the validation data held out, which draws the quality curves, and then with "
    "it. Its cost covers both, and leaves out imports, compilation, building features and evaluation. Peak "
    "memory is what the run added to its process."
)


def caveats(results: Sequence[Result]) -> str:
    """Where these models are not compared like for like."""
    said = {result.recipe.model_class.caveat(result.recipe.settings) for result in results}
    return " ".join(sorted(said - {""}, reverse=True))


def cost_table(results: Sequence[Result], grams_per_kwh: float) -> pd.DataFrame:
    """A row for each model, best first. A figure after ± is the deviation between repeats."""
    kind, mark = results[0].recipe.dataset.kind, "" if is_measured(results) else " (estimated)"
    rows = []
    for row in comparison.standings(results).itertuples():
        quality = "no cases" if pd.isna(row.quality) else f"{row.quality:.3f}"
        time, energy, co2 = (
            amount(row.seconds, SECONDS),
            amount(row.kwh, KWH),
            amount(row.kwh * grams_per_kwh, GRAMS),
        )
        if row.runs > 1:
            time += f" ± {amount(row.seconds_deviation, SECONDS)}"
            if pd.notna(row.quality):
                quality += f" ± {row.quality_deviation:.3f}"
        if not row.parameters:
            time = energy = co2 = "none"
        cells = {
            "Model": row.label,
            f"Test {HEADLINE[kind][1]}": quality,
            "Training time": time,
            f"Energy{mark}": energy,
            f"CO₂{mark}": co2,
            "Peak memory": amount(row.peak_bytes, BYTES),
            "Parameters": f"{row.parameters:,.0f}",
            "Size on disk": amount(row.bytes, BYTES),
        }
        if kind == "purchases":
            cells["Building features"] = amount(row.feature_seconds, SECONDS)
        rows.append(cells)
    return pd.DataFrame(rows)
