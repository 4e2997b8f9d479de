"""The pickers that the pages about purchases share."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from app.common import text, waiting
from app.common.header import Header
from app.common.selection import Selection
from whyrec import DatasetInfo, PurchaseRun, jobs, list_models, open_dataset
from whyrec.experiments import default_models, external_runs
from whyrec.render.default_examples import example_customer


@dataclass(frozen=True)
class Context:
    """The chosen purchase dataset, with the pickers that depend on it."""

    selection: Selection
    info: DatasetInfo

    @property
    def data(self) -> Any:
        """The dataset's tables."""
        return open_dataset(self.info)

    @property
    def names(self) -> pd.Series:
        """Each item's name, by its id."""
        return self.data.items["name"]

    def customer(self, shown: bool = True) -> str:
        """Return the chosen customer, with a picker if `shown`."""
        ids, default = self.data.customers.index, partial(example_customer, self.data)
        return (
            self.selection.pick("customer", "customer", ids, default)
            if shown
            else self.selection.get("customer", ids, default)
        )

    def models(self, only: Collection[str] = ()) -> dict[str, str]:
        """Return the labels of the runs of `only` some models, or else of all, with any imported lists."""
        models = list_models("purchases")
        options = waiting.choices(self.info, {name: models[name].label for name in only or models})
        for run in () if only else external_runs.list_stored(self.info, jobs.shared_run):
            options[run.id] = run.title
        return options

    def own_model(self) -> str:
        """Return the newest lists that the user has imported, else their own model, else buying again."""
        lists = [run.id for run in external_runs.list_comparable(self.info, jobs.shared_run) if run.imported]
        lists = lists or [
            run.id for run in external_runs.list_stored(self.info, jobs.shared_run) if run.imported
        ]
        plugins = [name for name, model in list_models("purchases").items() if model.is_plugin]
        return (lists or plugins or ["buy-again"])[-1]

    def model(self, only: Collection[str] = ()) -> str:
        """Show a picker of `only` some models, or else of all, and return the choice."""
        return self.selection.choose("Model", "model", self.models(only), default_models.MODEL["purchases"])

    def item(self, run: PurchaseRun, customer: str, rank: int = 1, noun: str = "item") -> str:
        """Show an item picker, and return the choice: by default the customer's recommendation at `rank`."""

        def recommended() -> str:
            return run.recommend(customer, rank, self.as_of(run))["item"].iloc[-1]

        return self.selection.pick(noun, "item", run.catalogue, recommended, self.names)

    def _moments(self) -> dict[str, str]:
        """Return the two usual choices of `as_of`, and any day that a link or a saved scenario names."""
        named = self.selection.peek("as_of")
        day = {named: named} if pd.notna(pd.to_datetime(named, format="%Y-%m-%d", errors="coerce")) else {}
        return {"test": "Before the test window", "latest": "After the last purchase"} | day

    def moment(self) -> None:
        """Show the "As of" picker."""
        meaning = "Before the test window, a list can be checked against what they bought next."
        self.selection.choose("As of", "as_of", self._moments(), "test", help=meaning)

    def as_of(self, run: PurchaseRun) -> pd.Timestamp | None:
        """Return the chosen day of scoring, or None for after the last purchase."""
        moment = self.selection.get("as_of", self._moments(), "test")
        if moment == "test":
            return run.test_start
        return None if moment == "latest" else pd.Timestamp(moment)

    def link(self, page: str, words: str, **choices: str) -> None:
        """Show a link to another page about the same dataset."""
        query = {"dataset": self.info.name, **choices}
        st.page_link(f"../pages/{page}.py", label=words, icon=":material/arrow_forward:", query_params=query)

    def run(self, model: str, edits: bool = False) -> Any:
        """Return the model's run and show any warnings about it, or return None while it trains.

        A run that cannot score, or cannot score the `edits` that a page needs, shows why and gives None.
        """
        run = waiting.chosen_run(self.info, model)
        if run and (reason := run.refuses_edits if edits else run.unavailable):
            st.info(text.markdown(reason), icon=":material/extension_off:")
            return None
        if run and (warnings := run.warnings):
            st.warning(text.markdown(" ".join(warnings)), icon=":material/warning:")
        if run and run.config.is_final:
            seen = "This run is final: it has learned from the test window, so its hits there prove nothing."
            st.info(seen, icon=":material/visibility:")
        return run


def open_context(header: Header) -> Context:
    """Show the dataset picker, and return the chosen dataset's context."""
    return Context(header.selection, header.dataset("purchases", default_models.DATASET["purchases"]))


def when(as_of: pd.Timestamp | None) -> str:
    """Word a day of scoring for a sentence, such as "on 9 December 2011"."""
    return "after the last purchase in the data" if as_of is None else f"on {as_of.day} {as_of:%B %Y}"
