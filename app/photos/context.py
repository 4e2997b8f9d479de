"""The pickers that the views of the Photos page share."""

from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from app import text, waiting
from app.state.selection import Selection
from whyrec.data.info import DatasetInfo
from whyrec.data.library import open_photos
from whyrec.data.photo_data import PhotoData
from whyrec.experiments import lineup
from whyrec.views.examples import example_visit


def heading(words: str) -> Markup:
    return text.fill('<h3 class="wr-heading">{}</h3>', words)


@dataclass(frozen=True)
class Context:
    selection: Selection
    info: DatasetInfo

    @property
    def data(self) -> PhotoData:
        return open_photos(self.info)

    def user(self) -> str:
        return self.selection.pick(self.info.user_word, "user", self.data.users, example_visit(self.data)[0])

    def other_user(self) -> str:
        return self.selection.pick(
            f"other {self.info.user_word}", "other", self.data.users, example_visit(self.data)[1]
        )

    def item(self) -> str:
        return self.selection.pick(self.info.item_word, "item", self.data.items, example_visit(self.data)[2])

    def model(self) -> str:
        return self.selection.choose(
            "Model", "model", waiting.choices(self.info, lineup.labels("photos")), lineup.MODEL["photos"]
        )

    def run(self, model: str) -> Any:
        return waiting.chosen_run(self.info, model)
