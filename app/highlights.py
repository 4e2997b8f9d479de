"""Home's three live examples."""

import streamlit as st

from app import defaults, plots, text, waiting
from whyrec.data.library import dataset_info
from whyrec.experiments import lineup
from whyrec.metering.carbon import WORLD, grid_intensities
from whyrec.runs.recipe import Recipe
from whyrec.runs.result import is_measured
from whyrec.views import costs, pictures, words
from whyrec.views.charts.training import cost_bars, estimated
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


def cost() -> None:
    recipes = lineup.rivals(dataset_info(lineup.DATASET["purchases"]))
    place = st.container()
    runs = [run for run in waiting.runs_for(recipes, defaults.BACKGROUND, "cost") if run]
    if not (trained := [run for run in runs if run.cost["parameters"]]):
        return
    intensity, labels = grid_intensities()[WORLD], lineup.labels("purchases")
    with place:
        best = sorted(runs, key=lambda run: -run.metrics["map@1"])
        scores = text.rows((labels[run.model], f"{100 * run.metrics['map@1']:.0f}") for run in best)
        st.html(text.label("First suggestions bought, in 100") + scores)
        text.note("{}", costs.caveats(trained))
        milligrams = [1000 * intensity * (run.cost["kwh"] or float("nan")) for run in trained]
        bars = cost_bars(
            [labels[run.model] for run in trained],
            [run.model for run in trained],
            milligrams,
            estimated("CO₂ (mg)", is_measured(trained)),
        )
        plots.show(bars, "home-cost", "CO2 emitted in training each model")
