"""Comparing like with like. Models that read different things are judged apart, each in its own league."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whyrec.experiments import comparison
from whyrec.experiments.comparison import Repeats
from whyrec.metering.usage import disturbance
from whyrec.runs.config import RunConfig
from whyrec.runs.result import HEADLINE, RunSummary, is_measured


@dataclass(frozen=True)
class ComparisonGroup:
    key: str
    title: str
    about: str


TODAY = ComparisonGroup(
    "today",
    "Today’s contest",
    "Each model may read a customer’s whole history with each item, and the shop’s sales.",
)
PAPER = ComparisonGroup(
    "paper",
    "The paper’s contest",
    "Each model reads only what the Tsetlin paper gives it: a customer’s profile and latest purchases.",
)
COMPARISON_GROUPS = (TODAY, PAPER)


def comparison_group_of(config: RunConfig) -> ComparisonGroup:
    """All photo models are in one."""
    is_paper = (
        config.dataset.kind == "purchases" and config.purchase_model.input_kind(config.settings) == "paper"
    )
    return PAPER if is_paper else TODAY


def divided(results: Sequence[RunSummary]) -> dict[ComparisonGroup, list[RunSummary]]:
    """The leagues that have a result, today's first."""
    members = {
        league: [one for one in results if comparison_group_of(one.config) is league]
        for league in COMPARISON_GROUPS
    }
    return {league: found for league, found in members.items() if found}


def verdict(results: Sequence[RunSummary]) -> list[str]:
    """Each league's verdict in turn. No sentence sets a model against one of another league."""
    sentences, leagues = [], divided(results)
    for league, members in leagues.items():
        first, *rest = readability(members) + comparison.verdict(_worth_naming(members))
        sentences += [f"{league.title}. {first}" if len(leagues) > 1 else first, *rest]
    if len(leagues) > 1:
        sentences.append(
            "The two contests give their models different inputs, so neither is set against the other."
        )
    if warning := disturbance([result.manifest for result in results]):
        sentences.append(warning)
    # What holds for both leagues is said once, after both.
    return list(dict.fromkeys(reversed(sentences)))[::-1]


def _is_readable(result: RunSummary) -> bool:
    return getattr(result.config.model_class, "has_clauses", False)


def _worth_naming(results: Sequence[RunSummary]) -> list[RunSummary]:
    """Beside models with clauses, only the best trained rival is. The table has the rest."""
    groups = comparison.grouped(results)
    rivals = [group for group in groups if group.first.trained and not _is_readable(group.first)]
    left_out = rivals[1:] if any(map(_is_readable, results)) else []
    return [result for group in groups if group not in left_out for result in group.results]


def readability(results: Sequence[RunSummary]) -> list[str]:
    """What the models with clauses give up against the best trained model that has none, and what they spend.

    Spending is set against the quickest such model that scores as well, so that a wasteful one flatters none.
    """
    groups = comparison.grouped([result for result in results if result.trained and result.quality > 0])
    readable = [group for group in groups if _is_readable(group.first)]
    rivals = [group for group in groups if group not in readable]
    if not readable or not rivals:
        return []
    (best, *others), leader = readable, rivals[0]
    matching = [rival for rival in rivals if rival.quality >= best.quality] or [leader]
    thriftiest = min(matching, key=lambda rival: _mean_costs(rival)[0])

    _, metric = HEADLINE[best.first.config.dataset.kind]
    loss = 1 - best.quality / leader.quality
    price = f"{loss:.1%} of {metric}" if loss >= 0.0005 else f"no {metric}"
    if comparison.within_noise([one.quality - other.quality for one, other in best.paired_with(leader)]):
        price += ", a gap within the noise between repeats"
    headline = (
        f"Readable rules cost {price}: {best.label} scores {best.quality:.3f}, against {leader.quality:.3f} "
        f"for {leader.label}."
    )
    if (spent := _spent(best, thriftiest)) and thriftiest is leader:
        headline += f" {best.label} trains {spent}."
    elif spent:
        headline += f" Against {thriftiest.label}, the cheapest to score as well, it trains {spent}."
    sentences = [headline]
    for group in others:
        spent = _spent(group, thriftiest)
        costs = f", and trains {spent}" if spent else ""
        change = f"{group.quality / thriftiest.quality - 1:+.1%}".replace("-", "−")
        sentences.append(
            f"Against {thriftiest.label}, {group.label} scores {group.quality:.3f} ({change}){costs}."
        )
    return sentences


def _mean_costs(group: Repeats) -> np.ndarray:
    """Seconds, then kWh."""
    return np.array([(one.cost["seconds"], one.cost["kwh"]) for one in group.results], float).mean(axis=0)


def _spent(ours: Repeats, theirs: Repeats) -> str:
    """Nothing where the costs do not compare."""
    results = ours.results + theirs.results
    if len({result.manifest.machine for result in results}) > 1 or ours.first.config.edits:
        return ""
    with np.errstate(divide="ignore", invalid="ignore"):
        time, energy = _mean_costs(ours) / _mean_costs(theirs)
    in_time = f"in {comparison.relative(time, 'time')}"
    if not np.isfinite(energy):
        return in_time
    by_estimate = "" if is_measured(results) else " by estimate"
    return f"with {comparison.relative(energy, 'energy')}{by_estimate}, {in_time}"
