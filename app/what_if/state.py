"""A visitor's edits. They are part of the view, so they sit in the URL, and Back takes one back."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import streamlit as st

from app.common import text
from app.common.purchase_pickers import Context
from app.common.selection import Selection
from app.common.url_state import visit
from app.what_if.edit_history import AnyEdit, EditHistory
from whyrec import (
    ClauseEdit,
    Edit,
    PurchaseRun,
    Scenario,
    WhyrecError,
    jobs,
    open_scenario,
    run_config,
    save_scenario,
)

_OWNERS = ("dataset", "model", "customer", "as_of")
# A longer link could be refused on its way.
_MOST_STEPS = 100


def linked_scenario(selection: Selection) -> Scenario | None:
    """Return the saved scenario that the URL names, if any, and take its choices and edits as the view's."""
    if not (scenario_id := selection.peek("scenario")):
        return None
    if visit().changed & {*_OWNERS, "edits"}:
        selection.imply("scenario")
        return None
    try:
        scenario = open_scenario(scenario_id)
        run = jobs.shared_run(scenario.run)
    except WhyrecError as error:
        selection.warn(str(error))
        selection.imply("scenario")
        return None
    is_default = run.config.key == run_config(run.dataset, run.model).key
    as_of = "test" if scenario.as_of == f"{run.test_start:%Y-%m-%d}" else scenario.as_of or "latest"
    for key, value in zip(
        _OWNERS, (run.dataset, run.model if is_default else run.id, scenario.customer, as_of)
    ):
        selection.imply(key, value)
    if not selection.peek("edits"):
        edits: list[AnyEdit] = [*scenario.edits, *scenario.clause_edits]
        selection.imply("edits", *EditHistory(tuple((edit,) for edit in edits)).to_texts())
    return scenario


@dataclass
class EditSession:
    """The customer and the run on the page, with the visitor's edits.

    `original` is the customer in `run`, and `edited` is the customer in `edited_run`, after `history`.
    """

    context: Context
    run: PurchaseRun
    customer: str
    as_of: pd.Timestamp | None

    def __post_init__(self) -> None:
        selection = self.context.selection
        self.original = self.run.what_if(self.customer, self.as_of)
        try:
            self._apply(self._history_in_view())
        except WhyrecError as error:
            selection.warn(f"The edits are left out. {error}")
            selection.imply("edits")
            self._apply(EditHistory())

    def _history_in_view(self) -> EditHistory:
        """Return the view's edits. Those that belong to a choice that has just changed go, with a notice."""
        selection = self.context.selection
        left_behind, changed_elsewhere = selection.left_behind("edits", _OWNERS)
        earlier, changed = (
            visit().view.choices.get("edits", left_behind),
            visit().changed | {*changed_elsewhere},
        )
        history = EditHistory.from_texts(selection.many("edits", _OWNERS) or earlier)
        for owner, kind in (("dataset", AnyEdit), ("model", ClauseEdit), ("customer", Edit)):
            kept = history.without(kind) if owner in changed else history
            if lost := len(history.made) - len(kept.made):
                notice = f"Left out: {text.count(lost, 'edit')} to the last {owner}. Go Back to return to it."
                selection.warn(notice, "history")
            history = kept
        selection.imply("edits", *history.to_texts())
        return history

    def _apply(self, history: EditHistory) -> None:
        """Work out the edited run and customer, or raise if one of the edits cannot be made."""
        run = self.run.preview(history.clause_edits) if history.clause_edits else self.run
        self.edited = run.what_if(self.customer, self.as_of).edited(history.customer_edits)
        self.history, self.edited_run = history, run

    @cached_property
    def record(self) -> dict[str, Any]:
        """The edited customer as a record, which the run's methods take."""
        return self.edited.record.to_dict()

    @property
    def scenario(self) -> Scenario:
        """The view as a scenario that can be saved."""
        day, history = None if self.as_of is None else f"{self.as_of:%Y-%m-%d}", self.history
        return Scenario(self.run.id, self.customer, day, history.customer_edits, history.clause_edits)

    def push(self, *edits: AnyEdit) -> None:
        """Make the edits, unless one cannot be made. The page then says why."""
        # On a copy, because a second click may reach this session before the page is drawn again.
        history, trial = self.history.after(*edits), copy(self)
        try:
            trial._apply(history)
        except WhyrecError as error:
            st.session_state["refused"] = str(error)
            return
        only_moves = all(isinstance(edit, Edit) and edit.kind in ("redate", "swap") for edit in edits)
        if only_moves and len(trial.edited.record.items) < len(self.edited.record.items):
            st.session_state["refused"] = (
                "This customer already has that item on that day, and the two would count as one purchase. "
                "Choose another, or remove this one."
            )
        elif len(history.steps) > _MOST_STEPS:
            st.session_state["refused"] = f"A link holds at most {_MOST_STEPS} edits. Undo some, or reset."
        else:
            self._write_to_url(history)

    def undo(self) -> None:
        self._write_to_url(self.history.undone())

    def reset(self) -> None:
        self._write_to_url(EditHistory())

    def _write_to_url(self, history: EditHistory) -> None:
        self.context.selection.set("edits", *history.to_texts())

    def save(self) -> None:
        """Save the scenario, and name it in the URL."""
        self.context.selection.set("scenario", save_scenario(self.scenario))
