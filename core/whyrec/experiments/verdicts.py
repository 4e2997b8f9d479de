"""Sentences that say which model won a comparison, and what each paid for its score."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from whyrec.experiments.comparison import RepeatedRuns, group_repeats
from whyrec.experiments.comparison_groups import split_by_group
from whyrec.metering.usage import disturbance_warning
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.runs.figures import CATALOGUE_ONLY, baseline_scores, returning_customers
from whyrec.runs.run import HEADLINE, RunSummary, is_measured

_SIMULATED = (
    "These people are simulated, so the costs are real, and the scores say nothing of which is better."
)
# Two scores that differ by this share or less are called about level.
_LEVEL = 0.01
# The two models that each paper sets against each other.
_PAPERS_PAIR = {"purchases": {"tsetlin-paper", "mlp"}, "photos": {"brie", "elvis"}}


def verdict(results: Sequence[RunSummary]) -> list[str]:
    """Say in sentences what these runs show, for each comparison group in turn.

    No sentence sets a model against one of another group.
    """
    groups = split_by_group(results)
    sentences = [why_no_verdict(results)]
    for group, members in groups.items():
        first, *rest = (sentence for _, sentence in _comparisons(members))
        sentences += [f"{group.title}. {first}" if len(groups) > 1 else first, *rest]
    if len(groups) > 1:
        sentences.append(
            "The two contests give their models different inputs, so neither is set against the other."
        )
    sentences += [sentence for _, sentence in _cautions(results)]
    # What holds for both groups is said once, after both.
    return list(dict.fromkeys(filter(None, reversed(sentences))))[::-1]


def why_no_verdict(results: Sequence[RunSummary]) -> str:
    """Say that a race has no verdict if its two models are in different contests, or else return ""."""
    sides = [group_repeats(members) for members in split_by_group(results).values()]
    if [len(side) for side in sides] != [1, 1]:
        return ""
    (fuller,), (paper,) = sides
    return (
        f"This race has no verdict, because {paper.label} reads only the paper’s input and {fuller.label} "
        "reads more, so their scores do not compare."
    )


def contest_verdict(results: Sequence[RunSummary]) -> str:
    """Say in one sentence what the runs of one comparison group show."""
    return _comparisons(results)[0][1]


def findings(results: Sequence[RunSummary]) -> pd.DataFrame:
    """Return all that the runs of one comparison group show beyond their verdict, as [Topic, Finding]."""
    return pd.DataFrame(_comparisons(results)[1:] + _cautions(results), columns=["Topic", "Finding"])


def _comparisons(results: Sequence[RunSummary]) -> list[tuple[str, str]]:
    """Return (topic, sentence) pairs about one comparison group. A paper's own two models come first."""
    pair = _PAPERS_PAIR[results[0].config.dataset.kind]
    named = [one for one in results if one.model in pair and one.config.input_kind == "paper"]
    found = []
    for members in (named, results) if {one.model for one in named} == pair else (results,):
        found += [("Readable rules", sentence) for sentence in readability_verdict(members)]
        found += [("Score and cost", one) for one in quality_and_cost_verdict(_runs_to_mention(members))]
    return list(dict.fromkeys(found))


def _cautions(results: Sequence[RunSummary]) -> list[tuple[str, str]]:
    """Return (topic, sentence) pairs that say how far these runs' figures can be trusted."""
    models = group_repeats(results)
    is_single = len(models) > 1 and any(len(repeats.results) == 1 for repeats in models)
    found = {
        "Simulated": _SIMULATED if results[0].config.dataset.simulated else "",
        "Noise": "With one run of a model, a small difference may be noise." if is_single else "",
        "For scale": score_context(results),
        "Disturbance": disturbance_warning([result.manifest for result in results]),
    }
    return [(topic, sentence) for topic, sentence in found.items() if sentence]


def score_context(results: Sequence[RunSummary]) -> str:
    """Give some comparable purchase runs' number of test customers, baselines and widest interval."""
    if any(result.config.catalogue_only for result in results):
        return CATALOGUE_ONLY
    figures = [one for result in results if (one := result.figures.get("map@12")) and one["cases"]]
    if not figures:
        return ""
    margin = max(max(one["high"] - one["value"], one["value"] - one["low"]) for one in figures)
    customers, baselines = returning_customers(figures[0]["cases"]), baseline_scores(figures[0])
    return f"Over the test’s {customers}, MAP@12 is {baselines}. Each 95% interval is within ±{margin:.3f}."


