"""A photo dataset: who photographed which item, each photo's embedding, and the phrases for them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.ids import position

SPLITS = ("train", "validation", "test")
CREDIT_COLUMNS = ("author", "licence", "source")
# Sorting makes an item's photos one slice of the embeddings, and the file's row order irrelevant.
ROW_ORDER = ["item", "user", "photo"]
COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "white", "black")
MEASURES = ("brightness", "contrast", "colourfulness", "warmth", "sharpness", *COLOURS)
MEASURE_COLUMNS = [f"measured {name}" for name in MEASURES]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The phrases that describe photos, with their embeddings.

    `table` is [phrase, group, prompt], and `vectors` [phrases, n] are the prompts' meanings.
    """

    table: pd.DataFrame
    vectors: np.ndarray


@dataclass(frozen=True, eq=False)
class PhotoData:
    """A photo dataset in memory, with a row of `table` and of each array for each photo.

    `table` is in `ROW_ORDER`, and its `file` is a path under `root`, where the photo has pixels. Such a
    photo also has the `MEASURE_COLUMNS`, unless an earlier release imported it.

    `subject` [photos, n] is the encoder's last layer. `style` [photos, m] comes from its earlier layers, and
    is absent when the embeddings were imported. A dataset with words has a `vocabulary`, and each photo's
    `meaning` [photos, k] in the same space. `texture` [photos, t] comes from a middle layer of the text
    encoder's image half. A dataset that an earlier release gave its words has none.
    """

    info: DatasetInfo
    table: pd.DataFrame
    subject: np.ndarray
    style: np.ndarray | None = None
    root: Path = Path()
    meaning: np.ndarray | None = None
    vocabulary: Vocabulary | None = None
    texture: np.ndarray | None = None

    @cached_property
    def _users(self) -> tuple[np.ndarray, pd.Index]:
        return pd.factorize(self.table["user"], sort=True)

    @cached_property
    def _items(self) -> tuple[np.ndarray, pd.Index]:
        return pd.factorize(self.table["item"])

    @property
    def user_of(self) -> np.ndarray:
        """Each photo's user, as a position in `users`."""
        return self._users[0]

    @property
    def users(self) -> pd.Index:
        """The users' ids, sorted."""
        return self._users[1]

    @property
    def item_of(self) -> np.ndarray:
        """Each photo's item, as a position in `items`."""
        return self._items[0]

    @property
    def items(self) -> pd.Index:
        """The items' ids, in the table's order."""
        return self._items[1]

    @cached_property
    def photos(self) -> pd.Index:
        """The photos' ids, in the table's order."""
        return pd.Index(self.table["photo"])

    @cached_property
    def item_bounds(self) -> np.ndarray:
        """The row at which each item's photos start, and then the number of rows."""
        return np.searchsorted(self.item_of, np.arange(len(self.items) + 1))

    def measures(self, rows: np.ndarray) -> np.ndarray:
        """Return each of `MEASURES` for the photos in `rows`, with NaN for a photo that was not measured."""
        return np.full((len(rows), len(MEASURES)), np.nan) if self._measures is None else self._measures[rows]

    @cached_property
    def _measures(self) -> np.ndarray | None:
        return self.table[MEASURE_COLUMNS].to_numpy(np.float32) if MEASURE_COLUMNS[0] in self.table else None

    def user(self, name: object) -> int:
        """Return the position of the user with this id."""
        return position(self.users, name, self.info.user_word)

    def item(self, name: object) -> int:
        """Return the position of the item with this id."""
        return position(self.items, name, self.info.item_word)

    def photo(self, name: object) -> int:
        """Return the row of the photo with this id."""
        return position(self.photos, name, "photo")

    def item_rows(self, item: int) -> np.ndarray:
        return np.arange(*self.item_bounds[item : item + 2])

    def file(self, row: int) -> Path | None:
        """Return the path of a photo's image, or None if it has no pixels."""
        name = self.table["file"].iat[row]
        return None if pd.isna(name) else self.root / name

    def credit(self, row: int) -> dict[str, str]:
        """Return whichever of a photo's author, licence and source the table gives."""
        return {name: str(column[row]) for name, column in self._credits.items() if pd.notna(column[row])}

    @cached_property
    def _credits(self) -> dict[str, Any]:
        return {name: self.table[name].array for name in CREDIT_COLUMNS if name in self.table}
