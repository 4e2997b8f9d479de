"""Clauses across items: two items compared, and the Tsetlin paper's views of a whole model."""

import pandas as pd
import streamlit as st

from app.common import plots, tables, text, waiting
from app.common.purchase_pickers import Context
from whyrec import PurchaseRun, run_config
from whyrec.render.charts.clauses import bars
from whyrec.render.charts.theme import DOWN, UP, model_colour

ROWS = 12


def show_pair(context: Context, run: PurchaseRun, items: tuple[str, str]) -> None:
    """Show where the clauses of two items differ most."""
    names, evidence = [context.names[item] for item in items], [run.evidence(item) for item in items]
    table = evidence[0].compare(evidence[1])[:ROWS]
    if table.empty or table["first"].equals(table["second"]):
        text.lead(
            "The clauses treat <b>{}</b> and <b>{}</b> alike. Choose another item to compare with.", *names
        )
        return
    text.lead(
        "The clauses for <b>{}</b> and <b>{}</b> differ most where they use <b>{}</b>.",
        *names,
        table.index[0],
    )
    chart = bars(
        table.set_axis(names, axis=1),
        "Where their clauses differ most",
        "Mean effect of the clauses<br>that use it (score points)",
    )
    plots.show(chart, "pair", "The effect of each attribute's clauses on both items")
    text.note(
        "Each clause counts with its weight, times the share of the test window’s customers that it fires "
        "for, under every attribute that it uses."
    )
    for column, name, one in zip(st.columns(2, gap="large"), names, evidence):
        own, named = one.search().query("bank == 'own'"), run.item_clauses(one.item).named
        column.html(text.label(name) + text.bullets(one.audience()))
        column.html(
            text.label(f"{text.count(len(own), 'clause')} of its own")
            + text.rows(
                (text.sentence(named(row.clause).summary), text.signed(row.weight))
                for row in own[:3].itertuples()
            )
        )


def show(context: Context, run: PurchaseRun) -> None:
    """Show which features a whole model's clauses include, as the Tsetlin paper does."""
    overview = run.overview
    inclusions, counts = overview.inclusions, overview.literal_counts
    polarities = counts.columns.drop("predicted").tolist()
    text.lead(
        "The feature that the most clauses include is <b>{}</b>, in {} of them, {} of those negated.",
        inclusions["feature"][0],
        f"{inclusions['total'][0]:,}",
        f"{inclusions.filter(like='negated').iloc[0].sum():,}",
    )
    left, right = st.columns([3, 2], gap="large")
    with left:
        chart = bars(
            inclusions[:ROWS].set_index("feature")[polarities],
            "The most included features",
            "Clauses",
            (UP, UP, DOWN, DOWN),
            "stack",
        )
        plots.show(chart, "included", "How many clauses include each feature")
    with right:
        if len(kinds := overview.inclusion_by_kind):
            chart = bars(
                kinds[["mean"]],
                "Each kind of feature",
                "Mean clauses that include a feature",
                (model_colour(run.model),),
            )
            plots.show(chart, "kinds", "Mean inclusion of each kind of feature")
            text.note(
                "In the items’ own banks. {}There are {}.",
                text.only_if("latent" in kinds.index, "Latent features are the ALS tastes. "),
                ", ".join(f"{count:,} {kind}" for kind, count in kinds["features"].items()),
            )

    st.subheader("Literals against how often an item is predicted", anchor=False)
    bands = pd.cut(
        counts["predicted"],
        [-1, 0, 2, 10, float("inf")],
        labels=["Never", "1 or 2 times", "3 to 10 times", "Over 10 times"],
    )
    means = counts.groupby(bands)[polarities].mean().round(1)
    left, right = st.columns(2, gap="medium")
    by_band = means.assign(items=bands.value_counts()).rename_axis("ranked first")[::-1]
    by_item = counts.set_axis(context.names[counts.index].rename("item"))
    with left:
        tables.show(by_band.reset_index().rename(columns=text.sentence), "literals")
    with right:
        tables.show(by_item.reset_index().rename(columns=text.sentence), "literals-by-item", height=250)
    text.note(
        "The paper’s Table 3 for this model: the literals in an item’s own bank, as a mean and item by item, "
        "by how often the item came first in the test window."
    )

    st.subheader("What the neural network’s first layer weighs", anchor=False)
    if network := waiting.run_for(run_config(context.info.name, "mlp")):
        chart = bars(
            network.overview.first_layer[:ROWS].to_frame("Weight"),
            "The largest first-layer weight sums",
            "Sum over units, mean<br>over the attribute’s bits",
            (model_colour("mlp"),),
        )
        plots.show(chart, "first-layer", "The network's first-layer weight sums")
        text.note(
            "The paper’s Table 4. Five layers follow this one, so a large sum is a hint at most. The SHAP "
            "page shows what the network really does."
        )
