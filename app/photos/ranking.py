"""The Ranking view: one user's pick among an item's photos, its reasons, and the full ranking."""

from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import text, waiting
from app.photos import wish_controls
from app.photos.context import Context, heading
from whyrec import DataError, PhotoRun
from whyrec.render import photo_gallery, photo_reasons
from whyrec.render.markup import note_html

PAGE_SIZE = 24
OWN_SHOWN = 12


def show(context: Context, controls: Any) -> None:
    """Draw the Ranking view, with its pickers in `controls`."""
    with controls:
        user, item, model = context.user(), context.item(), context.model()
    if not (run := context.run(model)):
        return
    data, label = run.data, run.model_label
    description, about_user = _describe(run, user) if data.vocabulary else (None, Markup())
    phrases = [] if description is None else description["phrase"].tolist()
    wishes = wish_controls.phrase_wishes(context.selection, phrases)
    target = {"user": user, **wishes} if any(wishes.values()) else user
    ranking = run.rank(target, item)
    others = ranking[~ranking["own"]]
    if others.empty:
        text.lead(
            "Every photo of <b>{}</b> is <b>{}</b>’s own, so there is nothing new to show them.", item, user
        )
        _show_full_ranking(run, ranking, ranking, item)
        return
    best = others["photo"].iloc[0]
    closest = run.closest(user, best)
    if description is not None:
        about_user = photo_reasons.user_phrase_list(data, description, len(closest), user)
    pick = photo_gallery.card(
        data,
        best,
        f"For {user}",
        item,
        f"First of {text.count(len(others), 'photo')} by others",
        "wr-first",
    )
    if data.vocabulary:
        reasons = run.reasons(target, best)
        text.lead("{}", photo_reasons.pick_sentence(reasons, label, user, item))
        beside = photo_reasons.reason_list(data, reasons, label) + about_user
    else:
        text.lead("{} picks this photo of <b>{}</b> for <b>{}</b>.", label, item, user)
        tiles = (photo_gallery.tile(data, photo) for photo in closest["photo"][:OWN_SHOWN])
        own = photo_gallery.gallery(tiles, 88, f"{user}’s own photos, the most like it first")
        beside = text.fill("<div>{}</div>{}", own, photo_reasons.no_words_note(data.info))
    # One element, because the browser's time to redraw grows with their number.
    st.html(text.fill('<div class="wr-why">{}<div class="wr-stack">{}</div></div>', pick, beside))
    if phrases:
        wish_controls.show_phrase_pills(context.selection, phrases, wishes)
    usual = ranking if target is user else run.rank(user, item)
    _show_full_ranking(run, ranking, usual, item)
    left, right = st.columns([5, 3], gap="medium")
    with left:
        _show_comparison(run, user, item, best, closest)
    with right:
        _show_regions(context, run, target, best)
    _show_held_out(context, run, user)
    _show_how_it_works(run, user, usual[~usual["own"]])


def _describe(run: PhotoRun, user: str) -> tuple[pd.DataFrame | None, Markup]:
    """Return the table of what sets a user apart, or None with a note if they have too few photos."""
    try:
        return run.describe(user), Markup()
    except DataError as too_few:
        return None, note_html("{}", too_few)


def _show_full_ranking(run: PhotoRun, ranking: pd.DataFrame, usual: pd.DataFrame, item: str) -> None:
    """Show a page of the ranking, with each photo's move from `usual`, the ranking with no wishes."""
    place = st.container(key="ranking")
    pages = -(-len(ranking) // PAGE_SIZE)
    page = st.pagination(pages, key=f"ranking-page-{item}") if pages > 1 else 1
    shown = ranking[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    rises = pd.Index(usual["photo"]).get_indexer(shown["photo"]) - shown.index
    tiles = (
        photo_gallery.tile(
            run.data,
            row.photo,
            f"{row.Index + 1}{text.only_if(row.own, ' · own')}"
            + text.only_if(rise, f" {'▲' if rise > 0 else '▼'}{abs(rise)}"),
            text.sentence("".join(phrases)) if run.data.vocabulary else f"score {row.score:.3f}",
            row.own,
        )
        for row, rise, phrases in zip(shown.itertuples(), rises, run.captions(shown["photo"], 1))
    )
    place.html(heading("The full ranking") + photo_gallery.gallery(tiles, 88))


def _show_comparison(run: PhotoRun, user: str, item: str, photo: str, closest: pd.DataFrame) -> None:
    """Show the item's most typical photo, beside the user's own that are most like the pick, `photo`."""
    tiles = (
        photo_gallery.tile(run.data, row.photo, caption=f"likeness {row.likeness:.2f}")
        for row in closest[:4].itertuples()
    )
    typical = run.typical(user, item) or photo
    st.html(
        text.fill(
            '<div class="wr-cards" style="--cell:240px"><div>{}{}</div><div>{}'
            '<div class="wr-stack">{}{}</div></div></div>',
            heading("With no personalisation"),
            photo_gallery.card(run.data, typical, "The same for everyone", "", "The most typical photo here"),
            heading("Their photos most like the pick"),
            photo_gallery.gallery(tiles, 120),
            photo_reasons.similarity_note(run.score_details(user, photo), len(closest), run.model_label),
        )
    )


def _show_regions(context: Context, run: PhotoRun, user: Any, photo: str) -> None:
    """Show the heat overlay of a photo's score on request, or say why there is none."""
    data = run.data
    st.html(heading("The regions that raised its score"))
    if reason := photo_reasons.no_regions_reason(run.explainer, run.model_label, data, photo):
        text.note("{}", reason)
    elif not context.selection.toggle("Show the regions", "regions"):
        text.note("This runs the image encoder, which is downloaded from the model hub the first time.")
    elif cells := waiting.cells_for(data.info, image := photo_gallery.stored_image(data, photo), "regions"):
        regions = run.regions(user, photo, cells)
        caption = photo_reasons.regions_caption(regions, run.score_details(user, photo))
        overlay = photo_gallery.heat_overlay(image, regions)
        st.html(photo_gallery.card(data, photo, "Heat overlay", "", caption, "wr-whole", overlay))


def _show_held_out(context: Context, run: PhotoRun, user: str) -> None:
    """Show on request where the user's test photos ranked among other people's."""
    st.html(heading("Check the model"))
    if not context.selection.toggle("Reveal where their held-out photos landed", "check"):
        text.note(
            "Some of their photos were hidden from training. A good model ranks those high among other "
            "people’s."
        )
    elif (cases := run.held_out(user)).empty:
        text.note(
            "{} has no held-out photo. That takes photos of two {}s or more.", user, context.info.item_word
        )
    else:
        text.lead(
            "Their {} outranked <b>{}</b> of other people’s, on average. Chance is 50%.",
            text.count(len(cases), "hidden photo"),
            f"{cases['auc'].mean():.0%}",
        )
        tiles = (
            photo_gallery.tile(
                run.data, case.photo, f"{case.position:g} of {case.out_of}", case.item, marked=True
            )
            for case in cases.sort_values("position")[:PAGE_SIZE].itertuples()
        )
        st.html(photo_gallery.gallery(tiles, 130))


def _show_how_it_works(run: PhotoRun, user: str, others: pd.DataFrame) -> None:
    """Offer a panel that follows the best of `others`, a ranking, from its embedding to its score."""
    panel = st.expander("How it works", icon=":material/school:", key="photos-how", on_change="rerun")
    if panel.open:
        best, worst = others.iloc[0], others.iloc[-1]
        details = run.score_details(user, best["photo"])
        panel.html(photo_reasons.scoring_steps(details, run.model_label, user, best["score"], worst["score"]))
