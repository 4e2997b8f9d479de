"""The views that compare two users, or several models, side by side."""

from typing import Any

import streamlit as st
from markupsafe import Markup

from app.common import text, waiting
from app.photos.context import Context
from whyrec import PhotoRun
from whyrec.experiments import default_models
from whyrec.render import photo_gallery, photo_reasons

SHOWN = 5


def _top_photos(run: PhotoRun, user: str, item: str) -> list[str]:
    """Return the item's best few photos for a user, leaving out their own."""
    ranking = run.rank(user, item)
    return ranking.loc[~ranking["own"], "photo"][:SHOWN].tolist()


def _picks_column(run: PhotoRun, photos: list[str], user: str, heading: str, item: str, cell: int) -> Markup:
    """Render the first of `photos` as a card with its reasons, and the rest as tiles below it."""
    if not photos:
        return text.fill(
            '<div>{}<p class="wr-note">Every photo here is their own.</p></div>', text.label(heading)
        )
    why = photo_reasons.short_reason(run.reasons(user, photos[0]), "their") if run.data.vocabulary else ""
    next_best = photo_gallery.gallery(
        (photo_gallery.tile(run.data, photo, str(place)) for place, photo in enumerate(photos[1:], 2)), cell
    )
    return text.fill(
        '<div style="display:grid;gap:.7rem;align-content:start">{}{}</div>',
        photo_gallery.card(run.data, photos[0], heading, item, why),
        next_best,
    )


def show_users(context: Context, controls: Any) -> None:
    """Draw two users' picks among one item's photos, side by side."""
    with controls:
        users, item, model = (context.user(), context.other_user()), context.item(), context.model()
    if not (run := context.run(model)):
        return
    best = [_top_photos(run, user, item) for user in users]
    text.lead(
        "At <b>{}</b>, <b>{}</b> and <b>{}</b> see {}. Their top {} have {} in common.",
        item,
        *users,
        "the same photo" if best[0][:1] == best[1][:1] else "different photos",
        SHOWN,
        text.count(len(set(best[0]) & set(best[1])), "photo"),
    )
    for column, user, photos in zip(st.columns(2, gap="large"), users, best):
        own = run.closest(user, photos[0])["photo"][:6] if photos else []
        column.html(
            photo_gallery.gallery(
                (photo_gallery.tile(run.data, photo) for photo in own), 80, f"{user}’s own photos"
            )
        )
        column.html(_picks_column(run, photos, user, f"For {user}", item, 110))


def show_models(context: Context, controls: Any) -> None:
    """Draw each model's pick for one user and item, side by side."""
    with controls:
        user, item = context.user(), context.item()
    if not (
        runs := [run for run in waiting.runs_for(default_models.side_by_side_configs(context.info)) if run]
    ):
        return
    best = [_top_photos(run, user, item) for run in runs]
    picks = {photos[0] for photos in best if photos}
    text.lead(
        "For <b>{}</b> at <b>{}</b>, {} make {}.",
        user,
        item,
        text.count(len(runs), "model"),
        text.count(len(picks), "different pick"),
    )
    st.html(
        text.cards(
            (_picks_column(run, photos, user, run.model_label, item, 90) for run, photos in zip(runs, best)),
            200,
        )
    )
    if context.info.text_encoder:
        text.note("“Chosen for” gives a model’s own reasons. “It shows” only describes its pick.")
    own = runs[0].closest(user, best[0][0])["photo"][:12] if picks else []
    st.html(
        photo_gallery.gallery(
            (photo_gallery.tile(runs[0].data, photo) for photo in own), 88, f"{user}’s own photos"
        )
    )