def quality_and_cost_verdict(results: Sequence[RunSummary]) -> list[str]:
    """Say which model scored best, and what the best trained one paid to reach each other's best score."""
    if not results:
        return []
    models = group_repeats([result for result in results if not np.isnan(result.quality)])
    if not models:
        return ["This dataset has no test case, so only costs can be compared."]
    # An edited run has its original's curve, which says nothing of the edit.
    with_curves = [repeats for repeats in models if repeats.first.trained and not repeats.first.config.edits]
    return [_winner_sentence(models), *catch_up_sentences(with_curves)]


def catch_up_sentences(models: list[RepeatedRuns]) -> list[str]:
    """Say what the first model paid, against each other one, to reach that one's best validation score."""
    results = [result for repeats in models for result in repeats.results]
    if len({result.manifest.machine for result in results}) > 1:
        return ["The models trained on different hardware, so their costs are not compared."]
    sentences = [_catch_up_sentence(models[0], rival, is_measured(results)) for rival in models[1:]]
    return [sentence for sentence in sentences if sentence]


def _metric_name(repeats: RepeatedRuns) -> str:
    _, name = HEADLINE[repeats.first.config.dataset.kind]
    return name


def _winner_sentence(models: list[RepeatedRuns]) -> str:
    """Set the best model against the second. If they are about level, the one that trains sooner leads."""
    pair, metric = models[:2], _metric_name(models[0])
    is_level = len(pair) > 1 and pair[0].quality - pair[1].quality <= _LEVEL * pair[0].quality
    both_trained = all(repeats.first.trained for repeats in pair)
    best, *others = sorted(pair, key=lambda one: _mean_costs(one)[0]) if is_level and both_trained else pair
    score = f"{best.quality:.3f}"
    if len(best.results) > 1:
        score += f" as the mean of {len(best.results)} runs"
    if not others:
        return f"{best.label} has a test {metric} of {score}."
    if not best.first.trained and not best.first.config.is_imported:
        score += ", with no training"
    (second,) = others
    if is_level:
        sentence = f"{best.label} is about level with {second.label}, at a test {metric} of {score}"
        sentence += f" against {second.quality:.3f}"
    else:
        sentence = f"{best.label} has the higher test {metric}, {score}, against {second.quality:.3f}"
        sentence += f" for {second.label}"
    if _is_within_noise([one.quality - other.quality for one, other in best.paired_with(second)]):
        sentence += ", a gap within the noise between repeats"
    spent = both_trained and _relative_cost(best, second)
    return f"{sentence}, and trains {spent}." if spent else f"{sentence}."


def _cost_to_reach(result: RunSummary, quality: float) -> np.ndarray | None:
    """Return the seconds and kWh at which a run first reached this validation quality, or None."""
    points = result.history[result.history["quality"] >= quality]
    return points[["seconds", "kwh"]].to_numpy(float)[0] if len(points) else None


def _catch_up_sentence(ours: RepeatedRuns, theirs: RepeatedRuns, measured: bool) -> str:
    """Say what `ours` paid to reach the best validation score of `theirs`, or "" if a curve is missing."""
    name, goal, costs = ours.label, f"the best validation {_metric_name(ours)} of {theirs.label}", []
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
        noisy = _is_within_noise(np.log(energy_ratios if measured else time_ratios))
    doubt = ", which is within the noise between repeats" if noisy else ""
    return f"{name} reached {goal} {_cost_in_words(time, energy, measured)}{doubt}."


def _is_readable(result: RunSummary) -> bool:
    return issubclass(result.config.model_class, ClauseModel)


def _runs_to_mention(results: Sequence[RunSummary]) -> list[RunSummary]:
    """Keep only the best trained rival where some model has readable rules. The table has the rest."""
    models = group_repeats(results)
    rivals = [repeats for repeats in models if repeats.first.trained and not _is_readable(repeats.first)]
    left_out = rivals[1:] if any(map(_is_readable, results)) else []
    return [result for repeats in models if repeats not in left_out for result in repeats.results]


