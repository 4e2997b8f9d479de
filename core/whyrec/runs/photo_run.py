"""A trained photo model, addressed by the dataset's own ids."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from whyrec.arguments import ANYTHING, ID, instance_of, public
from whyrec.data.library import open_photos
from whyrec.data.photo_data import PhotoData
from whyrec.photos import metrics
from whyrec.photos.explain import likeness
from whyrec.photos.explain.regions import Cells, region_scores
from whyrec.photos.ranker import Ranker
from whyrec.photos.split import TEST, Fold
from whyrec.photos.viewer import Viewer
from whyrec.runs.run import Run

User = str | int | Iterable[Any]


class PhotoRun(Run):
    """A model trained on photos, as `whyrec.train` gives it.

    A user is an id, or a newcomer as a list of photos. Each photo is one of the dataset's, a path, a PIL
    image or, where the dataset came with embeddings, an embedding. `data.users` and `data.items` list the
    ids.

    Its methods are public. `ranker` is not: it is for whyrec's own pages and commands.
    """

    @cached_property
    def data(self) -> PhotoData:
        return open_photos(self.recipe.dataset)

    @cached_property
    def ranker(self) -> Ranker:
        model = self.recipe.photo_model(self.recipe.settings, self._arrays("model"))
        return Ranker(model, Fold.of(self.data, self._arrays("context")["split"], TEST))

    @public(user=ANYTHING)
    def rank(self, user: User, item: str) -> pd.DataFrame:
        """Rank every photo of an item for a user.

        Parameters
        ----------
        user : str or list
            An id, or a newcomer's photos.
        item : str
            An item's id.

        Returns
        -------
        DataFrame
            [photo, score, own], best first. `own` marks the user's own photos.

        Examples
        --------
        >>> whyrec.train("restaurants", "taste").rank("Diner 24", "Corner Stove")
        """
        viewer = self._viewer(user)
        ranking = self.ranker.ranking(viewer.profile, self.data.item(item))
        rows = ranking["row"].to_numpy()
        return pd.DataFrame(
            {"photo": self.data.photos[rows], "score": ranking["score"], "own": np.isin(rows, viewer.own)}
        )

    @public(user=ANYTHING)
    def feed(self, user: User) -> pd.DataFrame:
        """Give each item with its best photo by someone else.

        Parameters
        ----------
        user : str or list
            An id, or a newcomer's photos.

        Returns
        -------
        DataFrame
            [item, photo, score], best match first.
        """
        viewer = self._viewer(user)
        best = self.ranker.best_of_each_item(viewer.profile, viewer.own)
        return self._named(best["row"], best[["score"]])

    @public(user=ANYTHING)
    def typical(self, user: User, item: str) -> str | None:
        """Pick with no model: the photo nearest the item's mean, among other people's.

        Parameters
        ----------
        user : str or list
            An id, or a newcomer's photos.
        item : str
            An item's id.

        Returns
        -------
        str or None
            The photo, or None if they are all the user's own.
        """
        row = likeness.most_typical(self.data, self.data.item(item), self._viewer(user).own)
        return None if row is None else self.data.photos[row]

    @public(user=ANYTHING)
    def closest(self, user: User, photo: str) -> pd.DataFrame:
        """Compare a photo with each of those that the model knows the user by.

        Parameters
        ----------
        user : str or list
            An id, or a newcomer's photos.
        photo : str
            A photo of the dataset.

        Returns
        -------
        DataFrame
            [photo, likeness], most alike first. Likeness is a cosine, as the model sees them.
        """
        return likeness.closest(self.ranker, self._viewer(user), self.data.photo(photo))

    @public(user=ANYTHING, cells=instance_of(tuple, "the encoder's output for the photo"))
    def regions(self, user: User, photo: str, cells: Cells | None = None) -> np.ndarray:
        """Split a photo's score among its regions. It needs the dataset's encoder.

        Parameters
        ----------
        user : str or list
            An id, or a newcomer's photos.
        photo : str
            A photo of the dataset.
        cells : tuple, optional
            The encoder's output for this photo, where the caller has it already.

        Returns
        -------
        ndarray
            A 7 by 7 grid over the photo, whose values add up to its score.
        """
        row = self.data.photo(photo)
        return region_scores(self.ranker, self._viewer(user).profile, row, cells)

    @public(user=ID)
    def held_out(self, user: str) -> pd.DataFrame:
        """See where a user's test photos landed among other people's.

        Parameters
        ----------
        user : str
            An id.

        Returns
        -------
        DataFrame
            [item, photo, position, out_of, auc]. Position 1 is the best, and a tie counts half.
        """
        cases = self.cases[self.cases["user"] == self.data.user(user)]
        return self._named(cases["row"], metrics.positions(cases))

    @public()
    def evaluate(self, k: int = 10, history: int | None = None) -> pd.DataFrame:
        """Give the test metrics with 95% intervals, from resampling the users.

        Parameters
        ----------
        k : int
            The cut-off for recall and NDCG.
        history : int, optional
            Serve every user as a newcomer who brings this many of their photos.

        Returns
        -------
        DataFrame
            [value, low, high, cases] for MAUC, Recall@k and NDCG@k.
        """
        cases = self.cases if history is None else metrics.judge(self.ranker, history, self.seed)
        return metrics.report(cases, k)

    @public()
    def by_activity(self) -> pd.DataFrame:
        """See whether knowing more of a user's photos helps, as in the BRIE paper's Figure 4.

        Returns
        -------
        DataFrame
            [minimum, median_percentile, cases], among users with at least `minimum` training photos.
        """
        return metrics.by_activity(self.cases)

    def _viewer(self, user: Any) -> Viewer:
        if is_list_like(user):
            return Viewer.of_photos(self.ranker, list(user))
        return Viewer.of_user(self.ranker, self.data.user(user))

    def _named(self, rows: pd.Series, figures: pd.DataFrame) -> pd.DataFrame:
        """Each row's item and photo, then its figures."""
        names = self.data.table[["item", "photo"]].iloc[rows].reset_index(drop=True)
        return names.join(figures.reset_index(drop=True))
