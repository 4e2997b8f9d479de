"""What every method of `PurchaseRun` starts from: its data, its model, and what kind of run it is."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from whyrec.data.dates import day_date
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask
from whyrec.errors import StoreError
from whyrec.model import Arrays
from whyrec.purchases.evaluation import metrics, validation
from whyrec.purchases.explain.explainer import Explainer
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.purchases.models.points.card import Card
from whyrec.purchases.recommender import Recommender
from whyrec.runs.config import RunConfig
from whyrec.runs.manifest import read_manifest
from whyrec.runs.run import Run
from whyrec.store.datasets import open_purchases
from whyrec.store.runs import read_table


def build_model(config: RunConfig, data: PurchaseData, context: Arrays, arrays: Arrays) -> PurchaseModel:
    """Rebuild a fitted model from the arrays of its features (`context`) and its own."""
    return config.model_class(config.settings, arrays, Features(data, config.protocol.history, context))


class PurchaseRunBase(Run):
    """A stored purchase run, with its model and its test cases."""

    # Set on a preview, whose stored test figures are those of the unedited model.
    _tests_itself = False

    @cached_property
    def data(self) -> PurchaseData:
        """The version of the dataset that this run was trained on."""
        return open_purchases(self.config.dataset)

    @cached_property
    def recommender(self) -> Recommender:
        """The fitted model, addressed by the dataset's ids. It is not public."""
        model = build_model(self.config, self.data, self._arrays("context"), self._arrays("model"))
        return Recommender(model, self.seed)

    @property
    def catalogue(self) -> pd.Index:
        """The items that this run ranks, best seller first."""
        return self.recommender.catalogue

    @cached_property
    def sales_share(self) -> pd.Series:
        """Each catalogue item's share of all the shop's sales in the newest window."""
        sold = self.data.sales(self.recommender.model.task.start, self.data.last_day + 1)
        return pd.Series(sold[self.recommender.features.catalogue] / sold.sum(), self.catalogue)

    @property
    def explainer(self) -> Explainer:
        """Its explainer, whose `basis` says what the reasons name, and `exact` what is not sampled."""
        return self.recommender.explainer

    @property
    def has_clauses(self) -> bool:
        """Whether its score is a sum of rules that can be read and edited."""
        return issubclass(self.config.model_class, ClauseModel)

    @property
    def has_attributes(self) -> bool:
        """Whether its model reads attributes, and not only the purchases themselves."""
        return bool(self.recommender.features.attributes)

    @property
    def has_card(self) -> bool:
        """Whether its shared rules are the lines of a card."""
        return self.model == Card.name

    @property
    def has_tastes(self) -> bool:
        """Whether it has learned any tastes."""
        return self.has_clauses and self.recommender.features.has_tastes

    @property
    def test_start(self) -> pd.Timestamp:
        """The first day of the test window, which is the first that the model has not seen."""
        return day_date(PredictionTask.test(self.data, self.config.protocol).start)

    @property
    def unavailable(self) -> str:
        """The reason why the run has only its figures here, such as an absent plugin. Usually empty."""
        return self.recommender.model.unavailable if self.config.model_class.origin else ""

    @property
    def refuses_edits(self) -> str:
        """The reason why the run cannot explain, or score an edited customer, as imported lists cannot."""
        return self.recommender.model.refuses_edits

    @property
    def imported(self) -> dict[str, Any]:
        """The `as_of` of imported lists, the `columns` read, and `counts` of what was missing."""
        origin = self.config.model_class.origin
        return {key: origin[key] for key in ("as_of", "columns", "counts") if self.config.is_imported}

    @property
    def warnings(self) -> list[str]:
        """Reasons not to trust this run, in sentences. `train` also logs them.

        A run has one if it learned no rule, had no test case, or was behind `buy-again` or `popularity` in
        validation.
        """
        model_class = self.config.model_class
        found = list(self.recommender.model.limits) if model_class.origin else []
        if self.has_clauses and not self.trained:
            found.append(
                f"{model_class.label} learned no rule from this data, so every item scores 0. "
                "A longer window may give it more to learn from."
            )
        if not self.manifest.cases:
            found.append("No returning customer bought in the test window, so the run has no scores.")
        if self.trained and not self.config.edits:
            found += validation.baseline_warnings(model_class.label, self.manifest.validation)
        return found + validation.retrain_warnings(self.manifest.validation)

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each customer in the test window."""
        if self._tests_itself:
            return metrics.evaluate_test(self.recommender.model)
        return read_table(self.path, "cases")

    @property
    def twin(self) -> Self:
        """The held-out run whose test figures a `final=True` run has. Any other run is its own twin."""
        if not self.manifest.twin:
            return self
        if not (path := self.path.with_name(self.manifest.twin)).exists():
            raise StoreError("This run's held-out twin has been deleted. Train it again, without 'final'.")
        manifest = read_manifest(path)
        return type(self)(path, replace(self.config.twin, edits=manifest.config.edits), manifest)
