"""How well a run serves each group of customers."""

import pandas as pd
import streamlit as st

from app.common import plots, tables, text, waiting
from app.common.purchase_pickers import open_context
from app.common.selection import Selection
from whyrec.render.charts import campaigns
from whyrec.render.formats import audit_choices, quality_words


def show(selection: Selection) -> None:
    """Show a chosen run's test MAP@12 for each group of customers."""
    controls = st.grid(4, min_column_width=150)
    context = open_context(controls, Selection("purchases", beside=selection))
    with controls:
        model = context.model()
    run = waiting.chosen_run(context.info, model)
    with controls:
        attribute = context.selection.choose(
            "Group by",
            "by",
            audit_choices(context.data) | ({"taste": "Taste"} if run and run.has_tastes else {}),
            "buyers",
        )
    if not run or run.cases.empty:
        return
    if run.imported and run.warnings:
        st.warning(text.markdown(" ".join(run.warnings)), icon=":material/warning:")
    table = run.audit(attribute)
    large = table[~table["small"]].sort_values("map@12")
    if len(large) < 2:
        text.lead(
            "Fewer than two groups have {} customers in the test window, so none can be compared.",
            campaigns.SMALL_GROUP,
        )
    else:
        worst, best = large.iloc[0], large.iloc[-1]
        text.lead(
            "{} serves the group <b>{}</b> best and <b>{}</b> worst, with a MAP@12 of {} against {}.{}",
            run.config.label,
            best["group"],
            worst["group"],
            f"{best['map@12']:.3f}",
            f"{worst['map@12']:.3f}",
            text.only_if(worst["high"] >= best["low"], " Their intervals overlap, so this may be chance."),
        )
    if len(drawn := table[table["customers"] >= campaigns.SMALLEST_DRAWN_GROUP]):
        plots.show(campaigns.groups(drawn, run.model), "audit", "MAP@12 for each group, with its interval")
    shown = pd.DataFrame(
        {
            "Group": table["group"].astype("str") + table["small"].map({True: " (small)", False: ""}),
            "Customers": table["customers"],
            "MAP@12": table["map@12"].map("{:.3f}".format, na_action="ignore"),
            "95% interval": table["low"].map("{:.3f} to ".format) + table["high"].map("{:.3f}".format),
            "Catalogue shown": table["coverage"].map("{:.0%}".format),
            "Best sellers’ share": table["best_sellers"].map("{:.0%}".format),
        }
    )
    tables.show(shown, "audit", table, height="content")
    text.note(
        "For everyone, MAP@12 is {} A small group has under {} customers in the test window. A larger group "
        "is shown more of the catalogue just by being larger. The best sellers are its top tenth.",
        quality_words(run),
        campaigns.SMALL_GROUP,
    )
