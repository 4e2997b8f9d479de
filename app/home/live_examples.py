"""Home's live examples of a photo, a product and a race."""

import streamlit as st

from app.common import pictures, text, waiting
from app.efficiency import snapshots
from whyrec import dataset_info, run_config
from whyrec.experiments import FULL_INPUT_GROUP, default_models
from whyrec.render.default_examples import example_customer, example_race, example_visit
from whyrec.render.formats import WORLD, grams_per_kwh
from whyrec.render.markup import note_html
from whyrec.render.photos import photo_gallery, photo_reasons
from whyrec.render.pictures.race import race_picture

# So many of the best models fit in Home's standings.
RACERS_SHOWN = 3


def photo() -> None:
    """Show the photo that the default model picks for an example diner, and why."""
    if run := waiting.run_for(
        run_config(default_models.DATASET["photos"], default_models.MODEL["photos"]), "photo"
    ):
        user, item = example_visit(run.data)
        ranking = run.rank(user, item)
        pick = ranking.loc[~ranking["own"], "photo"].iloc[0]
        own = (photo_gallery.tile(run.data, photo) for photo in run.closest(user, pick)["photo"][:5])
        st.html(
            text.fill(
                '<div class="wr-stack wr-example"><div>{}</div>{}<div>{}</div></div>',
                photo_reasons.pick_sentence(run.reasons(user, pick), run.model_label, user, item),
                photo_gallery.tile(run.data, pick, caption=photo_gallery.credit(run.data, pick)),
                photo_gallery.gallery(own, 56, f"{user}’s own photos"),
            )
        )


def product() -> None:
    """Show the best item that is new to an example customer, with its reasons."""
    if run := waiting.run_for(
        run_config(default_models.DATASET["purchases"], default_models.MODEL["purchases"]), "product"
    ):
        customer, as_of = example_customer(run.data), run.test_start
        item = run.recommend(customer, 1, as_of, exclude_bought=True)["item"].iloc[0]
        name, reasons = run.data.items["name"][item], text.reason_rows(run.reasons(customer, item, as_of))
        words = "Of all that customer {} has never bought, {} puts <b>{}</b> first. Its reasons add up."
        st.html(
            text.fill(
                '<div class="wr-stack"><div>{}</div>{}</div>',
                text.fill(words, customer, run.model_label, name),
                text.panel("New to them", name, reasons, first=True),
            )
        )


def race() -> None:
    """Show the best of the models that Efficiency opens on, live while they train."""
    live = _race_snapshot().live
    st.fragment(_show_race, run_every=waiting.POLL_SECONDS if live else None)(live)


def _race_snapshot() -> snapshots.Snapshot:
    info = dataset_info(default_models.DATASET["purchases"])
    if series := example_race(info, FULL_INPUT_GROUP):
        return snapshots.race_snapshot(series, FULL_INPUT_GROUP)
    return snapshots.default_runs_snapshot(info, FULL_INPUT_GROUP)


def _show_race(live: bool) -> None:
    if (snapshot := _race_snapshot()).live != live:
        st.rerun()
    picture = race_picture(snapshot.lanes[:RACERS_SHOWN], "purchases", grams_per_kwh(WORLD), replay=False)
    pictures.show(text.fill('<div class="wr-compact">{}</div>', picture), "home-race")
    st.html(note_html("MAP@12 scores a list from 0 to 1. The curves are a trial, and the table is the test."))
