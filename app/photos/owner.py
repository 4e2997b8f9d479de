"""The owner's view of one item: which photos win whom, and whom a new one would."""

from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import pictures, text
from app.photos import uploads
from app.photos.context import Context
from whyrec import PhotoRun
from whyrec.render.markup import note_html
from whyrec.render.photos import photo_board, photo_gallery, photo_reasons

WINNERS_SHOWN = 5


def show(context: Context, controls: Any) -> None:
    """Draw the owner's view, with its pickers in `controls`."""
    with controls:
        item, model = context.item(), context.model()
    if not (run := context.runs(model)[0]):
        return
    with st.spinner("Ranking its photos for everyone"):
        shortlist, winners = run.shortlist(item), run.audience(item)
    text.lead("{}", photo_reasons.owner_sentence(winners, run.data, item))
    if winners.empty:
        return
    st.html(text.fill('<div class="wr-stack">{}{}</div>', _winners(run, winners), _shortlist(run, shortlist)))
    trials = []
    for upload in uploads.ask_for_photos(
        run, f"Try a photo that {text.markdown(item)} could add", "candidate"
    ):
        verdict = text.fill("<div>It has yet to be read.</div>")
        if upload.photo:
            trial, (shows,) = run.try_photo(upload.photo, item), run.captions([upload.photo])
            they_like = run.describe_group(trial.loc[trial["wins"], "user"])
            verdict = photo_reasons.trial_verdict(trial, shows, they_like, context.info.user_word)
        trials.append(
            text.fill('<div class="wr-candidate">{}{}</div>', photo_board.upload(*upload[:2]), verdict)
        )
    if trials:
        html = text.fill('<div class="wr-stack">{}</div>', text.join(trials))
        pictures.show(html, "trials", {"remove": lambda upload, _: uploads.remove("candidate", upload)})


def _winners(run: PhotoRun, winners: pd.DataFrame) -> Markup:
    """Render the photos that are first for the most users, and who those users are."""
    cards = (
        photo_gallery.card(
            run.data,
            row.photo,
            f"Best for {text.count(len(row.users), run.data.info.user_word)}",
            text.sentence(", ".join(row.shows[:2])) if row.Index else "Put this one first",
            photo_reasons.group_sentence(row.users, row.they_like),
            text.only_if(not row.Index, "wr-first"),
        )
        for row in winners[:WINNERS_SHOWN].itertuples()
    )
    return photo_gallery.gallery(cards, 215)


def _shortlist(run: PhotoRun, shortlist: pd.DataFrame) -> Markup:
    """Render the few photos to keep, each with the share of users that the list serves so far."""
    tiles = (
        photo_gallery.tile(
            run.data, row.photo, caption=f"{'With this, ' if row.Index else 'This serves '}{row.served:.0%}"
        )
        for row in shortlist.itertuples()
    )
    noun, served = run.data.info.user_word, shortlist["served"].iloc[-1]
    heading = f"Room for {text.count(len(shortlist), 'photo')}? They serve {served:.0%} of {noun}s"
    note = note_html(
        "A photo serves someone if {} puts it in the top fifth of their ranking. These are the model’s "
        "scores, and not visits or sales.",
        run.model_label,
    )
    return text.fill("<div>{}</div>{}", photo_gallery.gallery(tiles, 130, heading), note)
