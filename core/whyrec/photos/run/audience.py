"""The methods of `PhotoRun` that show an item's owner which photos win which users."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import Any

import pandas as pd

from whyrec.arguments import Id, public
from whyrec.photos.explain.audience import Audience
from whyrec.photos.run.base import PhotoRunBase
from whyrec.photos.target_user import embed_photo


class AudienceMethods(PhotoRunBase):
    """An item's audience, its shortlist, and the trial of a new photo."""

    @cached_property
    def _audience(self) -> Callable[[int], Audience]:
        return lru_cache(8)(partial(Audience, self.ranker))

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
