"""One item from its owner's side: which photos win whom, and whom a new one would."""

from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import text
from app.photos import uploads
from app.photos.context import Context, heading
from whyrec.photos.embeddings import Photos
from whyrec.photos.run import PhotoRun
from whyrec.render import photo_gallery, photo_reasons
from whyrec.render.markup import note_html

WINNERS, NAMED = 8, 3


def show(context: Context, controls: Any) -> None:
    with controls:
        item, model = context.item(), context.model()
    if not (run := context.run(model)):
        return
    with st.spinner("Ranking its photos for everyone"):
        shortlist, winners = run.shortlist(item), run.audience(item)
    data, noun = run.data, context.info.user_word
    if shortlist.empty:
        text.lead("Nobody else is known who could be shown the photos of <b>{}</b>.", item)
        return
    one, last = shortlist.iloc[0], shortlist.iloc[-1]
    text.lead(
        "The one best photo of {} serves <b>{}</b> of {}s{}. For the average {} that one is number "
        "{} of {}, where a personal choice gives each their number 1.",
        item,
        f"{one['served']:.0%}",
        noun,
        text.fill(", and {} photos serve <b>{}</b>", len(shortlist), f"{last['served']:.0%}")
        if len(shortlist) > 1
        else "",
        noun,
        f"{one['position']:.0f}",
        f"{len(data.item_rows(data.item(item))):,}",
    )
    gains = shortlist["served"].diff().fillna(one["served"])
    cards = (
        photo_gallery.card(
            data,
            photo,
            f"Serves {gain:.0%} more" if place else f"Serves {gain:.0%} alone",
            text.sentence(", ".join(phrases)),
            style=text.only_if(not place, "wr-first"),
        )
        for place, (photo, gain, phrases) in enumerate(
            zip(shortlist["photo"], gains, run.ranker.captions(shortlist["photo"], 2))
        )
    )
    note = note_html(
        "A photo serves someone if {} puts it in the top fifth of their ranking. These are the model’s "
        "scores for {}, and not visits or sales.",
        run.config.model_class.label,
        text.count(int(winners["users"].map(len).sum()), noun),
    )
    st.html(
        text.fill(
            '{}<div class="wr-stack">{}{}</div>',
            heading("The few to keep"),
            photo_gallery.gallery(cards, 250),
            note,
        )
    )
    cards = (
        photo_gallery.card(
            data,
            row.photo,
            f"First for {text.count(len(row.users), noun)}",
            text.sentence(", ".join(row.shows[:2])),
            _whom(row.users, row.they_like),
        )
        for row in winners[:WINNERS].itertuples()
    )
    more = f"The {WINNERS} that win most, of {len(winners)} that are someone’s first."
    st.html(
        text.fill(
            '{}<div class="wr-stack">{}{}</div>',
            heading("Which photos win whom"),
            photo_gallery.gallery(cards, 250),
            note_html("{}", more) if len(winners) > WINNERS else "",
        )
    )
    st.html(heading("Try a new photo"))
    for picture, photo in uploads.ask(
        data.info, f"A photo that {text.markdown(item)} could add", "candidate"
    ):
        if photo:
            st.html(_candidate(run, item, picture, photo, noun))


def _whom(users: list[str], tastes: list[str]) -> Markup:
    names = ", ".join(users[:NAMED]) + text.only_if(len(users) > NAMED, f" and {len(users) - NAMED} more")
    return text.fill(
        "{}{}.", names, text.fill(", whose photos show {}", photo_reasons.listed(tastes)) if tastes else ""
    )


def _candidate(run: PhotoRun, item: str, picture: Markup, photo: Photos, noun: str) -> Markup:
    trial: pd.DataFrame = run.try_photo(photo, item)
    audience, won = run.audience_of(run.data.item(item)), trial.loc[trial["wins"], "user"].tolist()
    if won:
        verdict = f"It would be the first photo for {len(won)} of {text.count(len(trial), noun)}."
        detail = _whom(won, audience.tastes(run.data.users.get_indexer(won)))
    else:
        verdict = f"It would be no {noun}’s first photo."
        detail = text.fill("It comes closest for {}, as number {}.", *trial.iloc[0][["user", "position"]])
    shows = (
        text.fill("It shows {}. ", photo_reasons.listed(phrases))
        if (phrases := audience.caption(photo))
        else ""
    )
    return text.fill(
        '<div class="wr-candidate">{}<div><p class="wr-name">{}</p><div>{}{}</div></div></div>',
        photo_gallery.frame(picture, marked=True),
        verdict,
        shows,
        detail,
    )
