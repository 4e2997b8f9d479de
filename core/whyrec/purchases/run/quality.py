"""The methods of `PurchaseRun` that say how well it did in the test window."""

import pandas as pd

from whyrec.arguments import (
    Name,
    public,
)
from whyrec.data.time_windows import PredictionTask
from whyrec.purchases.evaluation import group_audit, metrics
from whyrec.purchases.evaluation.ablation import ablation
from whyrec.purchases.run.base import PurchaseRunBase


class QualityMethods(PurchaseRunBase):
    """Metrics, the audit by group, and the ablation."""

    @property
    def metrics(self) -> dict[str, float]:
        """Each metric's value in the test window."""
        if self._tests_itself:
            return metrics.summarise(self.cases, len(self.catalogue))
        return self.manifest.metrics

    @property
    def validation_scores(self) -> dict[str, float]:
        """The "map@12" of this run, and that of "buy-again", in the validation window, if it had one."""
        return self.manifest.validation

    @public
    def evaluate(self) -> pd.DataFrame:
        """Return the test metrics with 95% intervals, from resampling the customers.

        Returns:
            `[value, low, high, cases]`, with a row for each metric that is a mean.
        """
        return metrics.report(self.cases)

    @public
    def audit(self, attribute: Name = "buyers") -> pd.DataFrame:
        """Return the test quality for each group of customers. A final run gives its twin's.

        Args:
            attribute: An attribute of the customers, whose numbers are cut into about four bands. Or
                "buyers": a new one had made one visit, and a light one up to the median of the others. Or
                "taste", for those who have each of a `tsetlin` run's 30 largest tastes. These groups overlap.

        Returns:
            `[group, customers, map@12, low, high, coverage, best_sellers, small]`. `coverage` is the share
            of the catalogue in the group's lists, and `best_sellers` the share of their lists that its top
            tenth takes. A group of under 30 is `small`, and one of under 5 gets the interval 0 to 1.
        """
        task = PredictionTask.test(self.data, self.config.protocol)
        size = len(self.catalogue if self.config.user_edits and not self.config.is_final else task.catalogue)
        if attribute == group_audit.TASTE and attribute not in self.data.customers and self.has_tastes:
            features = self.twin.recommender.features
            return group_audit.audit(group_audit.by_taste(features, self.cases, task.start), size)
        return group_audit.audit(group_audit.by_attribute(self.data, self.cases, task.start, attribute), size)

    @public
    def ablation(self) -> pd.DataFrame:
        """Test a `tsetlin` or `card` run without each of its parts. A final run gives its twin's figures.

        A part's rules are muted, and the others keep their points.

        Returns:
            `[part, map@12, first_time_map@12]`. The first `part` is "nothing", for the whole model. The
            others are "tastes" or "product rules", "habits", "sales" and "categories", if the run has any.
            Each metric also has columns that end in `_low` and `_high` for its 95% interval, `_customers`,
            and `_gain` for what the part adds, with `_gain_low` and `_gain_high` from paired resamples.

        Examples:
            >>> parts = whyrec.train("shop", "tsetlin").ablation()
        """
        return ablation(self.twin.recommender.model, self.twin.cases)
