"""What some results say about the models that gave them. A model's several results are its repeats."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from whyrec.runs.result import HEADLINE, RunSummary, is_measured

COSTS = ("seconds", "kwh", "peak_bytes", "parameters", "bytes")


def _identity(result: RunSummary) -> tuple[str, str]:
    return result.config.family, result.device


def labels(results: Sequence[RunSummary]) -> list[str]:
    """A label for each result. Repeats share one, and no others do."""
    claimants: dict[str, set[tuple[str, str]]] = {}
    for result in results:
        claimants.setdefault(result.label, set()).add(_identity(result))
    found = []
    for result in results:
        families, devices = map(set, zip(*claimants[result.label]))
        parts = [result.label]
        if len(families) > 1:
            parts.append(f"run {result.config.with_seed(0).digest[:6]}")
        if len(devices) > 1 and result.device == "cuda":
            parts.append("GPU")
        found.append(", ".join(parts))
    return found


@dataclass(frozen=True)
class Repeats:
    """The results of one recipe on one device, which differ only in their seeds."""

    label: str
    results: list[RunSummary]

    @property
    def first(self) -> RunSummary:
        return self.results[0]

    @property
    def quality(self) -> float:
        return float(np.mean([result.quality for result in self.results]))

    def paired_with(self, other: "Repeats") -> list[tuple[RunSummary, RunSummary]]:
        return [
            (ours, theirs) for ours in self.results for theirs in other.results if ours.seed == theirs.seed
        ]


def grouped(results: Sequence[RunSummary]) -> list[Repeats]:
    """Best mean quality first."""
    groups: dict[tuple[str, str], Repeats] = {}
    for result, label in zip(results, labels(results)):
        groups.setdefault(_identity(result), Repeats(label, [])).results.append(result)
    return sorted(groups.values(), key=lambda group: np.nan_to_num(-group.quality, nan=np.inf))


def obstacle(results: Sequence[RunSummary]) -> str:
    """Why their scores do not compare, or nothing if they do."""
    if len({result.config.contest for result in results}) > 1:
        return "These runs differ in their data, catalogue or test window, so their scores do not compare."
    return ""


def standings(results: Sequence[RunSummary]) -> pd.DataFrame:
    """Each model's mean test `quality` and costs, best first, with deviations where it has repeats.

    The feature costs are a part of the others. `request_seconds` and `request_kwh` are for one test case.
    """
    rows = []
    for group in grouped(results):
        figures = pd.DataFrame([_figures(result) for result in group.results], dtype=float)
        spreads = {f"{name}_deviation": figures[name].std() for name in ("quality", "seconds")}
        names = {"label": group.label, "model": group.first.model, "runs": len(group.results)}
        rows.append(names | figures.mean(skipna=False).to_dict() | spreads)
    return pd.DataFrame(rows)


def _figures(result: RunSummary) -> dict[str, float | None]:
    manifest = result.manifest
    figures: dict[str, float | None] = {"quality": result.quality}
    figures |= {name: result.cost[name] for name in COSTS}
    figures |= {f"feature_{name}": value for name, value in manifest.feature_cost}
    for name, value in manifest.test_cost:
        figures[f"request_{name}"] = value / manifest.cases if value and manifest.cases else None
    if result.config.model_class.is_lists:
        return dict.fromkeys(figures) | {"quality": result.quality}
    return figures


def frontier(table: pd.DataFrame, cost: str) -> pd.DataFrame:
    """The rows of `standings` that no cheaper model matches, cheapest first."""
    ordered = table.dropna(subset=[cost, "quality"]).sort_values([cost, "quality"], ascending=[True, False])
    return ordered[ordered["quality"] > ordered["quality"].cummax().shift(fill_value=-np.inf)]


def within_noise(differences: Sequence[float] | np.ndarray) -> bool:
    """Whether the 95% t interval of the repeats' mean difference holds zero. One repeat cannot say."""
    if (count := len(differences)) < 2:
        return False
    margin = stdtrit(count - 1, 0.975) * np.std(differences, ddof=1) / np.sqrt(count)
    return bool(abs(np.mean(differences)) <= margin)


