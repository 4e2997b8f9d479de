"""The methods of `PhotoRun` that explain a photo's score, and describe photos and users in words."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import Count, Id, as_list, public
from whyrec.photos.explain.audience import describe_group
from whyrec.photos.explain.locating import locate_reasons
from whyrec.photos.explain.reasons import Reason, concepts_table, describe_user, explain_photo, reasons_table
from whyrec.photos.explain.regions import region_scores
from whyrec.photos.explain.score_details import ScoreDetails, score_details
from whyrec.photos.explain.similar_photos import (
    influence_of_own_photos,
    rank_own_photos_by_similarity,
)
from whyrec.photos.run.base import Cells, PhotoRunBase, User
from whyrec.photos.target_user import embed_photo


class ExplanationMethods(PhotoRunBase):
    """Reasons, influences, regions and phrases."""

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
    def explain(self, user: User, photo: Id, cells: Cells | None = None) -> list[Reason]:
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

        The user is refitted as a newcomer is, and the difference that this makes is added to their real
        scores.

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
    def regions(self, user: User, photo: Id, cells: Cells | None = None) -> np.ndarray:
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
    def concepts(self) -> pd.DataFrame:
        """List the looks that recur among the dataset's photos, which are found without any vocabulary.

        Returns:
            A table of [phrase, share, photos], the commonest first. `phrase` names the concept, or is empty
            if none fits. `share` of the photos show it, and `photos` are the most typical.

        Examples:
            >>> concepts = whyrec.train("restaurants", "taste").concepts()
        """
        return concepts_table(self.ranker)
