"""Home's live examples of a photo and a product."""

import streamlit as st

from app import text, waiting
from whyrec.experiments import lineup
from whyrec.runs.recipe import Recipe
from whyrec.views import pictures, words
from whyrec.views.examples import example_customer, example_visit


def photo() -> None:
    if run := waiting.run_for(Recipe.of(lineup.DATASET["photos"], lineup.MODEL["photos"]), "photo"):
        user, _, item = example_visit(run.data)
        ranking = run.rank(user, item)
        pick = ranking.loc[~ranking["own"], "photo"].iloc[0]
        reasons, label = run.reasons(user, pick), run.recipe.model_class.label
        own = (pictures.tile(run.data, photo) for photo in run.closest(user, pick)["photo"][:4])
        st.html(
            text.fill(
                '<div class="wr-stack"><div>{}</div>{}<div>{}</div></div>',
                words.why(reasons, label, user, item),
                pictures.card(run.data, pick, f"For {user}", item, style="wr-first"),
                pictures.gallery(own, 64, f"{user} photographs these"),
            )
        )


def product() -> None:
    if run := waiting.run_for(Recipe.of(lineup.DATASET["purchases"], lineup.MODEL["purchases"]), "product"):
        customer, as_of = example_customer(run.data), run.test_start
        for heading, best in run.workings.apart(customer, 1, as_of).items():
            item = best["item"].iloc[0]
            reasons = text.reason_rows(run.reasons(customer, item, as_of))
            st.html(text.panel(f"{heading}, for customer {customer}", run.data.items["name"][item], reasons))
