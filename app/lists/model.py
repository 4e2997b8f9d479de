"""The run whose lists are sent: final, and up to date with its dataset."""

from typing import Any

import streamlit as st

from app.common import text, waiting
from app.common.purchase_pickers import Context
from whyrec import PurchaseRun, is_read_only, jobs
from whyrec.experiments import default_models
from whyrec.render.formats import day_date, day_words, quality_words

BEST_SELLERS = 400


def pick_run(context: Context, controls: Any) -> PurchaseRun | None:
    """Show the model's pickers, and return its run, or None while that is trained or updated."""
    info, selection, models = context.info, context.selection, default_models.model_labels("purchases")
    with controls:
        # Its own key, so that the model of the other pages does not follow the visitor here.
        choice = selection.choose(
            "Model", "sender", waiting.choices(info, models), default_models.MAILING_MODEL
        )
        sizes = {"all": "The whole catalogue", str(BEST_SELLERS): f"The {BEST_SELLERS} recent best sellers"}
        size = selection.choose("Ranks", "ranks", sizes, "all") if choice in models else ""
    if choice not in models:
        return jobs.shared_run(choice)
    config = jobs.weekly_config(info.name, choice, {"catalogue": size})
    if not (last := jobs.latest_weekly_run(config)):
        return waiting.run_for(config)
    if last.config.dataset == info or is_read_only():
        return last
    update = jobs.submit(jobs.Update(run=last))
    if update.active:
        waiting.follow("Updating the model with the new sales", update)
    elif update.state != "done":
        waiting.show_ended("The update", update, "")
        training = jobs.find(jobs.Train(config=config))
        if st.button("Train new rules instead") or (training and training.active):
            return waiting.run_for(config)
    return update.result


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
