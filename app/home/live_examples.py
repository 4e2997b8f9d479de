"""Home's live examples of a photo and a product."""

import streamlit as st

from app.common import text, waiting
from whyrec import run_config
from whyrec.experiments import default_models
from whyrec.render import photo_gallery, photo_reasons
from whyrec.render.default_examples import example_customer, example_visit


def photo() -> None:
    """Show the photo that the default model picks for an example diner, and why."""
    if run := waiting.run_for(
        run_config(default_models.DATASET["photos"], default_models.MODEL["photos"]), "photo"
    ):
        user, item = example_visit(run.data)
        ranking = run.rank(user, item)
        pick = ranking.loc[~ranking["own"], "photo"].iloc[0]
        reasons, label = run.reasons(user, pick), run.model_label
        own = (photo_gallery.tile(run.data, photo) for photo in run.closest(user, pick)["photo"][:4])
        st.html(
            text.fill(
                '<div class="wr-stack"><div>{}</div>{}<div>{}</div></div>',
                photo_reasons.pick_sentence(reasons, label, user, item),
                photo_gallery.card(run.data, pick, f"For {user}", item, style="wr-first"),
                photo_gallery.gallery(own, 64, f"{user} photographs these"),
            )
        )


def product() -> None:
    """Show an example customer's best repeat item and best new item, each with its reasons."""
    if run := waiting.run_for(
        run_config(default_models.DATASET["purchases"], default_models.MODEL["purchases"]), "product"
    ):
        customer, as_of = example_customer(run.data), run.test_start
        for heading, best in run.repeats_and_new(customer, 1, as_of).items():
            item = best["item"].iloc[0]
            reasons = text.reason_rows(run.reasons(customer, item, as_of))
            st.html(text.panel(f"{heading}, for customer {customer}", run.data.items["name"][item], reasons))
