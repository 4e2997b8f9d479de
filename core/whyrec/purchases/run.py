"""A trained purchase model: the public face of `Recommender`."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from whyrec.arguments import Id, Name, as_list, public
from whyrec.data.dates import day_date
from whyrec.data.time_windows import PredictionTask
from whyrec.errors import SettingError, StoreError
from whyrec.purchases.evaluation import group_audit, metrics, validation
from whyrec.purchases.explain.evidence import Evidence
from whyrec.purchases.explain.overview import Overview
from whyrec.purchases.explaining import Explaining
from whyrec.purchases.recommender import Recommender
from whyrec.purchases.supposing import Supposing
from whyrec.purchases.what_if import clause_edits
from whyrec.purchases.what_if.clause_edits import CheckedClauseEdit, ClauseEdit
from whyrec.runs.config import REWEIGHT
from whyrec.runs.manifest import manifest_in


class PurchaseRun(Explaining, Supposing):
    """A model trained on purchases, as `whyrec.train` gives it.

    A customer is an id, or a record: `{"attributes": {name: value}, "purchases": [(item, date), ...]}`.
    Its methods are public. `recommender` is not: it is for whyrec's own pages and commands.
    """

    @property
    def test_start(self) -> pd.Timestamp:
        """The first day of the test window: the `as_of` from which the model has not seen what follows."""
        return day_date(PredictionTask.test(self.data, self.config.protocol).start)

    @property
    def unavailable(self) -> str:
        return self.recommender.model.unavailable if self.config.model_class.origin else ""

    @property
    def imported(self) -> dict[str, Any]:
        """For imported lists: their `as_of`, the `columns` read, and `counts` of what was missing."""
        model = self.config.model_class
        return {key: model.origin[key] for key in ("as_of", "columns", "counts") if model.is_lists}

    @property
    def warnings(self) -> list[str]:
        """Reasons not to trust this run, in sentences. It usually has none."""
        model_class = self.config.purchase_model
        found = list(self.recommender.model.limits) if model_class.reads_tables else []
        if model_class.has_clauses and not self.trained:
            found.append(
                f"{model_class.label} learned no rule from this data, so every item scores 0. "
                "A longer window may give it more to learn from."
            )
        if not self.manifest.cases:
            found.append("No returning customer bought in the test window, so the run has no scores.")
        if self.trained and not self.config.edits:
            found += validation.behind(model_class.label, self.manifest.validation)
        return found + validation.outgrown(self.manifest.validation)

    @property
    def twin(self) -> "PurchaseRun":
        """The run whose test figures this one has: itself, or a final run's held-out twin."""
        if not self.manifest.twin:
            return self
        if not (path := self.path.with_name(self.manifest.twin)).exists():
            raise StoreError("This run's held-out twin has been deleted. Train it again, without 'final'.")
        return PurchaseRun(path, manifest_in(path))

    @cached_property
    def overview(self) -> Overview:
        """The Tsetlin paper's tables about a whole model."""
        self._check_held_out()
        return Overview(self.recommender.model, self.cases)

    def _check_held_out(self) -> None:
        if self.config.is_final:
            raise SettingError(
                "A final run has learned from the test window, so nothing is left to check its rules on. "
                "Use its held-out twin: the same model without 'final'."
            )

    @public
    def evidence(self, item: Id) -> Evidence:
        """See how each of an item's clauses fared in the test window, which the model never saw.

        Parameters
        ----------
        item : str
            An item in `catalogue`.

        Returns
        -------
        Evidence
            Its `table` has each clause's coverage, buying rate and lift.
        """
        self._check_held_out()
        return self.recommender.evidence(item)

    @public
    def preview(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> "PurchaseRun":
        """Try some clause edits, in memory only.

        Parameters
        ----------
        edits : ClauseEdit or list of ClauseEdit
            They are made in order.

        Returns
        -------
        PurchaseRun
            The edited run, with its own metrics. `whyrec.edit_clauses` stores one, under the same id.
        """
        return _Preview(self, as_list("edits", edits, CheckedClauseEdit))

    @public
    def effect(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> dict[str, float]:
        """Measure what some clause edits do to everyone, in the validation window.

        The final model also learned from that window, so this leans in favour of no edit.

        Parameters
        ----------
        edits : ClauseEdit or list of ClauseEdit

        Returns
        -------
        dict
            MAP@12 "before" and "after", the number of "customers", and how many of their lists "changed".
        """
        edited = self.preview(edits).recommender.model
        after = metrics.evaluate_window(edited, self.recommender.validation_window)
        return clause_edits.effect(self.recommender.validation_cases, after)

    @public
    def affected(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> pd.DataFrame:
        """List what some clause edits put into and take out of each top 12, in the validation window.

        Parameters
        ----------
        edits : ClauseEdit or list of ClauseEdit

        Returns
        -------
        DataFrame
            [customer, item, change], where `change` is 1 for an item that enters and -1 for one that leaves.
        """
        after = metrics.evaluate_window(
            self.preview(edits).recommender.model, self.recommender.validation_window
        )
        table = clause_edits.affected(self.recommender.validation_cases, after)
        customers, items = self.data.customers.index[table["customer"]], self.catalogue[table["place"]]
        return pd.DataFrame({"customer": customers, "item": items, "change": table["change"]})

    @public
    def evaluate(self) -> pd.DataFrame:
        """Give the test metrics with 95% intervals, from resampling the customers.

        Returns
        -------
        DataFrame
            [value, low, high, cases], with a row for each metric that is a mean.
        """
        return metrics.report(self.cases)

    @public
    def audit(self, attribute: Name = "buyers") -> pd.DataFrame:
        """Give the test quality for each group of customers. A final run gives its twin's.

        Parameters
        ----------
        attribute : str
            An attribute of the customers, or "buyers" for new, light and heavy ones.

        Returns
        -------
        DataFrame
            [group, customers, map@12, low, high, coverage, best_sellers, small]. `coverage` is the share of
            the catalogue in the group's lists, and `best_sellers` the share of their lists that its top tenth
            takes. A group of under 30 is `small`.
        """
        task = PredictionTask.test(self.data, self.config.protocol)
        size = len(self.catalogue if self.config.user_edits and not self.config.is_final else task.catalogue)
        return group_audit.audit(self.data, self.cases, size, task.start, attribute)

    @public
    def calibration(self) -> pd.DataFrame:
        """Check the chances of `prospects` against the test window. A final run gives its twin's.

        Returns
        -------
        DataFrame
            [tenth, pairs, predicted, observed, low, high], for each tenth of the pairs of a customer and an
            item, least likely first. The 95% interval is for `observed`.
        """
        recommender = self.twin.recommender
        return recommender.chances.calibration(recommender.model.task)


class _Preview(PurchaseRun):
    """An edited run that is not stored. It has its original's cost and history, and is tested when asked."""

    def __init__(self, original: PurchaseRun, edits: list[ClauseEdit]) -> None:
        recommender = original.recommender
        model = clause_edits.apply(recommender.model.clause_model, edits, recommender.place)
        super().__init__(original.path, original.manifest)
        self.config = original.config.after(*((REWEIGHT, *clause_edits.as_stored(edit)) for edit in edits))
        self.id = f"{self.config.key}-{self.device}"
        self.data, self.recommender = original.data, Recommender(model, self.seed)
        if self.config.is_final:
            self.cases = original.cases

    @cached_property
    def cases(self) -> pd.DataFrame:
        return metrics.evaluate_test(self.recommender.model)

    @property
    def metrics(self) -> dict[str, float]:
        if self.config.is_final:
            return self.manifest.metrics
        return metrics.summarise(self.cases, len(self.catalogue))