def readability_verdict(results: Sequence[RunSummary]) -> list[str]:
    """Say what the models with readable rules give up against the best trained model that has none.

    Costs are set against the quickest such model that scores as well, so a wasteful one flatters none.
    """
    models = group_repeats([result for result in results if result.trained and result.quality > 0])
    readable = [repeats for repeats in models if _is_readable(repeats.first)]
    rivals = [repeats for repeats in models if repeats not in readable]
    if not readable or not rivals:
        return []
    (best, *others), leader = readable, rivals[0]
    matching = [rival for rival in rivals if rival.quality >= best.quality] or [leader]
    cheapest = min(matching, key=lambda rival: _mean_costs(rival)[0])

    scores = f"{_metric_name(best)} {best.quality:.3f} against {leader.quality:.3f}"
    if _is_within_noise([one.quality - other.quality for one, other in best.paired_with(leader)]):
        scores += ", a gap within the noise between repeats"
    gap = best.quality / leader.quality - 1
    place = "as well as" if abs(gap) < 0.0005 else f"{abs(gap):.1%} {'above' if gap > 0 else 'below'}"
    headline = f"With readable rules, {best.label} scores {place} {leader.first.model_label} ({scores})"
    if (size := leader.first.config.items_ranked) < best.first.config.items_ranked:
        return [f"{headline}, but that rival ranks only {size:,} items."]
    spent = _relative_cost(best, cheapest)
    sentences = [f"{headline}, and trains {spent}." if spent and cheapest is leader else f"{headline}."]
    if spent and cheapest is not leader:
        sentences.append(
            f"Against {cheapest.label}, the cheapest to score as well, {best.label} trains {spent}."
        )
    for repeats in others:
        spent = _relative_cost(repeats, cheapest)
        costs = f", and trains {spent}" if spent else ""
        change = f"{repeats.quality / cheapest.quality - 1:+.1%}".replace("-", "−")
        score = f"{repeats.quality:.3f} ({change})"
        sentences.append(f"Against {cheapest.label}, {repeats.label} scores {score}{costs}.")
    return sentences


def _mean_costs(repeats: RepeatedRuns) -> np.ndarray:
    """Return the mean seconds and the mean kWh of these runs."""
    return np.array([(one.cost["seconds"], one.cost["kwh"]) for one in repeats.results], float).mean(axis=0)


def _relative_cost(ours: RepeatedRuns, theirs: RepeatedRuns) -> str:
    """Describe one model's training cost against another's, or return "" if they do not compare."""
    results = ours.results + theirs.results
    # An edited run has its original's cost, and a final or an updated one that of a single fit.
    is_partial = any(one.config.edits or one.config.is_final for one in results)
    if is_partial or len({result.manifest.machine for result in results}) > 1:
        return ""
    with np.errstate(divide="ignore", invalid="ignore"):
        time, energy = _mean_costs(ours) / _mean_costs(theirs)
    return _cost_in_words(time, energy, is_measured(results))


def _cost_in_words(time: float, energy: float, measured: bool) -> str:
    """Word one model's cost from its ratios to another's. The ratio of energy is also that of CO2."""
    in_time = f"in {_ratio_in_words(time, 'time')}"
    if not np.isfinite(energy):
        return in_time
    emitted = _ratio_in_words(energy, "CO₂")
    # An estimate is little more than the time again, so the time leads.
    return f"with {emitted}, {in_time}" if measured else f"{in_time} (by estimate, {emitted})"


def _is_within_noise(differences: Sequence[float] | np.ndarray) -> bool:
    """Return whether the 95% t interval of the mean difference holds zero. One difference cannot say."""
    if (count := len(differences)) < 2:
        return False
    margin = stdtrit(count - 1, 0.975) * np.std(differences, ddof=1) / np.sqrt(count)
    return bool(abs(np.mean(differences)) <= margin)


def _ratio_in_words(ratio: float, noun: str) -> str:
    """Word a ratio, such as "2.5 times the energy" or "30% less time"."""
    if ratio >= 2:
        return f"{ratio:.1f} times the {noun}"
    if round(ratio, 2) == 1:
        return f"the same {noun}"
    # A saving never rounds up to all of it.
    return f"{min(1 - ratio, 0.99):.0%} less {noun}" if ratio < 1 else f"{ratio - 1:.0%} more {noun}"
