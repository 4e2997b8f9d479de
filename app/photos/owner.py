"""The owner's view of one item: which photos win whom, and whom a new one would."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import text
from app.photos import uploads
from app.photos.context import Context, heading
from whyrec import PhotoRun
from whyrec.render import photo_gallery, photo_reasons
from whyrec.render.markup import note_html

WINNERS_SHOWN = 8


def show(context: Context, controls: Any) -> None:
    """Draw the owner's view, with its pickers in `controls`."""
    with controls:
        item, model = context.item(), context.model()
    if not (run := context.run(model)):
        return
    with st.spinner("Ranking its photos for everyone"):
        shortlist, winners = run.shortlist(item), run.audience(item)
    text.lead("{}", photo_reasons.shortlist_sentence(shortlist, run.data, item))
    if shortlist.empty:
        return
    _show_shortlist(run, shortlist, int(winners["users"].map(len).sum()))
    _show_winners(run, winners)
    st.html(heading("Try a new photo"))
    for picture, photo in uploads.ask_for_photos(
        run, f"A photo that {text.markdown(item)} could add", "candidate"
    ):
        if photo:
            trial, (shows,) = run.try_photo(photo, item), run.captions([photo])
            they_like = run.describe_group(trial.loc[trial["wins"], "user"])
            st.html(photo_reasons.trial_card(picture, trial, shows, they_like, context.info.user_word))


def _show_shortlist(run: PhotoRun, shortlist: pd.DataFrame, user_count: int) -> None:
    """Show the few photos to keep, each with the share of users that it adds."""
    gains = shortlist["served"].diff().fillna(shortlist["served"])
    captions = run.captions(shortlist["photo"], 2)
    cards = (
        photo_gallery.card(
            run.data,
            photo,
            f"Serves {gain:.0%} more" if index else f"Serves {gain:.0%} alone",
            text.sentence(", ".join(phrases)),
            style=text.only_if(not index, "wr-first"),
        )
        for index, (photo, gain, phrases) in enumerate(zip(shortlist["photo"], gains, captions))
    )
    note = note_html(
        "A photo serves someone if {} puts it in the top fifth of their ranking. These are the model’s "
        "scores for {}, and not visits or sales.",
        run.model_label,
        text.count(user_count, run.data.info.user_word),
    )
    _show_section("The few to keep", cards, note)


def _show_winners(run: PhotoRun, winners: pd.DataFrame) -> None:
    """Show the photos that are first for the most users, and who those users are."""
    cards = (
        photo_gallery.card(
            run.data,
            row.photo,
            f"First for {text.count(len(row.users), run.data.info.user_word)}",
            text.sentence(", ".join(row.shows[:2])),
            photo_reasons.group_sentence(row.users, row.they_like),
        )
        for row in winners[:WINNERS_SHOWN].itertuples()
    )
    more = note_html("The {} that win most, of {} that are someone’s first.", WINNERS_SHOWN, len(winners))
    _show_section("Which photos win whom", cards, text.only_if(len(winners) > WINNERS_SHOWN, more))


def _show_section(title: str, cards: Iterable[Markup], note: str) -> None:
    """Show a heading, a gallery of cards and a note, as one element."""
    gallery = photo_gallery.gallery(cards, 250)
    st.html(text.fill('{}<div class="wr-stack">{}{}</div>', heading(title), gallery, note))
