"""The run whose lists are sent: final, and up to date with its dataset."""

from dataclasses import replace
from typing import Any

import streamlit as st

from app.common import text, waiting
from app.common.purchase_pickers import Context
from whyrec import (
    DatasetInfo,
    PurchaseRun,
    RunConfig,
    StoreError,
    current_run,
    is_read_only,
    jobs,
    set_current_run,
)
from whyrec.experiments import default_models
from whyrec.render.formats import day_date, day_words, quality_words

BEST_SELLERS, CURRENT = 400, "current"


def pick_run(context: Context, controls: Any) -> PurchaseRun | None:
    """Show the model's pickers, and return its run, or None while that is trained or updated."""
    info, selection, models = context.info, context.selection, default_models.model_labels("purchases")
    try:
        current = current_run(info.name)
    except StoreError as error:
        selection.warn(str(error), "warning")
        current = None
    # The choice follows the current run from week to week, whatever its id.
    options = ({CURRENT: f"Current: {current.model_label}"} if current else {}) | waiting.choices(
        info, models
    )
    with controls:
        # Its own key, so that the model of the other pages does not follow the visitor here.
        choice = selection.choose(
            "Model", "sender", options, CURRENT if current else default_models.MAILING_MODEL
        )
        sizes = {"all": "The whole catalogue", str(BEST_SELLERS): f"The {BEST_SELLERS} recent best sellers"}
        size = selection.choose("Ranks", "ranks", sizes, "all") if choice in models else ""
    if current and choice == CURRENT:
        return _up_to_date(info, current)
    if choice not in models:
        run = jobs.shared_run(choice)
    elif last := jobs.run_to_send(info.name, choice, {"catalogue": size}):
        run = _up_to_date(info, last)
    else:
        run = waiting.run_for(jobs.weekly_config(info.name, choice, {"catalogue": size}))
    if run and not is_read_only() and not jobs.is_sent_anyway(run):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption("This is not the current run, which the weekly job and SQL use.", width="content")
            if st.button("Make it current", type="tertiary", icon=":material/push_pin:"):
                set_current_run(run)
                selection.set("sender", CURRENT)
                st.rerun()
    return run


def _up_to_date(info: DatasetInfo, last: PurchaseRun) -> PurchaseRun | None:
    """Return a run on the dataset as it now stands, or None while it is updated."""
    if last.config.dataset.fingerprint == info.fingerprint or is_read_only():
        return last
    update = jobs.submit(jobs.Update(run=last))
    if update.active:
        waiting.follow("Updating the model with the new sales", update)
    elif update.state != "done":
        waiting.show_ended("The update", update, "")
        _offer_new_rules(replace(last.config, dataset=info, edits=()))
    return update.result


def _offer_new_rules(config: RunConfig) -> None:
    """Show the button that trains afresh, and makes the result current, where an update has failed."""
    if st.button("Train new rules, and send those"):
        st.session_state["retraining"] = config.key
    if st.session_state.get("retraining") == config.key and (run := waiting.run_for(config)):
        set_current_run(run)
        del st.session_state["retraining"]
        st.rerun()


def show_run_note(run: PurchaseRun) -> None:
    """Say what the run has learned from, how much of the sales it covers, and how it tested."""
    if run.warnings:
        st.warning(text.markdown(" ".join(run.warnings)), icon=":material/warning:")
    data, days, size = run.data, run.config.protocol.window, len(run.catalogue)
    if run.config.is_final:
        learned = f"has learned from every sale up to {day_words(day_date(data.last_day))}"
        tested = "Its held-out twin, which never saw the test window,"
    else:
        learned, tested = f"has not learned from the sales since {day_words(run.test_start)}", "It"
    whole = size == len(data.items)
    who, count = (f"The {BEST_SELLERS} best sellers alone would", BEST_SELLERS) if whole else ("They", size)
    cover = f" {who} cover {run.sales_share.iloc[:count].sum():.0%} of the last {days} days’ sales."
    text.note(
        "{} {}, and ranks {}.{}{}",
        run.model_label,
        learned,
        text.count(size, "item"),
        text.only_if(count < len(data.items), cover),
        text.only_if(len(run.cases), f" {tested} scores a MAP@12 of {quality_words(run)}"),
        terms=text.only_if(len(run.cases), "MAP@12 test window"),
    )
