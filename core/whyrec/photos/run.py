"""A trained photo model, addressed by the dataset's own ids."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from whyrec.arguments import Count, Expected, Id, public
from whyrec.data.photo_data import PhotoData
from whyrec.photos import metrics
from whyrec.photos.explain import likeness, reasons
from whyrec.photos.explain.audience import Audience
from whyrec.photos.explain.regions import Cells, region_scores
from whyrec.photos.ranker import Ranker
from whyrec.photos.split import TEST, Fold
from whyrec.photos.viewer import Viewer, embedded
from whyrec.runs.run import Run
from whyrec.store.datasets import open_photos

User = str | int | Iterable[Any] | Mapping[str, Any]


class PhotoRun(Run):
    """A model trained on photos, as `whyrec.train` gives it.

    A user is an id, or a newcomer as a list of photos. Each photo is one of the dataset's, a path, a PIL
    image or, where the dataset came with embeddings, an embedding. `data.users` and `data.items` list the
    ids.

    On a dataset with words, a user may also be a wish: a dict of "likes" and "dislikes", alone or with a
    "user" or some "photos". Each is a text, a list of texts, or a dict of each text's weight. A text that is
    not in the vocabulary needs the dataset's text encoder.

    Its methods are public. `ranker` and `audience_of` are not: they are for whyrec's own pages and commands.
    """

    @cached_property
    def data(self) -> PhotoData:
        return open_photos(self.config.dataset)

    @cached_property
    def ranker(self) -> Ranker:
        model = self.config.photo_model(self.config.settings, self._arrays("model"))
        return Ranker(model, Fold.of(self.data, self._arrays("context")["split"], TEST))

    @cached_property
    def audience_of(self) -> Callable[[int], Audience]:
        return lru_cache(8)(partial(Audience, self.ranker))

    @public
    def rank(self, user: User, item: Id) -> pd.DataFrame:
        """Rank every photo of an item for a user.

        Parameters
        ----------
        user : str, list or dict
            An id, a newcomer's photos, or a wish.
        item : str
            An item's id.

        Returns
        -------
        DataFrame
            [photo, score, own], best first. `own` marks the user's own photos.

        Examples
        --------
        >>> whyrec.train("restaurants", "taste").rank("Diner 24", "Corner Stove")
        >>> whyrec.train("restaurants", "taste").rank({"likes": "noodles"}, "Corner Stove")
        """
        viewer = self._viewer(user)
        ranking = self.ranker.ranking(viewer.scores, self.data.item(item))
        rows = ranking["row"].to_numpy()
        return pd.DataFrame(
            {"photo": self.data.photos[rows], "score": ranking["score"], "own": np.isin(rows, viewer.own)}
        )

    @public
    def feed(self, user: User) -> pd.DataFrame:
        """Give each item with its best photo by someone else.

        Parameters
        ----------
        user : str, list or dict
            An id, a newcomer's photos, or a wish.

        Returns
        -------
        DataFrame
            [item, photo, score], best match first.
        """
        viewer = self._viewer(user)
        best = self.ranker.best_of_each_item(viewer.scores, viewer.own)
        return self._named(best["row"], best[["score"]])

    @public
    def describe(self, user: User) -> pd.DataFrame:
        """Say what sets a user's photos apart. It takes three photos, and a dataset with words.

        Parameters
        ----------
        user : str or list
            An id, or a newcomer's photos.

        Returns
        -------
        DataFrame
            [phrase, strength, photos], which is empty if nothing stands out. `photos` are theirs that show
            the phrase, and `strength` is their share, less the share among everyone's.
        """
        return reasons.describe(self._viewer(user))

    @public
    def reasons(self, user: User, photo: Id) -> pd.DataFrame:
        """Split a photo's lead over its item's average photo into a few phrases and a remainder.

        Parameters
        ----------
        user : str, list or dict
            An id, a newcomer's photos, or a wish.
        photo : str
            A photo of the dataset.

        Returns
        -------
        DataFrame
            [reason, contribution, kind, photos]. The contributions add up to the lead. `kind` is "reason",
            "wish" or "remainder". A model other than `taste` has a "description" in place of each reason,
            with no contribution. `photos` are the user's own that show the phrase too.

        Examples
        --------
        >>> run = whyrec.train("restaurants", "taste")
        >>> run.reasons("Diner 24", run.feed("Diner 24")["photo"][0])
        """
        return reasons.reasons(self._viewer(user), self.data.photo(photo))

    @public
    def audience(self, item: Id) -> pd.DataFrame:
        """See which of an item's photos win which users, among a sample of up to 300.

        Parameters
        ----------
        item : str
            An item's id.

        Returns
        -------
        DataFrame
            [photo, share, users, shows, they_like] for each photo that the model ranks first for someone.
            The last two are lists of phrases: for the photo, and for those users' own photos.
        """
        return self.audience_of(self.data.item(item)).winners.copy()

    @public
    def shortlist(self, item: Id) -> pd.DataFrame:
        """Find the few photos of an item that serve nine users in ten, by the model's own scores.

        A photo serves a user if it is in the top fifth of their ranking.

        Parameters
        ----------
        item : str
            An item's id.

        Returns
        -------
        DataFrame
            [photo, served, position], for up to eight photos. The first is the one best photo. `served` is
            the share of users whom the list serves so far, and `position` the mean place of its best photo
            in their rankings. A personal choice has position 1.
        """
        return self.audience_of(self.data.item(item)).shortlist.copy()

    @public
    def try_photo(self, photo: Any, item: Id) -> pd.DataFrame:
        """See whom a photo would win, were it one of an item's.

        Parameters
        ----------
        photo : path, image or str
            A file, a PIL image, or a photo of the dataset.
        item : str
            An item's id.

        Returns
        -------
        DataFrame
            [user, position, wins], for the users of `audience`. It wins those who would see it first.
        """
        return self.audience_of(self.data.item(item)).trial(embedded(self.data, photo))

    @public
    def typical(self, user: User, item: Id) -> str | None:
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

    @public
    def closest(self, user: User, photo: Id) -> pd.DataFrame:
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

    @public
    def regions(
        self,
        user: User,
        photo: Id,
        cells: Annotated[Cells, Expected("the encoder's output for the photo", tuple)] | None = None,
    ) -> np.ndarray:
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
        return region_scores(self._viewer(user), row, cells)

    @public
    def held_out(self, user: Id) -> pd.DataFrame:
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

    @public
    def evaluate(self, k: Count = 10, history: Count | None = None) -> pd.DataFrame:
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
        cases = self.cases if history is None else metrics.evaluate_cases(self.ranker, history, self.seed)
        return metrics.report(cases, k)

    @public
    def by_activity(self) -> pd.DataFrame:
        """See whether knowing more of a user's photos helps, as in the BRIE paper's Figure 4.

        Returns
        -------
        DataFrame
            [minimum, median_percentile, cases], among users with at least `minimum` training photos.
        """
        return metrics.by_activity(self.cases)

    def _viewer(self, user: Any) -> Viewer:
        return Viewer.of(self.ranker, user)

    def _named(self, rows: pd.Series, figures: pd.DataFrame) -> pd.DataFrame:
        """Each row's item and photo, then its figures."""
        names = self.data.table[["item", "photo"]].iloc[rows].reset_index(drop=True)
        return names.join(figures.reset_index(drop=True))
