"""A visitor's edits. They live in that visitor's session, until they are saved as a scenario."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
import streamlit as st

from app import text, waiting
from app.purchases.context import Context
from app.selection import Selection
from whyrec import Scenario, WhyrecError, open_scenario, save_scenario
from whyrec.purchases.what_if.history import AnyEdit, EditHistory
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.recipe import Recipe
from whyrec.runs.scenarios import applied


def _key(run_id: str, customer: str, as_of: str | None) -> str:
    return f"edits:{run_id}:{customer}:{as_of}"


def linked_scenario(selection: Selection) -> Scenario | None:
    """The URL's scenario. When it is new to this visitor, the pickers and the edits are set from it."""
    if not (scenario_id := st.query_params.get("scenario")):
        return None
    try:
        scenario = open_scenario(scenario_id)
        run = waiting.load_run(scenario.run)
    except WhyrecError as error:
        st.warning(text.markdown(str(error)), icon=":material/link_off:")
        del st.query_params["scenario"]
        return None
    if st.session_state.get("scenario") != scenario_id:
        st.session_state["scenario"] = scenario_id
        is_default = run.recipe.key == Recipe.of(run.dataset, run.model).key
        choices = {
            "dataset": run.dataset,
            "model": run.model if is_default else run.id,
            "customer": scenario.customer,
        }
        for key, value in choices.items():
            selection.set(key, value)
        selection.set(
            "as_of", "test" if scenario.as_of == f"{run.test_start:%Y-%m-%d}" else scenario.as_of or "latest"
        )
        edits: list[AnyEdit] = [*scenario.edits, *scenario.clause_edits]
        key = _key(scenario.run, scenario.customer, scenario.as_of)
        st.session_state[key] = EditHistory(tuple((edit,) for edit in edits))
    return scenario


@dataclass
class Session:
    context: Context
    run: PurchaseRun
    customer: str
    as_of: pd.Timestamp | None

    @property
    def has_clauses(self) -> bool:
        return self.run.workings.model.has_clauses

    @property
    def history(self) -> EditHistory:
        return st.session_state.get(self._key, EditHistory())

    @property
    def scenario(self) -> Scenario:
        return self._scenario(self.history)

    @cached_property
    def _applied(self) -> tuple[dict[str, Any], PurchaseRun]:
        return applied(self.scenario, self.run)

    @property
    def record(self) -> dict[str, Any]:
        return self._applied[0]

    @property
    def edited_run(self) -> PurchaseRun:
        return self._applied[1]

    @property
    def _day(self) -> str | None:
        return None if self.as_of is None else f"{self.as_of:%Y-%m-%d}"

    @property
    def _key(self) -> str:
        return _key(self.run.id, self.customer, self._day)

    def _scenario(self, history: EditHistory) -> Scenario:
        return Scenario(self.run.id, self.customer, self._day, history.customer_edits, history.clause_edits)

    def push(self, *edits: AnyEdit) -> None:
        """Make the edits, unless one cannot be made. The page then says why."""
        history = self.history.after(*edits)
        try:
            applied(self._scenario(history), self.run)
        except WhyrecError as error:
            st.session_state["refused"] = str(error)
        else:
            st.session_state[self._key] = history

    def undo(self) -> None:
        st.session_state[self._key] = self.history.undone()

    def reset(self) -> None:
        st.session_state[self._key] = EditHistory()

    def save(self) -> None:
        st.query_params["scenario"] = st.session_state["scenario"] = save_scenario(self.scenario)
