"""What every method of `PhotoRun` starts from: its data, its model, and the user who is asked about."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Annotated, Any

import pandas as pd

from whyrec.arguments import Expected
from whyrec.data.photo_data import PhotoData
from whyrec.photos.explain.regions import CellEmbeddings
from whyrec.photos.models.explainer import PhotoExplainer
from whyrec.photos.ranker import Ranker
from whyrec.photos.split import TEST, Fold
from whyrec.photos.target_user import TargetUser
from whyrec.runs.run import Run
from whyrec.store.datasets import open_photos

User = str | int | Iterable[Any] | Mapping[str, Any]
Cells = Annotated[CellEmbeddings, Expected("the encoder's output for the photo", tuple)]


class PhotoRunBase(Run):
    """A stored photo run, with its model."""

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
    def _known_target(self) -> Callable[[str], TargetUser]:
        return lru_cache(4)(partial(TargetUser.parse, self.ranker))

    def _target(self, user: Any) -> TargetUser:
        return self._known_target(user) if isinstance(user, str) else TargetUser.parse(self.ranker, user)

    def _with_ids(self, rows: pd.Series, figures: pd.DataFrame) -> pd.DataFrame:
        """Put each row's item and photo ids before its figures."""
        names = self.data.table[["item", "photo"]].iloc[rows].reset_index(drop=True)
        return names.join(figures.reset_index(drop=True))