def verdict(results: Sequence[RunSummary]) -> list[str]:
    """Who scored best, and what the best trained model paid to reach each other one's best."""
    if not results:
        return []
    groups = grouped([result for result in results if not np.isnan(result.quality)])
    if not groups:
        return ["This dataset has no test case, so only costs can be compared."]
    sentences = [_winner(groups)]
    # An edited run has its original's curve, which says nothing of the edit.
    sentences += chases([group for group in groups if group.first.trained and not group.first.config.edits])
    if len(groups) > 1 and any(len(group.results) == 1 for group in groups):
        sentences.append("With one run of a model, a small difference may be noise.")
    return sentences


def chases(groups: list[Repeats]) -> list[str]:
    """What the first model paid to reach each other one's best."""
    results = [result for group in groups for result in group.results]
    if len({result.manifest.machine for result in results}) > 1:
        return ["The models trained on different hardware, so their costs are not compared."]
    sentences = [_chase(groups[0], rival, is_measured(results)) for rival in groups[1:]]
    return [sentence for sentence in sentences if sentence]


def _metric(group: Repeats) -> str:
    _, name = HEADLINE[group.first.config.dataset.kind]
    return name


def _winner(groups: list[Repeats]) -> str:
    best, score = groups[0], f"{groups[0].quality:.3f}"
    if len(best.results) > 1:
        score += f" as the mean of {len(best.results)} runs"
    if len(groups) == 1:
        return f"{best.label} has a test {_metric(best)} of {score}."
    if not best.first.trained and not best.first.config.model_class.is_lists:
        score += ", with no training"
    second = groups[1]
    sentence = (
        f"{best.label} has the highest test {_metric(best)}, {score}, against {second.quality:.3f} for "
        f"{second.label}."
    )
    if within_noise([one.quality - other.quality for one, other in best.paired_with(second)]):
        sentence += " That gap is within the noise between repeats."
    return sentence


def _cost_to_reach(result: RunSummary, quality: float) -> np.ndarray | None:
    """Seconds and kwh at the first point of its curve that is this good."""
    points = result.history[result.history["quality"] >= quality]
    return points[["seconds", "kwh"]].to_numpy(float)[0] if len(points) else None


def _chase(ours: Repeats, theirs: Repeats, measured: bool) -> str:
    name, goal, costs = ours.label, f"{theirs.label}’s best validation {_metric(ours)}", []
    for one, other in ours.paired_with(theirs):
        best = other.history["quality"].max()
        if np.isnan(best) or one.history["quality"].isna().all():
            return ""
        costs.append((_cost_to_reach(one, best), _cost_to_reach(other, best)))
    if not costs:
        return ""
    if missed := sum(mine is None for mine, _ in costs):
        often = f" in {missed} of {len(costs)} runs" if missed < len(costs) else ""
        return f"{name} did not reach {goal}{often}."
    # Each is [pairs, 2]: seconds, then kwh.
    mine, rival = (np.array(side) for side in zip(*costs))
    with np.errstate(divide="ignore", invalid="ignore"):
        time, energy = mine.mean(axis=0) / rival.mean(axis=0)
        time_ratios, energy_ratios = (mine / rival).T
        noisy = within_noise(np.log(energy_ratios if measured else time_ratios))
    in_time = f"in {relative(time, 'time')}"
    if not np.isfinite(energy):
        saving = in_time
    elif measured:
        saving = f"with {relative(energy, 'CO₂')}, {in_time}"
    else:
        saving = f"{in_time} (by estimate, {relative(energy, 'CO₂')})"
    doubt = ", which is within the noise between repeats" if noisy else ""
    return f"{name} reached {goal} {saving}{doubt}."


def relative(ratio: float, noun: str) -> str:
    if ratio >= 2:
        return f"{ratio:.1f} times the {noun}"
    if round(ratio, 2) == 1:
        return f"the same {noun}"
    # A saving never rounds up to all of it.
    return f"{min(1 - ratio, 0.99):.0%} less {noun}" if ratio < 1 else f"{ratio - 1:.0%} more {noun}"
