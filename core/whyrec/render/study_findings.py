"""What each of the papers' studies found on this machine, in words."""

import pandas as pd

from whyrec.experiments.comparison import group_repeats
from whyrec.experiments.studies import Study
from whyrec.experiments.verdicts import catch_up_sentences, quality_and_cost_verdict
from whyrec.metering.usage import describe_metering
from whyrec.render.charts.studies import MODEL_LABELS
from whyrec.render.markup import SECONDS, amount, count
from whyrec.runs.run import RunSummary


def finding(study: Study, table: pd.DataFrame, results: list[RunSummary]) -> str:
    """Sum up a study's table in a sentence or two."""
    if study.name == "training":
        # The paper's claim is about BRIE, wherever it places.
        by_model = {group.first.model: group for group in group_repeats(results)}
        groups = [by_model[model] for model in ("brie", "elvis", "mf-elvis") if model in by_model]
        return " ".join(catch_up_sentences(groups) or quality_and_cost_verdict(results))
    table = table.assign(model=table["model"].map(MODEL_LABELS))
    if study.name == "inference":
        rows = table.sort_values("seconds").itertuples()
        times = ", ".join(f"{amount(row.seconds, SECONDS)} with {row.model}" for row in rows)
        return f"Ranking all {count(table['cases'][0], 'test case')} takes {times}."
    if study.name == "factors":
        ends = table.sort_values("d").groupby("model", sort=False)
        parts = [
            f"{model} goes from {rows['mauc'].iloc[0]:.3f} at d = {rows['d'].iloc[0]} to "
            f"{rows['mauc'].iloc[-1]:.3f} at {rows['d'].iloc[-1]:,}"
            for model, rows in ends
        ]
        return f"In test MAUC, {'; '.join(parts)}."
    largest = table.sort_values("items").groupby("model", sort=False).tail(1).itertuples()
    growth = "; ".join(
        f"{row.model} trains {row.relative_train:.3g} times as long at {row.items:,}" for row in largest
    )
    return f"Against {table['items'].min():,} items: {growth}."


def metering_note(study: Study, results: list[RunSummary]) -> str:
    """Say how the energy in a study's table is known, and on which hardware."""
    return describe_metering([study.provenance(result) for result in results])
