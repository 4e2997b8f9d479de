"""What drives one item's score, across customers and for one of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from app.common import plots, text, waiting
from app.common.purchase_pickers import Context, when
from whyrec import PurchaseRun
from whyrec.render.charts import shapley as charts

# Sampled values cost thousands of times more than exact ones, so fewer customers get them.
EXACT_CUSTOMERS, SAMPLED_CUSTOMERS = 400, 100
ROWS = 12


@dataclass(frozen=True)
class Question:
    """What the page explains: one item's score, for one customer and for a `crowd` of them."""

    context: Context
    item: str
    customer: str
    as_of: pd.Timestamp | None
    crowd: list[str]


def pick_crowd(context: Context, run: PurchaseRun, item: str) -> list[str]:
    """Show a picker of cohorts, and return a sample of the chosen one's customers."""
    groups = run.cohorts(item, EXACT_CUSTOMERS, context.as_of(run))
    cohort = context.selection.choose("Cohort", "cohort", dict(zip(groups, groups)), next(iter(groups)))
    return groups[cohort]


def show(question: Question, runs: Sequence[PurchaseRun]) -> None:
    """Show the beeswarm, the waterfall and the importance bars of each run."""
    exact = all(run.explainer.exact.attribution for run in runs)
    crowd = question.crowd[: EXACT_CUSTOMERS if exact else SAMPLED_CUSTOMERS]
    lead, swarms, notes = st.container(), st.columns(2, gap="medium"), st.container()
    details, tops = st.columns(len(runs), gap="medium"), []
    # A single run has room for its waterfall beside the dots that open it.
    waterfalls = swarms[1:] if len(runs) == 1 else details
    for index, run in enumerate(runs):
        label = run.config.label
        with waterfalls[index]:
            if one := waiting.attribution_for(
                run, [question.customer], question.item, question.as_of, f"one-{index}"
            ):
                mark = "" if one.exact else " (approximate)"
                title = f"{label}: customer {charts.plain(question.customer, 20)}{mark}"
                plots.show(
                    charts.waterfall(one, title),
                    f"waterfall-{index}",
                    "From the mean score to this customer's",
                )
        with swarms[index]:
            if not (
                result := waiting.attribution_for(run, crowd, question.item, question.as_of, f"crowd-{index}")
            ):
                continue
            if not len(result.ranking):
                st.info(f"{label} gives this item the same score for everyone, so no attribute moves it.")
                continue
            tops.append(text.fill("<b>{}</b> in {}", result.attributes[result.ranking[0]].name, label))
            title = (
                f"{label}: how each attribute moves the score ({'exact' if result.exact else 'approximate'})"
            )
            chart = charts.beeswarm(result, crowd, result.ranking[:ROWS], title)
            plots.show(
                chart,
                f"beeswarm-{index}",
                "Shapley values of the most important attributes",
                partial(question.context.selection.set, "customer"),
            )
        with details[index]:
            plots.show(
                charts.importance(result, result.ranking[:ROWS]),
                f"importance-{index}",
                "Each attribute's mean effect",
            )
        with notes:
            _show_method(label, result.exact, result.background, result.base)
    with lead:
        name, who = question.context.names[question.item], text.count(len(crowd), "customer")
        if tops:
            text.lead(
                "Across {}, the score of <b>{}</b> depends most on {}.",
                who,
                name,
                text.join(tops, ", and on "),
                terms="Shapley value",
            )
    with notes:
        text.note(
            "Each dot is one Shapley value of a customer {}; click one for their waterfall. Right of zero, "
            "the attribute raises their score. A score ranks items for a customer who comes back. The values "
            "describe the model, not what causes a purchase.",
            when(question.as_of),
        )


def _show_method(label: str, exact: bool, background: int, base: float) -> None:
    """Say how the Shapley values were worked out, and against what background."""
    how = "exact" if exact else "sampled by shap’s permutation explainer"
    text.note(
        "{}: the values are {}. The background is {} drawn at random from all, whose mean score for this "
        "item is {}.",
        label,
        how,
        text.count(background, "customer"),
        text.signed(base),
    )
