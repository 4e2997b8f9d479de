"""The Feed view and the newcomer's view: every item with its best photo."""

from typing import Any

import numpy as np
import streamlit as st

from app.common import text
from app.common.selection import Selection
from app.photos import uploads, wish_controls
from app.photos.context import Context
from whyrec import PhotoRun
from whyrec.render import photo_gallery, photo_reasons

PAGE_SIZE = 12
OFFERED = 12


def show(context: Context, controls: Any) -> None:
    """Draw the feed of one of the dataset's users, with its pickers in `controls`."""
    with controls:
        user, model = context.user(), context.model()
    if run := context.run(model):
        text.lead(
            "Every {}, with the photo that speaks most to <b>{}</b>. The best match comes first.",
            context.info.item_word,
            user,
        )
        _show_feed(run, user, 250, "their")


def _show_feed(run: PhotoRun, user: Any, cell: int, whose: str) -> None:
    """Show a page of the user's feed, in cards `cell` pixels wide. `whose` is "their" or "your"."""
    with st.spinner("Scoring every photo"):
        feed = run.feed(user)
    place, pages = st.container(key="feed"), -(-len(feed) // PAGE_SIZE)
    page = st.pagination(pages, key="feed-page") if pages > 1 else 1
    cards = (
        photo_gallery.card(
            run.data,
            row.photo,
            f"Match {row.Index + 1} of {len(feed):,}",
            row.item,
            photo_reasons.short_reason(run.reasons(user, row.photo), whose) if run.data.vocabulary else "",
            style=text.only_if(row.Index == 0, "wr-first"),
        )
        for row in feed[(page - 1) * PAGE_SIZE : page * PAGE_SIZE].itertuples()
    )
    place.html(photo_gallery.gallery(cards, cell))
    if run.data.vocabulary and (note := photo_reasons.phrases_note(run.explainer, run.model_label)):
        text.note("{}", note)


def show_newcomer(context: Context, controls: Any) -> None:
    """Draw the visitor's own feed, from the wishes, likes and uploads that they give."""
    with controls:
        model = context.model()
    if not (run := context.run(model)):
        return
    data, info = run.data, context.info
    text.lead(
        "{} a few photos, or upload your own. Every {} re-ranks at once, with no retraining.",
        "Type a wish, like" if data.vocabulary else "Like",
        info.item_word,
    )
    choosing, results = st.columns([2, 3], gap="large")
    with choosing:
        wishes, is_ready = (
            wish_controls.ask_for_wishes(context.selection, run) if data.vocabulary else ({}, True)
        )
        liked = _pick_likes(context.selection, run)
        if brought := uploads.ask_for_photos(run, "Your own photos", "own"):
            st.html(
                photo_gallery.gallery(
                    (photo_gallery.frame(picture, marked=True) for picture, _ in brought), 90
                )
            )
    photos = [*liked, *(photo for _, photo in brought if photo)]
    counts = {"photo": len(photos), "request": sum(map(len, wishes.values()))}
    with results:
        if sources := " and ".join(text.count(number, noun) for noun, number in counts.items() if number):
            st.html(text.label(f"Your feed, from {sources}"))
            _show_feed(run, {"photos": photos, **wishes}, 190, "your")
        elif is_ready:
            st.info("Like at least one photo to see your feed.", icon=":material/favorite:")


def _pick_likes(selection: Selection, run: PhotoRun) -> list[str]:
    """Offer photos to like, and return the liked ones, which sit in the URL.

    One is liked to begin with, so that there is a feed to see.
    """
    data = run.data
    deal = st.session_state.setdefault("deal", 0)
    offered = data.photos[
        np.random.default_rng(deal).choice(len(data.photos), min(OFFERED, len(data.photos)), replace=False)
    ].tolist()
    linked = selection.many("like", belongs_to=["dataset"])
    # An empty value says that they have taken back every like.
    liked = [photo for photo in dict.fromkeys(linked or offered[:1]) if photo in data.photos]
    selection.imply("like", *liked or [""])

    def toggle_like(photo: str) -> None:
        others = [one for one in liked if one != photo]
        selection.set("like", *(others if photo in liked else [*others, photo]) or [""])

    with st.grid(4, min_column_width=90, gap="xsmall") as grid:
        for photo in [*(photo for photo in liked if photo not in offered), *offered]:
            with grid.cell(), st.container(gap="xxsmall"):
                on = photo in liked
                st.html(photo_gallery.tile(data, photo, marked=on))
                st.button(
                    "Liked" if on else "Like",
                    key=f"like-{data.photo(photo)}",
                    icon=":material/favorite:",
                    type="primary" if on else "secondary",
                    width="stretch",
                    size="small",
                    on_click=toggle_like,
                    args=(photo,),
                )
    st.button(
        "Show other photos",
        icon=":material/shuffle:",
        on_click=lambda: st.session_state.update(deal=deal + 1),
    )
    return liked
