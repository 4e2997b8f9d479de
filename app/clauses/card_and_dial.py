"""The one-page card, and the dial from a few rules to all."""

from functools import partial

import pandas as pd
import streamlit as st

from app.common import first_launch, plots, text, waiting
from app.common.purchase_pickers import Context, when
from whyrec import PurchaseRun, run_config
from whyrec.render import card
from whyrec.render.charts.scores import rule_path
from whyrec.render.formats import quality_words


def show_card(context: Context, run: PurchaseRun, customer: str, item: str) -> None:
    """Show the card, with one customer's bands lit for one item."""
    # The last box holds the products that go with the item.
    as_of, boxes = context.as_of(run), run.card()["line"].nunique() + 1
    ranking = pd.Index(run.recommend(customer, len(run.catalogue), as_of)["item"])
    text.lead(
        "This {}-box card is a whole recommender. For customer <b>{}</b> {}, it ranks <b>{}</b> number {}.",
        boxes,
        customer,
        when(as_of),
        context.names[item],
        ranking.get_loc(item) + 1,
    )
    st.html(card.card_html(run, customer, item, as_of))
    if len(run.cases):
        text.note(
            "For {} in 100 returning customers in the test window, its first suggestion was bought. Its "
            "MAP@12 is {} Print this page to get the card alone.",
            round(100 * run.metrics["map@1"]),
            quality_words(run),
        )


def show_dial(context: Context, run: PurchaseRun) -> None:
    """Show a slider for the number of shared rules, with those rules and their validation score."""
    path = run.rule_path()
    if not path["kept"].any():
        text.lead(
            "{} has no shorter models to choose among. Choose a Tsetlin run that has not been edited.",
            run.label,
        )
        return
    path, lead = path.drop_duplicates("kept"), st.container()
    dial, rules = st.columns([2, 3], gap="large")
    with dial:
        sizes = {str(cap): str(kept) for cap, kept in zip(path["rules"], path["kept"])}
        cap = int(context.selection.slide("Shared rules", "rules", sizes, _default_cap(run, path)))
        quality, levels = path.set_index("rules")["map@12"][cap], {}
        if pd.notna(quality):
            place, levels = st.container(), _rival_scores(run)
            with place:
                chart = rule_path(path, cap, run.model, levels)
                plots.show(
                    chart,
                    "rule-path",
                    "Quality against the number of rules",
                    partial(context.selection.set, "rules"),
                )
        text.note(
            "Each item also has its own rules, which the dial leaves as they are. The scores are of the same "
            "training without the validation window. {}Train with rules={} to get this model.",
            _precision(run.validation_scores),
            cap,
        )
    table = run.shared_rules(cap)
    rules.html(
        text.label("An item gets these points when")
        + text.rows(
            (text.sentence(row.text.replace("; ", ", and ")), text.signed(row.weight))
            for row in table.itertuples()
        )
    )
    with lead:
        count = text.count(len(table), "shared rule")
        if pd.isna(quality):
            text.lead(
                "These are the best <b>{}</b>. This run has no validation window to score them on.", count
            )
        else:
            others = ", ".join(f"{value:.3f} for {label}" for (_, label), value in levels.items())
            text.lead(
                "With <b>{}</b>, validation MAP@12 is <b>{}</b>, against {}.", count, f"{quality:.3f}", others
            )


def _precision(scores: dict[str, float]) -> str:
    """Say how many customers the validation scores cover, and how far they can be trusted."""
    if "margin" not in scores:
        return ""
    customers, margin = scores["customers"], scores["margin"]
    return f"They cover {customers:,.0f} customers, and each 95% interval is within ±{margin:.3f}. "


def _default_cap(run: PurchaseRun, path: pd.DataFrame) -> str:
    """Return the fewest rules that beat buying again, or else all."""
    ahead = path["map@12"].round(3) > round(run.validation_scores.get("buy-again", 1), 3)
    return str(path["rules"][ahead].iloc[0] if ahead.any() else path["rules"].iloc[-1])


def _rival_scores(run: PurchaseRun) -> dict[tuple[str, str], float]:
    """Return the validation MAP@12 of the obvious models, and of boosted trees once they are trained."""
    obvious = {"buy-again": "Buy again", "popularity": "Popularity"}
    levels = {
        one: run.validation_scores[one[0]] for one in obvious.items() if one[0] in run.validation_scores
    }
    config = run_config(run.dataset, "gbdt", inputs="full")
    if config.contest == run.config.contest:
        (trees,) = waiting.runs_for([config], first_launch.BACKGROUND)
        if trees and "map@12" in trees.validation_scores:
            levels["gbdt", "Boosted trees on richer facts"] = trees.validation_scores["map@12"]
    return levels
