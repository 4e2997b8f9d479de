"""What a shop would lose or gain by switching from one recommender to another, on the same test customers."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd

from whyrec.arguments import Expected, public
from whyrec.data.time_windows import PredictionTask
from whyrec.errors import DataError, SettingError
from whyrec.experiments.comparison import why_not_comparable
from whyrec.experiments.verdicts import score_context
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.evaluation import group_audit
from whyrec.purchases.evaluation.metrics import LIST_LENGTH
from whyrec.purchases.run import PurchaseRun

AnyPurchaseRun = Annotated[
    PurchaseRun, Expected("a run on purchases, from whyrec.train, import_lists or open_run", PurchaseRun)
]
_GROUP_COLUMNS = ["attribute", "group", "customers", "current", "candidate", "gap", "low", "high", "winner"]


@dataclass(frozen=True)
class Comparison:
    """The outcome of `whyrec.compare`.

    Every gap is the candidate's MAP@12 less the current run's, with a 95% interval from paired resamples.

    Attributes:
        labels: The names of the current run and the candidate.
        gap: The overall gap's `value`, `low`, `high` and `cases`.
        overlap: The mean number of items that the two top 12s share.
        groups: [attribute, group, customers, current, candidate, gap, low, high, winner], for each group of
            30 customers or more.
        customers: [customer, current, candidate, gap, shared], the largest gap of either sign first.
        verdict: What the comparison shows, in sentences.
    """

    labels: tuple[str, str]
    gap: dict[str, float]
    overlap: float
    groups: pd.DataFrame
    customers: pd.DataFrame
    verdict: list[str]


@public
def compare(current: AnyPurchaseRun, candidate: AnyPurchaseRun) -> Comparison:
    """Say what would be lost or gained by switching from one run to another.

    Either run may be imported lists.

    Args:
        current: The run in use.
        candidate: A run with the same data and test window.

    Returns:
        The paired `gap`, the `overlap` of the lists, the `groups` in which each wins, the `customers` on whom
        they differ most, and a `verdict`.

    Examples:
        >>> current, candidate = whyrec.train("shop", "popularity"), whyrec.train("shop", "buy-again")
        >>> sentences = whyrec.compare(current, candidate).verdict
    """
    if reason := why_not_comparable([current, candidate]):
        raise SettingError(reason)
    ours, theirs, data = current.cases, candidate.cases, current.data
    if ours.empty:
        raise DataError("No returning customer bought in the test window, so there is nothing to compare.")
    pairs = ours[["customer"]].assign(current=ours["map@12"], candidate=theirs["map@12"])
    pairs["gap"] = pairs["candidate"] - pairs["current"]
    pairs["shared"] = [len(one & other) for one, other in zip(_top_items(current), _top_items(candidate))]
    labels = current.label, candidate.label
    labels = (current.title, candidate.title) if labels[0] == labels[1] else labels
    gap, groups = bootstrap_mean(pairs["gap"], pairs["customer"]), _gaps_by_group(current, pairs)
    sentences = [
        _switch_sentence(labels, pairs, gap),
        score_context([current, candidate]),
        f"Their top {LIST_LENGTH}s share {pairs['shared'].mean():.1f} items on average.",
        *_group_sentences(labels, groups),
        *_short_list_sentences(pairs, labels, ours, theirs),
    ]
    by_gap = pairs.iloc[np.lexsort((pairs["shared"], -pairs["gap"].abs()))].reset_index(drop=True)
    by_gap["customer"] = data.customers.index[by_gap["customer"]]
    return Comparison(labels, gap, float(pairs["shared"].mean()), groups, by_gap, sentences)


def _top_items(run: PurchaseRun) -> list[set[int]]:
    """Return each test customer's top items, by their positions in the dataset."""
    if run.config.user_edits and not run.config.is_final:
        catalogue = run.recommender.features.catalogue
    else:
        catalogue = PredictionTask.test(run.data, run.config.protocol).catalogue
    return [set(catalogue[top].tolist()) for top in run.cases["top"]]


def _gaps_by_group(run: PurchaseRun, pairs: pd.DataFrame) -> pd.DataFrame:
    start, rows = PredictionTask.test(run.data, run.config.protocol).start, []
    for attribute in group_audit.attributes(run.data):
        labels = group_audit.groups(run.data, pairs["customer"].to_numpy(), start, attribute)
        for group, own in pairs.groupby(labels, observed=True):
            if group_audit.SMALL <= len(own) < len(pairs):
                gap = bootstrap_mean(own["gap"], own["customer"])
                winner = "candidate" if gap["low"] > 0 else "current" if gap["high"] < 0 else "neither"
                means = own["current"].mean(), own["candidate"].mean()
                interval = gap["value"], gap["low"], gap["high"]
                rows.append((attribute, group, len(own), *means, *interval, winner))
    return pd.DataFrame(rows, columns=_GROUP_COLUMNS)


def _switch_sentence(labels: tuple[str, str], pairs: pd.DataFrame, gap: dict[str, float]) -> str:
    switching = f"Switching from {labels[0]} to {labels[1]}"
    before, after = pairs["current"].mean(), pairs["candidate"].mean()
    if not pairs["gap"].any():
        return f"{switching} would change no customer’s score: MAP@12 is {before:.3f} for both."
    change = "gain" if gap["low"] > 0 else "lose" if gap["high"] < 0 else ""
    size = f"{abs(after / before - 1):.1%} in " if before else ""
    outcome = f"would {change} {size}MAP@12" if change else "makes no clear difference to MAP@12"
    value, low, high = (f"{gap[key]:+.3f}".replace("-", "−") for key in ("value", "low", "high"))
    return f"{switching} {outcome}: from {before:.3f} to {after:.3f}, a gap of {value} ({low} to {high})."


def _group_sentences(labels: tuple[str, str], groups: pd.DataFrame) -> list[str]:
    if groups.empty:
        return []
    first, second = ((groups["winner"] == side).sum() for side in ("current", "candidate"))
    wins = f"{labels[0]} is clearly better in {first} and {labels[1]} in {second}"
    return [f"Of {len(groups)} groups of customers, {wins}."]


def _short_list_sentences(pairs: pd.DataFrame, labels: tuple[str, str], *cases: pd.DataFrame) -> list[str]:
    """Say for how many customers a run has a short list or none, and give the gap without them.

    Imported lists may be missing or short, which is no fault of their order.
    """
    sentences = []
    for label, own, other in zip(labels, cases, cases[::-1]):
        is_whole = own["top"].map(len) >= other["top"].map(len)
        if short := (~is_whole).sum():
            gap = f"{pairs['gap'][is_whole].mean():+.3f}".replace("-", "−")
            rest = f" On the rest the gap is {gap}." if is_whole.any() else ""
            share = f"{short:,} of {len(own):,} customers"
            sentences.append(f"{label} has a short list or none for {share}.{rest}")
    return sentences
