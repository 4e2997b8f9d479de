"""The methods of `PhotoRun` that say how well it did on the test photos."""

import pandas as pd

from whyrec.arguments import Count, Id, public
from whyrec.photos import metrics
from whyrec.photos.run.base import PhotoRunBase


class QualityMethods(PhotoRunBase):
    """Metrics, overall and for one user."""

    @public
    def held_out(self, user: Id) -> pd.DataFrame:
        """See where a user's test photos ranked among other people's.

        Args:
            user: An id.

        Returns:
            A table of [item, photo, position, out_of, auc]. Position 1 is the best, and a tie counts half.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> positions = run.held_out("Diner 24")
        """
        cases = self.cases[self.cases["user"] == self.data.user(user)]
        return self._with_ids(cases["row"], metrics.positions(cases))

    @public
    def evaluate(self, k: Count = 10, history: Count | None = None) -> pd.DataFrame:
        """Give the test metrics with 95% intervals, from resampling the users.

        Args:
            k: The cut-off for recall and NDCG.
            history: If given, serve every user as a newcomer who brings this many of their photos.

        Returns:
            A table of [value, low, high, cases] for MAUC, Recall@k and NDCG@k.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> list(run.evaluate(k=5).index)
            ['mauc', 'recall@5', 'ndcg@5']
        """
        cases = self.cases if history is None else metrics.evaluate_cases(self.ranker, history, self.seed)
        return metrics.metrics_with_intervals(cases, k)

    @public
    def by_activity(self) -> pd.DataFrame:
        """See whether knowing more of a user's photos helps, as in the BRIE paper's Figure 4.

        Returns:
            A table of [minimum, median_percentile, cases], among users with at least `minimum` training
            photos.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> curve = run.by_activity()
        """
        return metrics.by_activity(self.cases)
