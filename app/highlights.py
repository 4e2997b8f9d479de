"""Home's three live examples."""

import streamlit as st

from app import defaults, plots, text, waiting
from whyrec.data.library import dataset_info
from whyrec.experiments import lineup
from whyrec.metering.carbon import WORLD, grid_intensities
from whyrec.runs.recipe import Recipe
from whyrec.runs.result import is_measured
from whyrec.views import costs, pictures
from whyrec.views.charts.training import cost_bars, estimated
from whyrec.views.examples import example_customer, example_visit


def photo() -> None:
    if run := waiting.run_for(Recipe.of(lineup.DATASET["photos"], lineup.MODEL["photos"]), "photo"):
        user, _, item = example_visit(run.data)
        ranking = run.rank(user, item)
        pick = ranking.loc[~ranking["own"], "photo"].iloc[0]
        own = (pictures.tile(run.data, photo) for photo in run.closest(user, pick)["photo"][:4])
        st.html(pictures.gallery(own, 64, f"{user} photographs these"))
        st.html(
            pictures.card(
                run.data, pick, f"So {run.recipe.model_class.label} shows them", item, style="wr-first"
            )
        )


def product() -> None:
    if run := waiting.run_for(Recipe.of(lineup.DATASET["purchases"], lineup.MODEL["purchases"]), "product"):
        customer, as_of = example_customer(run.data), run.test_start
        item = run.recommend(customer, 1, as_of)["item"].iloc[0]
        clauses = run.clauses(item, customer, as_of)
        st.html(
            text.fill(
                '{}<p class="wr-lead"><b>{}</b></p>',
                text.label(f"Customer {customer} is offered"),
                run.data.items["name"][item],
            )
        )
        st.html(text.label("Because") + text.reason_rows(run.reasons(customer, item, as_of), 4))
        fired = clauses[clauses["fires"] & (clauses["weight"] > 0)]
        rules = (
            text.fill(
                "<div><b>If</b> {}, <b>add {}</b>.</div>",
                rule.text.replace("; ", " and "),
                f"{rule.weight:.2f}",
            )
            for rule in fired.nlargest(2, "weight").itertuples()
        )
        heading = text.label(f"The heaviest of {text.count(len(fired), 'rule')} in favour")
        st.html(
            text.fill('<div class="wr-card"><div class="wr-body">{}{}</div></div>', heading, text.join(rules))
        )


def cost() -> None:
    recipes = lineup.rivals(dataset_info(lineup.DATASET["purchases"]))
    place = st.container()
    runs = [run for run in waiting.runs_for(recipes, defaults.BACKGROUND, "cost") if run]
    if not (trained := [run for run in runs if run.cost["parameters"]]):
        return
    intensity, labels = grid_intensities()[WORLD], lineup.labels("purchases")
    with place:
        scores = text.rows(
            (labels[run.model], f"{run.metrics['map@12']:.3f}")
            for run in sorted(runs, key=lambda run: -run.metrics["map@12"])
        )
        st.html(text.label("Accuracy on the test window (MAP@12)") + scores)
        text.note("{}", costs.caveats(trained))
        milligrams = [1000 * intensity * (run.cost["kwh"] or float("nan")) for run in trained]
        bars = cost_bars(
            [labels[run.model] for run in trained],
            [run.model for run in trained],
            milligrams,
            estimated("CO₂ (mg)", is_measured(trained)),
        )
        plots.show(bars, "home-cost", "CO2 emitted in training each model")
