"""The methods of `PhotoRun` that rank photos for a user, a newcomer or a wish."""

from typing import Annotated

import numpy as np
import pandas as pd

from whyrec.arguments import Expected, Id, Number, Text, public
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.explain.similar_photos import (
    most_typical_photo,
)
from whyrec.photos.run.base import Cells, PhotoRunBase, User
from whyrec.photos.words.wishes import Wish, read_wish

_Meaning = Annotated[np.ndarray, Expected("the text encoder's output", np.ndarray)]


class RankingMethods(PhotoRunBase):
    """Rankings, and the wishes and new photos that they take."""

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
        self, cells: Cells, meaning: _Meaning | None = None, texture: _Meaning | None = None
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
