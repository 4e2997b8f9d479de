"""Two models' rankings for one person, with the reasons for the photo that is clicked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import pictures, text, waiting
from app.common.pictures import Actions
from app.photos.context import FULL_BRIE, Context
from whyrec import PhotoRun
from whyrec.render.photos import photo_board, photo_gallery, photo_reasons

ROW_LENGTH = 16
# So many of their own photos are left out in turn: those most like the chosen one.
REFITS = 16
_CHOICES = ("dataset", "user", "item", "model", "view")


@dataclass(frozen=True)
class Person:
    """Whom the photos are ranked for.

    `request` is what a run ranks by, and `usual` the same with no wishes, if that leaves anything. `pictures`
    holds the images of their photos that are not the dataset's.
    """

    name: str
    whose: str
    request: Any
    usual: Any = None
    pictures: Mapping[str, Markup] = field(default_factory=dict)


def runs_to_compare(context: Context, model: str) -> list[PhotoRun]:
    """Return the chosen model's run and then its rival's, leaving out either while it trains."""
    return list(filter(None, context.runs(model, FULL_BRIE if model.startswith("taste") else "taste")))


def _ranking(run: PhotoRun, request: Any, item: str | None) -> pd.DataFrame:
    """Return other people's photos of an item, or with no item the best of each, in order."""
    if item is None:
        return run.feed(request)
    ranking = run.rank(request, item)
    return ranking[~ranking["own"]]


class Rankings:
    """Each run's ranking for a person, and the photo that is chosen among them, with its reasons."""

    def __init__(self, context: Context, runs: list[PhotoRun], person: Person, item: str | None) -> None:
        self.context, self.runs, self.person, self.item = context, runs, person, item
        self.tables = [_ranking(run, person.request, item) for run in runs]
        selection = context.selection
        self.row = int(selection.many("row", _CHOICES) == ["2"] and len(runs) > 1)
        self.run, photos = runs[self.row], self.tables[self.row]["photo"].tolist()
        linked = [photo for photo in selection.many("photo", _CHOICES) if photo in photos]
        self.photo: str | None = next(iter(linked or photos), None)
        self.place = photos.index(self.photo) + 1 if photos else 0
        lengths = [int(one) for one in selection.many("top", _CHOICES) if one.isdecimal()]
        self.length = max(ROW_LENGTH, self.place, *lengths)
        self.reasons = self.run.explain(person.request, self.photo) if self.photo else []

    def show(self, own: Markup, steering: Markup, actions: Actions, liking: bool = False) -> None:
        """Show the answer and the board, with the person's `own` photos and the controls for `steering`."""
        context, person, selection = self.context, self.person, self.context.selection
        if self.photo is None:
            place = self.item or f"any {context.info.item_word}"
            text.lead("There is no photo of <b>{}</b> that is new to <b>{}</b>.", place, person.name)
            pictures.show(photo_board.board(own, steering, Markup(), liking), "ranking", actions)
            return
        data, label = self.run.data, self.run.model_label
        item = data.table["item"].iat[data.photo(self.photo)]
        table = photo_reasons.reasons_table(self.reasons)
        text.lead(
            "{}", photo_reasons.pick_sentence(table, label, person.name, item, self.place, person.whose)
        )
        answer = text.join([*map(self._row, range(len(self.runs))), self._influence(self.photo), steering])

        def pick(photo: str, row: str) -> None:
            selection.set("photo", photo)
            selection.set("row", *["2"] * (row == "1"))

        own_actions: Actions = {
            "pick": pick,
            "longer": lambda *_: selection.set("top", str(self.length + 3 * ROW_LENGTH)),
            "light": lambda *_: selection.set("regions", "yes"),
        }
        # Any message that the encoder is at work goes below the board.
        room = st.container()
        detail = self._detail(self.photo)
        with room:
            pictures.show(
                photo_board.board(own, answer, detail, liking), "ranking", {**own_actions, **actions}
            )
            text.note(
                "The reasons add up to the photo’s lead in the model’s score. Beside each reason are {} own "
                "photos that show it too. An encoder reads the phrases, and is sometimes wrong.",
                person.whose,
            )

    def _row(self, row: int) -> Markup:
        """Render one run's ranking, with each photo's move from where it would be with no wishes."""
        run, table, person = self.runs[row], self.tables[row], self.person
        shown, key = table[: self.length], "photo" if self.item else "item"
        rises = [0] * len(shown)
        if person.usual:
            before = pd.Index(_ranking(run, person.usual, self.item)[key]).get_indexer(shown[key])
            rises = [was - now for now, was in enumerate(before.tolist())]
        about = (
            text.count(len(table), "photo") + " by others"
            if self.item
            else f"the best photo of each {run.data.info.item_word}"
        )
        return photo_board.ranking_row(
            run.data,
            run.label,
            about,
            shown,
            rises,
            row,
            self.photo if row == self.row else None,
            len(table) - len(shown),
        )

    def _influence(self, photo: str) -> Markup:
        person, run = self.person, self.run
        table = run.influence(person.request, photo, REFITS)
        lead = photo_reasons.reasons_table(self.reasons)["contribution"].sum()
        return photo_board.influence(
            run.data, table, lead, run.model_label, person.whose, person.pictures, self.item is None
        )

    def _detail(self, photo: str) -> Markup:
        """Render the chosen photo with its reasons. An imported dataset needs its encoder to light them."""
        data, reasons = self.run.data, self.reasons
        is_unlit = any(reason.photos and reason.where is None for reason in reasons)
        can_light = is_unlit and bool(data.info.encoder)
        if can_light and self.context.selection.many("regions", ["dataset"]) == ["yes"]:
            can_light = False
            if cells := waiting.cells_for(data.info, photo_gallery.stored_image(data, photo), "regions"):
                reasons = self.run.explain(self.person.request, photo, cells)
        heading = f"Number {self.place} for {self.run.model_label}"
        person = self.person
        return photo_board.detail(data, photo, heading, reasons, person.whose, person.pictures, can_light)
