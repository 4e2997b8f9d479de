"""Tables that compare runs. Runs that differ only in their seed are repeats, and are averaged."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.runs.run import RunSummary

COSTS = ("seconds", "kwh", "peak_bytes", "parameters", "bytes")


def _repeat_key(result: RunSummary) -> tuple[str, str]:
    """Return what the repeats of a run share: its configuration without the seed, and its device."""
    return result.config.family, result.device


def distinct_labels(results: Sequence[RunSummary]) -> list[str]:
    """Return a label for each run. Repeats share one, and no other runs do."""
    keys_by_label: dict[str, set[tuple[str, str]]] = {}
    for result in results:
        keys_by_label.setdefault(result.label, set()).add(_repeat_key(result))
    found = []
    for result in results:
        families, devices = map(set, zip(*keys_by_label[result.label]))
        parts = [result.label]
        if len(families) > 1:
            parts.append(f"run {result.config.with_seed(0).digest[:6]}")
        if len(devices) > 1 and result.device == "cuda":
            parts.append("GPU")
        found.append(", ".join(parts))
    return found


@dataclass(frozen=True)
class RepeatedRuns:
    """The runs of one configuration on one device, which differ only in their seeds."""

    label: str
    results: list[RunSummary]

    @property
    def first(self) -> RunSummary:
        return self.results[0]

    @property
    def quality(self) -> float:
        """The mean of their headline test metric."""
        return float(np.mean([result.quality for result in self.results]))

    def paired_with(self, other: "RepeatedRuns") -> list[tuple[RunSummary, RunSummary]]:
        """Pair each of these runs with the run of `other` that has the same seed."""
        return [
            (ours, theirs) for ours in self.results for theirs in other.results if ours.seed == theirs.seed
        ]


def group_repeats(results: Sequence[RunSummary]) -> list[RepeatedRuns]:
    """Gather runs into their sets of repeats, best mean quality first."""
    models: dict[tuple[str, str], RepeatedRuns] = {}
    for result, label in zip(results, distinct_labels(results)):
        models.setdefault(_repeat_key(result), RepeatedRuns(label, [])).results.append(result)
    return sorted(models.values(), key=lambda repeats: np.nan_to_num(-repeats.quality, nan=np.inf))


def why_not_comparable(results: Sequence[RunSummary]) -> str:
    """Return why the scores of these runs cannot be compared, or "" if they can."""
    if len({result.config.catalogue_only for result in results}) > 1:
        return (
            "A run from an earlier release was scored only on purchases of its catalogue, and a new run is "
            "scored on every purchase, so their scores do not compare. Train or import the earlier one again."
        )
    if len({result.config.contest for result in results}) > 1:
        what = "data, catalogue" if results[0].config.catalogue_only else "data"
        return f"These runs differ in their {what} or test window, so their scores do not compare."
    return ""


def quality_and_cost_table(results: Sequence[RunSummary]) -> pd.DataFrame:
    """Return each model's mean test `quality` and costs, best first, with deviations between its repeats.

    The feature costs are a part of the other costs. The `request_` costs are for one test case.
    """
    rows = []
    for repeats in group_repeats(results):
        figures = pd.DataFrame([_quality_and_costs(result) for result in repeats.results], dtype=float)
        spreads = {f"{name}_deviation": figures[name].std() for name in ("quality", "seconds")}
        names = {"label": repeats.label, "model": repeats.first.model, "runs": len(repeats.results)}
        rows.append(names | figures.mean(skipna=False).to_dict() | spreads)
    return pd.DataFrame(rows)


def _quality_and_costs(result: RunSummary) -> dict[str, float | None]:
    manifest = result.manifest
    figures: dict[str, float | None] = {"quality": result.quality}
    figures |= {name: result.cost[name] for name in COSTS}
    figures |= {f"feature_{name}": value for name, value in manifest.feature_cost}
    for name, value in manifest.test_cost:
        figures[f"request_{name}"] = value / manifest.cases if value and manifest.cases else None
    if result.config.is_imported:
        return dict.fromkeys(figures) | {"quality": result.quality}
    return figures
