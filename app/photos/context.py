"""The pickers that the views of the Photos page share."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from app.common import text, waiting
from app.common.selection import Selection
from whyrec import DatasetInfo, open_dataset
from whyrec.experiments import default_models
from whyrec.render.default_examples import example_visit


def heading(words: str) -> Markup:
    """Render a section's heading."""
    return text.fill('<h3 class="wr-heading">{}</h3>', words)


@dataclass(frozen=True)
class Context:
    """The chosen dataset, with the pickers that its views draw."""

    selection: Selection
    info: DatasetInfo

    @property
    def data(self) -> Any:
        """The chosen dataset's photos, users and items."""
        return open_dataset(self.info)

    def user(self) -> str:
        """Draw the user picker, and return the chosen id."""
        return self.selection.pick(self.info.user_word, "user", self.data.users, example_visit(self.data)[0])

    def other_user(self) -> str:
        """Draw the picker of a second user to compare with, and return the chosen id."""
        return self.selection.pick(
            f"other {self.info.user_word}", "other", self.data.users, example_visit(self.data)[1]
        )

    def item(self) -> str:
        """Draw the item picker, and return the chosen id."""
        return self.selection.pick(self.info.item_word, "item", self.data.items, example_visit(self.data)[2])

    def model(self) -> str:
        """Draw the model picker, and return the chosen model's name or run's id."""
        return self.selection.choose(
            "Model",
            "model",
            waiting.choices(self.info, default_models.model_labels("photos")),
            default_models.MODEL["photos"],
        )

    def run(self, model: str) -> Any:
        """Return the run for a choice of the model picker, or None while it trains."""
        return waiting.chosen_run(self.info, model)
