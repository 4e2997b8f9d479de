"""The pickers that the views of the Photos page share."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from app.common import waiting
from app.common.selection import Selection
from whyrec import DatasetInfo, RunConfig, list_models, open_dataset
from whyrec.experiments import default_models
from whyrec.render.default_examples import example_visit

# The model picker's name for BRIE with all the views that Taste reads.
FULL_BRIE = "brie-full"


@dataclass(frozen=True)
class Context:
    """The chosen dataset, with the pickers that its views draw."""

    selection: Selection
    info: DatasetInfo

    @property
    def data(self) -> Any:
        """The chosen dataset's photos, users and items."""
        return open_dataset(self.info)

    @property
    def every_item(self) -> str:
        """The item picker's entry for a feed of all the items."""
        words = f"Every {self.info.item_word}"
        return f"({words})" if words in self.data.items else words

    def user(self) -> str:
        """Draw the user picker, and return the chosen id."""
        return self.selection.pick(self.info.user_word, "user", self.data.users, example_visit(self.data)[0])

    def item(self) -> str:
        """Draw the item picker, and return the chosen id."""
        return self.selection.pick(self.info.item_word, "item", self.data.items, example_visit(self.data)[1])

    def item_or_all(self) -> str | None:
        """Draw the item picker with an entry for all the items, and return the chosen id, or None for all."""
        ids = pd.Index([self.every_item], dtype=self.data.items.dtype).append(self.data.items)
        chosen = self.selection.pick(self.info.item_word, "item", ids, example_visit(self.data)[1])
        return None if chosen == self.every_item else chosen

    def model(self) -> str:
        """Draw the model picker, and return the chosen model's name or run's id."""
        full = self.config(FULL_BRIE)
        others = waiting.choices(self.info, default_models.model_labels("photos"))
        options = {FULL_BRIE: full.label} | {
            key: one for key, one in others.items() if not key.startswith(full.key)
        }
        return self.selection.choose("Model", "model", options, FULL_BRIE)

    def config(self, model: str) -> RunConfig:
        """Return the configuration of a model that the picker names."""
        if model == FULL_BRIE:
            return waiting.default_config(self.info, "brie", inputs="full")
        return waiting.default_config(self.info, model)

    def runs(self, *models: str) -> list[Any]:
        """Return the run for each choice of the model picker, or None for one that is still training."""
        named = [model for model in models if model == FULL_BRIE or model in list_models("photos")]
        runs = dict(zip(named, waiting.runs_for([self.config(model) for model in named])))
        return [runs[model] if model in runs else waiting.chosen_run(self.info, model) for model in models]
