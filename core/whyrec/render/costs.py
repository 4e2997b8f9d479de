"""Tables and notes about what models cost to train."""

from collections.abc import Sequence

import pandas as pd

from whyrec.data.dataset_info import DatasetInfo
from whyrec.experiments import comparison
from whyrec.experiments.comparison_groups import split_by_group
from whyrec.experiments.embedding_cost import EmbeddingCost
from whyrec.metering.usage import describe_metering
from whyrec.render.markup import BYTES, GRAMS, KWH, SECONDS, amount, count
from whyrec.runs.figures import BASELINE_LABELS
from whyrec.runs.run import HEADLINE, RunSummary, is_measured, usages

WHAT_COUNTS = (
    "A run fits twice: once with the validation data held out, which draws the quality curves, and then with "
    "it. Its cost covers both fits and building their features, and leaves out imports, compilation and "
    "evaluation. Peak memory is what the run added to its process."
)


def metric_name(info: DatasetInfo) -> str:
    """Return the name of the test metric that a dataset's tables lead with, such as "MAP@12"."""
    _, name = HEADLINE[info.kind]
    return name


def estimate_mark(results: Sequence[RunSummary]) -> str:
    """Return " (estimated)" to follow a heading, or "" if the energy of all these runs was measured."""
    return "" if is_measured(results) else " (estimated)"


def metering_note(results: Sequence[RunSummary]) -> str:
    """Say what was measured and what was estimated for these runs, and on which hardware."""
    return describe_metering(usages(results))


def caveats(results: Sequence[RunSummary]) -> str:
    """Return the sentences that say where these models are not compared like for like."""
    sentences = {result.config.model_class.caveat(result.config.settings) for result in results}
    return " ".join(sorted(sentences - {""}, reverse=True))


def cost_table(
    results: Sequence[RunSummary], grams_per_kwh: float, embedding: EmbeddingCost | None = None
) -> pd.DataFrame:
    """Return a table of each model's quality and costs, as text, best first within each comparison group.

    The figure after ± is the standard deviation between repeats.
    """
    info, mark = results[0].config.dataset, estimate_mark(results)
    rows, groups = [], split_by_group(results)
    for group, members in groups.items():
        table = comparison.quality_and_cost_table(members)
        for row, repeats in zip(table.itertuples(), comparison.group_repeats(members)):
            quality = "no cases" if pd.isna(row.quality) else f"{row.quality:.3f}"
            time = amount(row.seconds, SECONDS)
            if row.runs > 1:
                time += f" ± {amount(row.seconds_deviation, SECONDS)}"
                if pd.notna(row.quality):
                    quality += f" ± {row.quality_deviation:.3f}"
            if any(result.manifest.is_disturbed for result in repeats.results):
                time += " (disturbed)"
            cells = {"Model": row.label} | ({"Contest": group.title} if len(groups) > 1 else {})
            cells[f"Test {metric_name(info)}"] = quality
            if info.kind == "purchases":
                cells["95% interval"] = _interval(repeats.results)
            cells["Training time"] = time
            if info.kind == "purchases":
                cells["Of which features"] = amount(row.feature_seconds, SECONDS)
            cells[f"Energy{mark}"] = amount(row.kwh, KWH)
            cells[f"CO₂{mark}"] = amount(row.kwh * grams_per_kwh, GRAMS)
            if embedding:
                embedding_time = amount(embedding.seconds, SECONDS)
                cells["Embedding first"] = f"{embedding_time}, {amount(embedding.kwh, KWH)}"
            cells["Peak memory"] = amount(row.peak_bytes, BYTES)
            cells["Parameters"] = "not known" if pd.isna(row.parameters) else f"{row.parameters:,.0f}"
            cells["Size on disk"] = amount(row.bytes, BYTES)
            rows.append(cells)
    return pd.DataFrame(rows)


def _interval(repeats: Sequence[RunSummary]) -> str:
    """Format the mean ends of some repeats' intervals for MAP@12."""
    figures = pd.DataFrame(result.figures.get("map@12", {}) for result in repeats)
    if figures.empty or not figures["cases"].all():
        return "–"
    return f"{figures['low'].mean():.3f} to {figures['high'].mean():.3f}"


def baseline_cells(result: RunSummary) -> dict[str, str]:
    """Return table cells for a purchase run's number of test customers, and the baselines' MAP@12."""
    figure = result.figures.get("map@12", {})
    scores = {
        name: "–" if pd.isna(value := figure.get(key)) else f"{value:.3f}"
        for key, name in BASELINE_LABELS.items()
    }
    return {"Customers": f"{result.manifest.cases:,}"} | scores


def embedding_note(results: Sequence[RunSummary], embedding: EmbeddingCost | None) -> str:
    """Describe what embedding the photos cost, beside the training time of the slowest of these models."""
    info = results[0].config.dataset
    if info.encoder is None:
        return (
            "These photos came with ready embeddings. Making those had a cost too, which is not known here."
        )
    if embedding is None:
        return "Every photo is embedded first. That is not in these costs, and has not been measured here."
    energy = amount(embedding.kwh, KWH)
    if embedding.kwh is not None and not embedding.is_measured:
        energy = f"an estimated {energy}"
    words = embedding.words and (
        f" Taste, full inputs and the words also need the text encoder, which takes "
        f"{amount(embedding.words.seconds, SECONDS)} more."
    )
    slowest = max(comparison.quality_and_cost_table(results).itertuples(), key=lambda row: row.seconds)
    return (
        f"Before any model trains, embedding the {info.counts['photos']:,} photos takes "
        f"{amount(embedding.seconds, SECONDS)} and {energy}, once for all models. The slowest of them, "
        f"{slowest.label}, then trains in {amount(slowest.seconds, SECONDS)}.{words or ''}"
    )


def embedding_sample_note(embedding: EmbeddingCost) -> str:
    """Say how many photos an embedding cost was measured on, and how its energy is known."""
    return f"That is scaled up from {count(embedding.sample, 'photo')}. {describe_metering([embedding])}"
