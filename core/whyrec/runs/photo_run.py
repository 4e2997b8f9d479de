"""A trained photo model, addressed by the dataset's own ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from PIL import Image

from whyrec.arguments import check_count
from whyrec.data.library import open_dataset
from whyrec.data.photo_data import PhotoData
from whyrec.data.reading.images import open_photo
from whyrec.errors import DataError, SettingError
from whyrec.photos import metrics
from whyrec.photos.encoder import load_encoder
from whyrec.photos.models.base import Photos
from whyrec.photos.ranker import Ranker, most_typical
from whyrec.photos.split import TEST, Fold
from whyrec.runs.run import Run

# An id, or a newcomer's photos: each one a photo of the dataset, a file, an image, or an embedding.
User = str | int | Sequence[Any]


@dataclass(frozen=True)
class _Viewer:
    """`own` are the rows never to pick. `known` names the photos behind the profile and its `vectors`."""

    profile: np.ndarray
    own: np.ndarray
    known: list[str]
    vectors: np.ndarray


class PhotoRun(Run):
    @cached_property
    def data(self) -> PhotoData:
        return cast(PhotoData, open_dataset(self.recipe.dataset))

    @cached_property
    def ranker(self) -> Ranker:
        model = self.recipe.model_class(self.recipe.settings, self._arrays("model"))
        return Ranker(model, Fold.of(self.data, self._arrays("context")["split"], TEST))

    def rank(self, user: User, item: str) -> pd.DataFrame:
        """[photo, score, own] for every photo of the item, best first. `own` marks the user's own."""
        viewer, number = self._viewer(user), self.data.item(item)
        rows = self.data.item_rows(number)
        scores = self.ranker.model.score(viewer.profile, self.ranker.item_vectors(number)).astype(float)
        table = pd.DataFrame(
            {"photo": self.data.photos[rows], "score": scores, "own": np.isin(rows, viewer.own)}
        )
        return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def feed(self, user: User) -> pd.DataFrame:
        """[item, photo, score]: each item with its best photo by someone else, best match first."""
        viewer = self._viewer(user)
        best = self.ranker.best_of_each_item(viewer.profile, viewer.own)
        table = self.data.table[["item", "photo"]].iloc[best["row"]]
        return table.assign(score=best["score"].to_numpy()).reset_index(drop=True)

    def typical(self, user: User, item: str) -> str | None:
        """The pick of no model: the photo nearest the item's mean, among other people's."""
        row = most_typical(self.data, self.data.item(item), self._viewer(user).own)
        return None if row is None else self.data.photos[row]

    def closest(self, user: User, photo: str) -> pd.DataFrame:
        """[photo, likeness] for each photo that the model knows the user by, most like `photo` first."""
        viewer = self._viewer(user)
        table = pd.DataFrame(
            {"photo": viewer.known, "likeness": self.ranker.likeness(self.data.photo(photo), viewer.vectors)}
        )
        return table.sort_values("likeness", ascending=False, kind="stable", ignore_index=True)

    def regions(
        self, user: User, photo: str, cells: tuple[np.ndarray, np.ndarray] | None = None
    ) -> np.ndarray:
        """A 7 by 7 grid over the photo whose values add up to its score. It needs the dataset's encoder.

        `cells` is the encoder's output for this photo, where the caller has it already.
        """
        row = self.data.photo(photo)
        if not self.ranker.model.explains_regions:
            raise SettingError(f"{self.model!r} cannot split a score into regions. Use 'brie' or 'taste'.")
        if cells is None:
            if (file := self.data.file(row)) is None:
                raise DataError(f"Photo {photo!r} has no pixels. Import the dataset with its images.")
            subject, style = load_encoder(self._encoder()).regions([open_photo(file)])
            cells = subject[0], style[0]
        return self.ranker.regions(self._viewer(user).profile, row, *cells)

    def held_out(self, user: str) -> pd.DataFrame:
        """[item, photo, position, out_of, auc] for the user's test photos. 1 is best; ties count half."""
        cases = self.cases[self.cases["user"] == self.data.user(user)]
        return (
            self.data.table[["item", "photo"]]
            .iloc[cases["row"]]
            .reset_index(drop=True)
            .assign(
                position=(1 + cases["above"] + cases["level"] / 2).to_numpy(),
                out_of=cases["rivals"].to_numpy() + 1,
                auc=metrics.auc(cases).to_numpy(),
            )
        )

    def evaluate(self, k: int = 10, history: int | None = None) -> pd.DataFrame:
        """[value, low, high, cases] for MAUC, Recall@k and NDCG@k, with 95% intervals over users.

        With `history`, every user is served as a newcomer who brings that many of their photos.
        """
        if history is None:
            return metrics.report(self.cases, check_count("k", k))
        return metrics.report(
            metrics.judge(self.ranker, check_count("history", history), self.seed), check_count("k", k)
        )

    def by_activity(self) -> pd.DataFrame:
        """[minimum, median_percentile, cases], among users with at least `minimum` training photos."""
        return metrics.by_activity(self.cases)

    def _encoder(self) -> str:
        if self.data.info.encoder is None:
            raise DataError(
                f"{self.dataset!r} came with ready embeddings, so it has no encoder to read pixels with."
            )
        return self.data.info.encoder

    def _viewer(self, user: User) -> _Viewer:
        data, ranker = self.data, self.ranker
        if not pd.api.types.is_list_like(user):
            number = data.user(user)
            known = ranker.fold.history(number)
            own = np.flatnonzero(data.user_of == number)
            return _Viewer(ranker.profile(number), own, data.photos[known].tolist(), ranker.vectors(known))
        photos = list(cast(Sequence[Any], user))
        if not photos:
            raise SettingError("A newcomer needs at least one photo.")
        vectors = np.vstack([ranker.model.encode(self._embedded(photo)) for photo in photos])
        names = [
            str(photo) if isinstance(photo, str | Path) else f"new photo {n}"
            for n, photo in enumerate(photos, 1)
        ]
        own = np.array([data.photo(name) for name in names if name in data.photos], int)
        return _Viewer(ranker.profile_from(vectors), own, names, vectors)

    def _embedded(self, photo: Any) -> Photos:
        data, outside = self.data, np.array([-1])
        if isinstance(photo, Photos):
            return photo
        if isinstance(photo, np.ndarray):
            if data.style is not None or photo.shape != data.subject.shape[1:]:
                raise DataError(
                    f"An embedding must have the shape of those imported with {self.dataset!r}. Pass images "
                    "otherwise."
                )
            return Photos(photo[None].astype(np.float32), None, outside)
        if isinstance(photo, Image.Image | Path) or (
            str(photo) not in data.photos and Path(str(photo)).is_file()
        ):
            image = open_photo(photo)
            subject, style = load_encoder(self._encoder()).embed([image])
            return Photos(subject.astype(np.float32), style.astype(np.float32), outside)
        return Photos.of(data, np.array([data.photo(photo)]))
