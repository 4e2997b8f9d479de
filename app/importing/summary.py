"""What an import kept and left out, and what the new dataset's first model makes of it."""

import pandas as pd
import streamlit as st

from app.common import remedies, text, waiting
from app.common.selection import Selection
from whyrec import DatasetInfo, PurchaseRun, run_config
from whyrec.experiments import default_models
from whyrec.render.default_examples import example_customer
from whyrec.render.markup import note_html


def show_warnings(info: DatasetInfo) -> None:
    """Show an import's warnings, with each remedy worded as a control."""
    for warning in info.reading.worded_warnings(remedies.as_control) if info.reading else ():
        st.warning(text.markdown(warning), icon=":material/warning:")


def show_counts(info: DatasetInfo) -> None:
    """Show what an import kept, and what it left out and why."""
    added = info.reading.added if info.reading else {}
    kept = {name.capitalize(): count for name, count in (added or info.counts).items()}
    kept |= {text.sentence(what): count for what, count in info.notes.items()}
    kept |= {"Days in a window": info.settings["window"]} if "window" in info.settings and not added else {}
    examples = info.reading.examples if info.reading else {}
    left_out = text.join(
        text.rows([(f"Rows {reason}", f"{count:,}")])
        + text.join(note_html("{}", line) for line in examples.get(reason, [])[:1])
        for reason, count in info.left_out.items()
    )
    panels = (
        text.panel(
            "Changes" if added else "Kept",
            "",
            text.rows((what, f"{count:,}") for what, count in kept.items()),
        ),
        text.panel("Left out", "", left_out or text.rows([("Nothing", "")])),
    )
    st.html(text.cards(panels, 320))


def show_reading(info: DatasetInfo) -> None:
    """Show what an import kept and left out, and the column that played each role."""
    show_counts(info)
    if reading := info.reading:
        rows = [
            (
                remedies.ROLE_LABELS[role],
                (name or "None") if isinstance(name, str) else " + ".join(name),
                reading.why[role],
            )
            for role, name in reading.columns.items()
        ]
        st.dataframe(pd.DataFrame(rows, columns=["Role", "Column", "Why"]), hide_index=True)


def show(info: DatasetInfo) -> None:
    """Show a dataset that has just been stored: a first list, links onward, warnings and counts."""
    text.lead("<b>{}</b> is stored.", info.name)
    page, words = (
        ("photos", "Explore the photos")
        if info.kind == "photos"
        else ("recommendations", "Read more reasons")
    )
    other = "photos" if info.kind == "purchases" else "purchases"
    links = (
        (page, f"**{words}**", {"dataset": info.name}),
        ("data", "Make a report", {"view": "report", info.kind: info.name, other: "-"}),
        ("data", "Import another", {"view": "import"}),
    )
    # A dataset with a caveat has no model to show.
    if not info.caveat:
        # Pages about this kind of data now open on it.
        Selection(info.kind).remember("dataset", info.name)
        if isinstance(
            run := waiting.run_for(run_config(info.name, default_models.MODEL[info.kind])), PurchaseRun
        ):
            _show_first_list(run)
    else:
        _show_stored_warnings(info)
    with st.container(horizontal=True):
        for target, label, query in links[-1:] if info.caveat else links:
            st.page_link(
                f"../pages/{target}.py", label=label, icon=":material/arrow_forward:", query_params=query
            )
    if not info.caveat:
        _show_stored_warnings(info)
    show_counts(info)


def _show_stored_warnings(info: DatasetInfo) -> None:
    """Show a stored dataset's warnings, with a note that only a new import can act on them."""
    if info.reading and info.reading.warnings:
        text.note("To act on a warning, import the files again.")
        show_warnings(info)


def _show_first_list(run: PurchaseRun) -> None:
    """Show one customer's top three items, with their reasons."""
    if run.warnings:
        st.warning(text.markdown(" ".join(run.warnings)), icon=":material/warning:")
    customer, names = example_customer(run.data), run.data.items["name"]
    cards = (
        text.panel(f"Number {rank}", names[item], text.reason_rows(run.reasons(customer, item)), rank == 1)
        for rank, item in enumerate(run.recommend(customer, 3)["item"], 1)
    )
    heading = f"Its first list: what to offer customer {customer} next, and why"
    st.html(text.fill('<h3 class="wr-heading">{}</h3>{}', heading, text.cards(cards, 280)))
