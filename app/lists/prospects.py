"""Who is most likely to buy an item, and how true those chances have been."""

from typing import Any

import pandas as pd
import streamlit as st

from app.common import plots, tables, text
from app.common.purchase_pickers import Context
from whyrec import PurchaseRun, jobs
from whyrec.render.campaigns import CHANCE_FACTOR, CHECKED_BEST_SELLERS, PROSPECTS_CAVEAT
from whyrec.render.charts import campaigns

TOP = 100


@st.cache_data(show_spinner="Checking the chances against the test window", max_entries=20)
def _calibration(run_id: str, created: str) -> pd.DataFrame:
    """Return `run.calibration()`. `created` tells a retrained run from the one that it replaced."""
    return jobs.shared_run(run_id).calibration()


def show(context: Context, controls: Any, run: PurchaseRun) -> None:
    """Show an item's likeliest buyers, beside the check of those chances."""
    with controls:
        item = context.selection.pick("item", "item", run.catalogue, run.catalogue[0], context.names)
    with st.spinner("Working out everyone’s chance"):
        table = run.prospects(item, TOP)
    revenue = table["expected_revenue"].sum()
    text.lead(
        "Of its {}, about <b>{}</b> will buy <b>{}</b> in the next {} days{}. {}",
        text.count(len(table), "likeliest customer"),
        f"{table['chance'].sum():.{0 if table['chance'].sum() >= 10 else 1}f}",
        context.names[item],
        run.config.protocol.window,
        text.only_if(revenue, f": a revenue of {revenue:,.0f}, at one unit each"),
        PROSPECTS_CAVEAT,
    )
    who, check = st.columns(2, gap="large")
    with who:
        shown = table.set_axis(["Customer", "Chance", "Expected revenue"], axis=1).dropna(axis=1, how="all")
        formats = {
            "Chance": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1),
            "Expected revenue": st.column_config.NumberColumn(format="%.2f"),
        }
        tables.show(shown.round(3), "prospects", table, height=420, column_config=formats)
    with check:
        _show_check(run)


def _show_check(run: PurchaseRun) -> None:
    """Show how the chances fared in the test window, above all for the best sellers' top prospects."""
    checks = _calibration(run.id, run.created)
    lines = (
        (
            f"Top {row.top:,}: {row.predicted * row.pairs:,.0f} purchases predicted, "
            f"{row.observed * row.pairs:,.0f} happened",
            "✓ holds" if row.holds else f"✗ too {'high' if row.predicted > row.observed else 'low'}",
        )
        for row in checks.dropna(subset="top")[::-1].itertuples()
    )
    st.html(text.label("Best sellers’ prospects in the test window") + text.rows(lines))
    plots.show(campaigns.calibration(checks), "calibration", "Predicted against observed chances")
    text.note(
        "These are {} prospects for {} best sellers, in the test window. A prediction holds within a "
        "factor of {}, or inside the 95% interval. A chance allows for the customer not coming back at all.",
        "the held-out twin’s" if run.config.is_final else "the",
        min(CHECKED_BEST_SELLERS, len(run.catalogue)),
        CHANCE_FACTOR,
    )
