"""Comparing like with like: models are compared only with those that read the same input."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from whyrec.experiments.comparison import quality_and_cost_table
from whyrec.runs.config import RunConfig
from whyrec.runs.run import RunSummary


@dataclass(frozen=True)
class ComparisonGroup:
    """A set of models that read the same input, and so may be compared. Pages call it a contest."""

    key: str
    title: str
    about: str


FULL_INPUT_GROUP = ComparisonGroup(
    "today",
    "Today’s contest",
    "Each model may read a customer’s whole history with each item, and the shop’s sales.",
)
PAPER_INPUT_GROUP = ComparisonGroup(
    "paper",
    "The paper’s contest",
    "Each model reads only what the Tsetlin paper gives it: a customer’s profile and latest purchases.",
)
COMPARISON_GROUPS = (FULL_INPUT_GROUP, PAPER_INPUT_GROUP)


def comparison_group_of(config: RunConfig) -> ComparisonGroup:
    """Return the group that a run is compared in. All photo models are in one."""
    if config.dataset.kind == "purchases" and config.input_kind == "paper":
        return PAPER_INPUT_GROUP
    return FULL_INPUT_GROUP


def split_by_group(results: Sequence[RunSummary]) -> dict[ComparisonGroup, list[RunSummary]]:
    """Sort runs into their comparison groups, with the paper's last, and leave out an empty group."""
    members: dict[ComparisonGroup, list[RunSummary]] = {group: [] for group in COMPARISON_GROUPS}
    for result in results:
        members[comparison_group_of(result.config)].append(result)
    return {group: found for group, found in members.items() if found}


def race_table(results: Sequence[RunSummary]) -> pd.DataFrame:
    """Return each model's mean quality and costs, group by group, with the group's key as `contest`."""
    groups = split_by_group(results)
    tables = [quality_and_cost_table(members).assign(contest=group.key) for group, members in groups.items()]
    return pd.concat(tables, ignore_index=True)
