"""The newcomer's view: photos ranked for what the visitor likes, uploads and wishes for."""

from typing import Any

import numpy as np
import streamlit as st

from app.common import pictures, text, waiting
from app.common.selection import Selection
from app.photos import uploads
from app.photos.context import Context
from app.photos.rankings import Person, Rankings, runs_to_compare
from whyrec import PhotoRun
from whyrec.render.photos import photo_board, photo_reasons

OFFERED, _MAX_WISHES = 12, 5
# What a visitor types should outweigh a photo or two that they have liked.
_TYPED_WEIGHT = 2


def show(context: Context, controls: Any) -> None:
    """Draw the visitor's own ranking, with its pickers in `controls`."""
    selection, data = context.selection, context.data
    liked = [photo for photo in dict.fromkeys(selection.many("like", ["dataset"])) if photo in data.photos]
    typed = list(dict.fromkeys(selection.many("wish", ["dataset"])))[-_MAX_WISHES:] if data.vocabulary else []
    with controls:
        if data.vocabulary:
            _ask_for_wish(selection, typed, photo_reasons.text_encoder_download(context.info))
        item, model = context.item_or_all(), context.model()
    if not (runs := runs_to_compare(context, model)):
        return
    top = st.container()
    readings = {words: runs[0].read_wish(words) for words in typed}
    wishes = _encode_wishes(runs[0], list(readings.values()))
    brought = uploads.ask_for_photos(runs[0], "Or upload photos of your own", "own")
    ready = [upload for upload in brought if upload.photo]
    photos = [*liked, *(upload.photo for upload in ready)]

    def change(key: str, values: list[str]) -> None:
        selection.set(key, *values)
        selection.set("photo")

    deal = st.session_state.setdefault("deal", 0)
    actions: pictures.Actions = {
        "like": lambda photo, _: change(
            "like", [one for one in [*liked, photo] if (one in liked) != (one == photo)]
        ),
        "unwish": lambda words, _: change("wish", [one for one in typed if one != words]),
        "shuffle": lambda *_: st.session_state.update(deal=deal + 1),
        "remove": lambda number, _: uploads.remove("own", number),
    }
    dealt = np.random.default_rng(deal).choice(
        len(data.photos), min(OFFERED, len(data.photos)), replace=False
    )
    offered = data.photos[dealt].tolist()
    offered = [*(photo for photo in liked if photo not in offered), *offered]
    own = photo_board.photos_to_like(data, offered, liked, {upload.id: upload.picture for upload in brought})
    chips = photo_board.wish_chips(readings)
    with top:
        if photos or any(wishes.values()):
            # A run numbers the photos from outside the dataset by their place in the list.
            shown = {f"new photo {at}": upload.picture for at, upload in enumerate(ready, len(liked) + 1)}
            person = Person("you", "your", {"photos": photos, **wishes}, photos if typed else None, shown)
            # Words alone rank alike in every model.
            Rankings(context, runs if photos else runs[:1], person, item).show(own, chips, actions, True)
        else:
            start = "Like a few photos, or type a wish" if data.vocabulary else "Like a few photos"
            text.lead("{}. The photos are ranked for you at once, with no retraining.", start)
            pictures.show(photo_board.empty_board(own, chips), "ranking", actions)


def _ask_for_wish(selection: Selection, typed: list[str], download: str) -> None:
    """Draw the box for a wish, which joins the `typed` ones exactly as it is typed."""

    def add() -> None:
        if words := " ".join(st.session_state["photos-wish"].split()):
            selection.set("wish", *(one for one in typed if one != words), words)
            selection.set("photo")
        st.session_state["photos-wish"] = ""

    about = f"A phrase that whyrec knows works at once. Other words download {download}, the first time."
    hint = "soups, or “no meat”"
    st.text_input(
        "Your wish", key="photos-wish", on_change=add, placeholder=hint, help=(download and about) or None
    )


def _encode_wishes(run: PhotoRun, readings: list[dict[str, list[str]]]) -> dict[str, list[Any]]:
    """Return the "likes" and "dislikes" that are ready to rank by. The worker reads any other words."""
    wishes: dict[str, list[Any]] = {"likes": [], "dislikes": []}
    for part, ready in wishes.items():
        for words in dict.fromkeys(words for reading in readings for words in reading[part]):
            if wish := run.wish(words, _TYPED_WEIGHT):
                ready.append(wish)
            elif (meaning := waiting.meaning_for(run.data.info, words, part)) is not None:
                ready.append(run.wish(words, _TYPED_WEIGHT, meaning))
    return wishes
