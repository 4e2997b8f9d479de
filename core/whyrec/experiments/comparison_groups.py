"""Comparing like with like: models are compared only with those that read the same input."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from whyrec.experiments.comparison import quality_and_cost_table
from whyrec.runs.config import RunConfig
from whyrec.runs.run import RunSummary


@dataclass(frozen=True)
class ComparisonGroup:
    """A set of models that read the same input, and so may be compared. Pages call it a contest.

    The last two fields say what each of its models reads, of either kind of dataset.
    """

    key: str
    title: str
    of_purchases: str
    of_photos: str

    def about(self, kind: str) -> str:
        """Say what its models read of a dataset of this kind."""
        return f"Each model {self.of_photos if kind == 'photos' else self.of_purchases}."


FULL_INPUT_GROUP = ComparisonGroup(
    "today",
    "Today’s contest",
    "may read a customer’s whole history with each item, and the shop’s sales",
    "may read every view of a photo: its subject, its look and its words",
)
PAPER_INPUT_GROUP = ComparisonGroup(
    "paper",
    "The paper’s contest",
    "reads only what the Tsetlin paper gives it: a customer’s profile and latest purchases",
    "reads only what the BRIE paper gives it: one embedding of each photo",
)
COMPARISON_GROUPS = (FULL_INPUT_GROUP, PAPER_INPUT_GROUP)


def comparison_group_of(config: RunConfig) -> ComparisonGroup:
    """Return the group that a run is compared in."""
    return PAPER_INPUT_GROUP if config.input_kind == "paper" else FULL_INPUT_GROUP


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
