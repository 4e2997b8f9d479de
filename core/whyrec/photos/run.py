"""`PhotoRun`, the public face of a trained photo model, addressed by the dataset's own ids."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from whyrec.arguments import Count, Expected, Id, Number, Text, as_list, public
from whyrec.data.photo_data import PhotoData
from whyrec.photos import metrics
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.explain.audience import Audience, describe_group
from whyrec.photos.explain.locating import locate_reasons
from whyrec.photos.explain.reasons import Reason, concepts_table, describe_user, explain_photo, reasons_table
from whyrec.photos.explain.regions import CellEmbeddings, region_scores
from whyrec.photos.explain.score_details import ScoreDetails, score_details
from whyrec.photos.explain.similar_photos import (
    influence_of_own_photos,
    most_typical_photo,
    rank_own_photos_by_similarity,
)
from whyrec.photos.models.explainer import PhotoExplainer
from whyrec.photos.ranker import Ranker
from whyrec.photos.split import TEST, Fold
from whyrec.photos.target_user import TargetUser, embed_photo
from whyrec.photos.words.wishes import Wish, read_wish
from whyrec.runs.run import Run
from whyrec.store.datasets import open_photos

User = str | int | Iterable[Any] | Mapping[str, Any]
_Cells = Annotated[CellEmbeddings, Expected("the encoder's output for the photo", tuple)]
_Meaning = Annotated[np.ndarray, Expected("the text encoder's output", np.ndarray)]


class PhotoRun(Run):
    """A model trained on photos, as `whyrec.train` gives it.

    A user is an id, or a newcomer as a list of photos. Each photo is one of the dataset's, a path, a PIL
    image or, where the dataset came with embeddings, an embedding. `data.users` and `data.items` list the
    ids.

    On a dataset with words, a user may also be a wish: a dict of "likes" and "dislikes", alone or with a
    "user" or some "photos". Each is a text, a list of texts, or a dict of each text's weight. At weight 1,
    one deviation in a photo's likeness to the words moves it by one deviation of the user's scores. Alone, a
    wish ranks by that likeness, whatever the model. A text that is not in the vocabulary needs the dataset's
    text encoder. What follows "no", "not" or "without" in a text is a dislike.
    """

    @cached_property
    def data(self) -> PhotoData:
        """The dataset that the model was trained on. Its `users`, `items` and `photos` list the ids."""
        return open_photos(self.config.dataset)

    @cached_property
    def ranker(self) -> Ranker:
        """The fitted model with its training fold, which works by row. It is not part of the API."""
        model = self.config.model_class(self.config.settings, self._arrays("model"))
        return Ranker(model, Fold.from_split(self.data, self._arrays("context")["split"], TEST))

    @property
    def explainer(self) -> PhotoExplainer:
        """The model's explainer, which knows what can be said about its scores."""
        return self.ranker.model.explainer

    @cached_property
    def _audience(self) -> Callable[[int], Audience]:
        return lru_cache(8)(partial(Audience, self.ranker))

    @cached_property
    def _known_target(self) -> Callable[[str], TargetUser]:
        return lru_cache(4)(partial(TargetUser.parse, self.ranker))

    @public
    def rank(self, user: User, item: Id) -> pd.DataFrame:
        """Rank every photo of an item for a user.

        Args:
            user: An id, a newcomer's photos, or a wish.
            item: An item's id.

        Returns:
            A table of [photo, score, own], best first. `own` marks the user's own photos.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> ranking = run.rank("Diner 24", "Corner Stove")
            >>> ranking = run.rank({"likes": "noodles", "dislikes": "meat dishes"}, "Corner Stove")
        """
        target = self._target(user)
        ranking = self.ranker.rank_item_photos(target.scores, self.data.item(item))
        rows = ranking["row"].to_numpy()
        own = np.isin(rows, target.own_rows)
        return pd.DataFrame({"photo": self.data.photos[rows], "score": ranking["score"], "own": own})

    @public
    def feed(self, user: User) -> pd.DataFrame:
        """Give each item with its best photo by someone else.

        Args:
            user: An id, a newcomer's photos, or a wish.

        Returns:
            A table of [item, photo, score], best match first.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> feed = run.feed("Diner 24")
        """
        target = self._target(user)
        best = self.ranker.best_photo_of_each_item(target.scores, target.own_rows)
        return self._with_ids(best["row"], best[["score"]])

    @public
    def describe(self, user: User) -> pd.DataFrame:
        """Say what sets a user's photos apart.

        It gives up to five phrases that their photos show more often than random photos would, at a 5% chance
        for each phrase. It needs three photos, and a dataset with words.

        Args:
            user: An id, or a newcomer's photos.

        Returns:
            A table of [phrase, strength, photos], which is empty if nothing stands out. `photos` are theirs
            that show the phrase, and `strength` is their share, less the share among everyone's.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> phrases = run.describe("Diner 07")
        """
        return describe_user(self._target(user))

    @public
    def describe_group(self, users: Iterable[Id]) -> list[str]:
        """Say what sets the photos of a group of users apart.

        Args:
            users: The users' ids.

        Returns:
            Up to three phrases, the surest first. A dataset without words has none.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> phrases = run.describe_group(["Diner 07", "Diner 24"])
        """
        positions = [self.data.user(user) for user in as_list("users", users, Id)]
        return describe_group(self.ranker, np.array(positions, int))

    @public
    def captions(self, photos: Iterable[Any], top: Count = 3) -> list[list[str]]:
        """List the phrases that each photo shows most clearly.

        Args:
            photos: Files, PIL images, or photos of the dataset.
            top: The most phrases to give for one photo.

        Returns:
            A list of phrases for each photo. A dataset without words has none.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> (phrases,) = run.captions(["photos/001.webp"])
        """
        embedded = [embed_photo(self.data, photo) for photo in as_list("photos", photos)]
        return self.ranker.captions(embedded, top)

    @public
    def read_wish(self, text: Text) -> dict[str, list[str]]:
        """Show how a text is read as a wish. What follows "no", "not" or "without" is a dislike.

        Args:
            text: A wish in the user's own words.

        Returns:
            Its "likes" and its "dislikes".

        Examples:
            >>> whyrec.train("restaurants", "taste").read_wish("noodles without meat")
            {'likes': ['noodles'], 'dislikes': ['meat']}
        """
        parts = read_wish(text, self.data.vocabulary)
        return {
            "likes": [one for one, liked in parts if liked],
            "dislikes": [one for one, liked in parts if not liked],
        }

    @public
    def wish(self, text: Text, weight: Number = 1, meaning: _Meaning | None = None) -> Wish | None:
        """Make a wish that can be ranked by without loading the text encoder.

        Args:
            text: What is wished for.
            weight: How strongly.
            meaning: The text encoder's output for a text that is not in the vocabulary.

        Returns:
            An entry for a list of "likes" or "dislikes", or None if the text needs a `meaning`.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> feed = run.feed({"likes": [run.wish("soups", 2)]})
        """
        meaning = self.ranker.tagger.phrase_meaning(text) if meaning is None else meaning
        return None if meaning is None else Wish(text, weight, meaning)

    @public
    def new_photo(
        self, cells: _Cells, meaning: _Meaning | None = None, texture: _Meaning | None = None
    ) -> PhotoEmbeddings:
        """Make a photo from what the encoders gave for it elsewhere, so that neither is loaded here.

        Args:
            cells: The image encoder's subject and style embeddings for each cell of the photo.
            meaning: The text encoder's output for the photo. A dataset with words needs it.
            texture: The text encoder's second output. Without it, the photo's texture counts as average.

        Returns:
            A photo for `try_photo`, `captions` or a newcomer's list.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> cells = run.data.subject[:49], run.data.style[:49]
            >>> feed = run.feed([run.new_photo(cells, run.data.meaning[0])])
        """
        return PhotoEmbeddings.from_cells(self.data, cells, meaning, texture)

    @public
    def reasons(self, user: User, photo: Id) -> pd.DataFrame:
        """Split a photo's lead over its item's average photo into a few reasons and a remainder.

        Args:
            user: An id, a newcomer's photos, or a wish.
            photo: A photo of the dataset.

        Returns:
            A table of [reason, contribution, kind, photos]. The contributions add up to the lead. `kind` is
            "reason" for a phrase, "measure", "concept", "likeness", "wish" or "remainder". `photos` are the
            user's own that show the reason too. `elvis` and `centroid` have a "description" in place of each
            reason, with no contribution, and `random` has neither.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> reasons = run.reasons("Diner 24", run.feed("Diner 24")["photo"][0])
        """
        return reasons_table(explain_photo(self._target(user), self.data.photo(photo)))

    @public
    def explain(self, user: User, photo: Id, cells: _Cells | None = None) -> list[Reason]:
        """Give the rows of `reasons`, each with what can be shown of it.

        Args:
            user: An id, a newcomer's photos, or a wish.
            photo: A photo of the dataset.
            cells: The image encoder's output for this photo. Without it, only a measure has a `where`, unless
                the dataset is built in.

        Returns:
            Each reason's `text`, `contribution`, `kind` and `photos`. `where` is a grid that is high where
            the reason lies in the photo. A colour has a `swatch`, another measure has its `level` among the
            dataset's photos, and a concept has its `typical` photos.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> first, *others = run.explain("Diner 24", run.feed("Diner 24")["photo"][0])
        """
        target, row = self._target(user), self.data.photo(photo)
        return locate_reasons(target, row, explain_photo(target, row), cells[0] if cells else None)

    @public
    def influence(self, user: User, photo: Id, top: Count | None = None) -> pd.DataFrame:
        """See which of a user's own photos led the model to a photo, by refitting the user without each.

        Args:
            user: An id, a newcomer's photos, or a wish.
            photo: A photo of the dataset.
            top: If given, try only this many of their photos: those most like it.

        Returns:
            A table of [photo, place, place_without, change], with the photo that matters most first. A place
            is among other people's photos of the item. `change` is that in the lead over the average photo.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> own = run.influence("Diner 24", run.feed("Diner 24")["photo"][0])
        """
        return influence_of_own_photos(self._target(user), self.data.photo(photo), top)

    @public
    def concepts(self) -> pd.DataFrame:
        """List the looks that recur among the dataset's photos, which are found without any vocabulary.

        Returns:
            A table of [phrase, share, photos], the commonest first. `phrase` names the concept, or is empty
            if none fits. `share` of the photos show it, and `photos` are the most typical.

        Examples:
            >>> concepts = whyrec.train("restaurants", "taste").concepts()
        """
        return concepts_table(self.ranker)

    @public
    def audience(self, item: Id) -> pd.DataFrame:
        """See which of an item's photos win which users, among a sample of up to 300.

        Args:
            item: An item's id.

        Returns:
            A table of [photo, share, users, shows, they_like] for each photo that the model ranks first for
            someone. The last two are lists of phrases: for the photo, and for those users' own photos.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> winners = run.audience("Corner Stove")
        """
        return self._audience(self.data.item(item)).winners.copy()

    @public
    def shortlist(self, item: Id) -> pd.DataFrame:
        """Find the few photos of an item that serve nine users in ten, by the model's own scores.

        A photo serves a user if it is in the top fifth of their ranking.

        Args:
            item: An item's id.

        Returns:
            A table of [photo, served, position], for up to eight photos. The first is the one best photo.
            `served` is the share of users whom the list serves so far, and `position` the mean position of
            its best photo in their rankings. A personal choice has position 1.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> keep = run.shortlist("Corner Stove")
        """
        return self._audience(self.data.item(item)).shortlist.copy()

    @public
    def try_photo(self, photo: Any, item: Id) -> pd.DataFrame:
        """See which users a photo would win, were it one of an item's.

        Args:
            photo: A file, a PIL image, or a photo of the dataset.
            item: An item's id.

        Returns:
            A table of [user, position, wins], for the users of `audience`. The photo wins those who would see
            it first.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> trial = run.try_photo("photos/001.webp", "Corner Stove")
        """
        return self._audience(self.data.item(item)).try_photo(embed_photo(self.data, photo))

    @public
    def typical(self, user: User, item: Id) -> str | None:
        """Pick a photo with no model: the one nearest the item's mean, among other people's.

        Args:
            user: An id, or a newcomer's photos.
            item: An item's id.

        Returns:
            The photo, or None if they are all the user's own.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> photo = run.typical("Diner 24", "Corner Stove")
        """
        row = most_typical_photo(self.data, self.data.item(item), self._target(user).own_rows)
        return None if row is None else self.data.photos[row]

    @public
    def closest(self, user: User, photo: Id) -> pd.DataFrame:
        """Compare a photo with each of the user's own that the model knows.

        Args:
            user: An id, or a newcomer's photos.
            photo: A photo of the dataset.

        Returns:
            A table of [photo, likeness], most alike first. Likeness is a cosine, as the model sees them.
            `random` sees none.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> own = run.closest("Diner 24", "photos/001.webp")
        """
        return rank_own_photos_by_similarity(self.ranker, self._target(user), self.data.photo(photo))

    @public
    def regions(self, user: User, photo: Id, cells: _Cells | None = None) -> np.ndarray:
        """Split a photo's score among its regions, for `brie` and `taste`.

        It needs the dataset's image encoder. For `taste`, the whole photo's lengths and weights are held
        fixed. A cell sees well beyond its own square, so the result is a rough guide.

        Args:
            user: An id, or a newcomer's photos.
            photo: A photo of the dataset.
            cells: The encoder's output for this photo, where the caller has it already.

        Returns:
            A 7 by 7 grid over the photo, whose values add up to its score.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> grid = run.regions("Diner 24", "photos/001.webp")  # doctest: +SKIP
        """
        row = self.data.photo(photo)
        return region_scores(self._target(user), row, cells)

    @public
    def score_details(self, user: User, photo: Id) -> ScoreDetails:
        """Give the numbers from which the model reaches a photo's score.

        Args:
            user: An id, or a newcomer's photos.
            photo: A photo of the dataset.

        Returns:
            The model's `summary`, the photo's `embedding`, each view's `shares` of the score, and the two
            `factors` of a score that is a dot product.

        Examples:
            >>> run = whyrec.train("restaurants", "taste")
            >>> list(run.score_details("Diner 24", "photos/001.webp").shares)
            ['subject', 'style', 'meaning', 'texture']
        """
        return score_details(self._target(user), self.data.photo(photo))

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

    def _target(self, user: Any) -> TargetUser:
        return self._known_target(user) if isinstance(user, str) else TargetUser.parse(self.ranker, user)

    def _with_ids(self, rows: pd.Series, figures: pd.DataFrame) -> pd.DataFrame:
        """Put each row's item and photo ids before its figures."""
        names = self.data.table[["item", "photo"]].iloc[rows].reset_index(drop=True)
        return names.join(figures.reset_index(drop=True))
