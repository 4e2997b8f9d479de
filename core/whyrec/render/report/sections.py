"""The report's sections, and the page that holds them.

The page's scripts, styles and photos are inside it, so it opens offline.
"""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.dates import day_words
from whyrec.experiments import verdicts
from whyrec.experiments.comparison_groups import (
    COMPARISON_GROUPS,
    ComparisonGroup,
    comparison_group_of,
    split_by_group,
)
from whyrec.experiments.default_models import contest_configs
from whyrec.experiments.embedding_cost import stored_embedding_cost
from whyrec.metering.carbon import grams_per_kwh
from whyrec.photos.run import PhotoRun
from whyrec.purchases.run import PurchaseRun
from whyrec.render import card, costs, markup
from whyrec.render.charts import clauses, scores
from whyrec.render.default_examples import example_customer, example_race, example_visit
from whyrec.render.markup import count, fill, join, lead_html, note_html
from whyrec.render.photos import photo_gallery, photo_reasons
from whyrec.render.pictures import race, shapley
from whyrec.render.report.own_model_section import own_model_section
from whyrec.runs.run import HEADLINE, RunSummary

AnyRun = PhotoRun | PurchaseRun

_CLAUSES, _CUSTOMERS, _PHOTOS = 30, 400, 12
# The policy makes a browser refuse anything that is not in the file.
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:">
<title>whyrec report</title><link rel="icon" href="data:,"><style>{}</style><script>{}</script></head>
<body><main><h1>Why these recommendations, and at what cost?</h1>{}{}</main>
<script>{}enliven(document.body);</script></body></html>"""


def assemble_report(
    runs: Sequence[AnyRun],
    others: Sequence[AnyRun],
    user: str | None,
    item: str | None,
    customer: str | None,
    country: str,
    as_of: pd.Timestamp | None,
) -> str:
    """Return the report's HTML.

    The first run of each kind is explained, a customer `as_of` a day. `others` only join the comparisons.
    """
    parts: list[Markup] = []
    if photo_runs := [run for run in runs if isinstance(run, PhotoRun)]:
        usual_user, usual_item = example_visit(photo_runs[0].data)
        parts += _photo_section(photo_runs[0], user or usual_user, item or usual_item)
        parts += _cost_section(photo_runs, others, country)
    if purchase_runs := [run for run in runs if isinstance(run, PurchaseRun)]:
        run = purchase_runs[0]
        customer = customer or example_customer(run.data)
        parts += _product_section(run, purchase_runs, customer, as_of)
        parts += own_model_section(purchase_runs, others, customer, as_of)
        parts += _cost_section(purchase_runs, others, country)
    styles = "".join(
        file.read_text("utf-8") for file in (*markup.STYLES, Path(__file__).with_name("report.css"))
    )
    today = f"{date.today():%d %B %Y}"
    made = note_html("Made by whyrec on {}. The charts answer to hovering.", today)
    script = Markup(markup.PICTURE_SCRIPT.read_text("utf-8"))
    return fill(_PAGE, Markup(styles), Markup(get_plotlyjs()), made, join(parts), script)


def _chart(figure: go.Figure) -> Markup:
    clear = "rgba(0,0,0,0)"
    figure.update_layout(
        template="plotly_white", paper_bgcolor=clear, plot_bgcolor=clear, font_family="inherit"
    )
    config = {"displaylogo": False, "responsive": True, "showSendToCloud": False}
    return Markup(figure.to_html(full_html=False, include_plotlyjs=False, config=config))


def _photo_section(run: PhotoRun, user: str, item: str) -> Iterable[Markup]:
    """Yield the HTML that shows an item's best photos for a user, with the reasons."""
    data, ranking = run.data, run.rank(user, item)
    others = ranking[~ranking["own"]]
    yield fill("<h2>Which photo to show?</h2>{}", markup.about_html(data.info))
    if others.empty:
        yield lead_html("Every photo of <b>{}</b> is <b>{}</b>’s own, so none is new to them.", item, user)
        return
    pick = others["photo"].iloc[0]
    reasons = run.explain(user, pick)
    yield lead_html("{}", photo_reasons.pick_sentence(run.reasons(user, pick), run.label, user, item))
    yield photo_reasons.explanation(data, pick, reasons)
    best = []
    for place, photo in enumerate(others["photo"].iloc[1:5], 2):
        detail = photo_reasons.short_reason(run.reasons(user, photo), "their")
        best.append(photo_gallery.card(data, photo, f"Number {place} of {len(others):,}", "", detail))
    yield photo_gallery.gallery(best, 230)
    # Each photo that stands beside a reason is here too, with its credit.
    evidence = [photo for reason in reasons for photo in reason.photos[:3]]
    own = dict.fromkeys([*run.closest(user, pick)["photo"][:_PHOTOS], *evidence])
    tiles = (photo_gallery.tile(data, photo, caption=photo_gallery.credit(data, photo)) for photo in own)
    heading = f"{user}’s own photos, the most like it first"
    yield fill("<div>{}</div>", photo_gallery.gallery(tiles, 160, heading))
    if typical := [photo for reason in reasons for photo in reason.typical]:
        yield note_html(
            "The recurring look: {}.", markup.join((photo_gallery.credit(data, one) for one in typical), "; ")
        )


def _product_section(
    run: PurchaseRun, runs: Sequence[PurchaseRun], customer: str, as_of: pd.Timestamp | None
) -> Iterable[Markup]:
    """Yield the HTML that explains a customer's list: reasons, card, clauses and Shapley values."""
    names, lists = run.data.items["name"], run.repeats_and_new(customer, 3, as_of)
    item = run.recommend(customer, 1, as_of)["item"][0]
    yield fill("<h2>Why this product?</h2>{}", markup.about_html(run.data.info))
    day = "after the last purchase in the data" if as_of is None else f"on {day_words(as_of)}"
    yield lead_html(
        "For customer <b>{}</b> {}, {} puts <b>{}</b> first.", customer, day, run.label, names[item]
    )
    for warning in run.warnings:
        yield note_html("<b>{}</b>", warning)
    for heading, top in lists.items():
        reasons = [run.reasons(customer, one, as_of) for one in top["item"]]
        cards = (
            markup.panel(f"Number {row.rank}", names[row.item], markup.reason_rows(why), row.rank == 1)
            for row, why in zip(top.itertuples(), reasons)
        )
        yield fill("<h3>{}</h3>{}", heading, markup.cards(cards, 300))
    yield note_html("The reasons are the rules that fired, and their points add up to the score.")
    for other in runs:
        if other.has_card:
            sheet = card.card_html(other, customer, item, as_of)
            yield fill("<h3>A whole recommender on one page</h3>{}", sheet)

    table, reading = run.clauses(item, customer, as_of), run.item_clauses(item)
    if len(table):
        rows = table.loc[table["weight"].abs().nlargest(_CLAUSES).index]
        cells = reading.grid([reading.clauses[index] for index in rows.index], "attributes", "")
        yield fill("<h3>The rules behind {}</h3>{}", names[item], _chart(clauses.inclusion(rows, cells, "")))
        fired = count(int(table["fires"].sum()), "clause")
        summary = "The {} heaviest of {}. {} fire for this customer, and their weights add up to the score."
        yield note_html(summary, len(rows), count(len(table), "clause"), fired)
    customers = next(iter(run.cohorts(item, _CUSTOMERS, as_of).values()))
    result = run.recommender.attribution(customers, item, as_of)
    if len(result.ranking):
        swarm = shapley.beeswarm(result, customers, "How each fact moves the score", customer)
        yield fill("<h3>What drives its score for everyone</h3>{}", swarm)
        method = (
            "Exact Shapley values for {}, against a background of {}. They describe the model, not causes."
        )
        yield note_html(method, count(len(customers), "random customer"), result.background)


def _cost_section(runs: Sequence[AnyRun], others: Sequence[AnyRun], country: str) -> Iterable[Markup]:
    """Yield the HTML that compares a dataset's models, a contest at a time: scores, verdict and costs.

    The costs are those of the runs that the Efficiency page opens on.
    """
    info, price = runs[0].config.dataset, grams_per_kwh(country)
    key, metric = HEADLINE[info.kind]
    by_config = {run.config.key: run for run in (*others, *runs) if run.config.dataset == info}
    scored, embedding = split_by_group(list(by_config.values())), stored_embedding_cost(info)
    costed = {group: _raced(group, info, by_config) for group in COMPARISON_GROUPS}
    yield fill("<h3>The models on {}, and what they cost</h3>", info.name)
    if info.simulated:
        yield note_html("<b>These people are simulated, so this says nothing of which model is better.</b>")
    for group in (group for group in COMPARISON_GROUPS if group in scored or costed[group]):
        yield fill("<div>{}{}</div>", markup.label(group.title), note_html("{}", group.about(info.kind)))
        if len(runs[0].cases) and group in scored:
            ranked = [by_config[result.config.key] for result in scored[group]]
            rows = [{"model": run.model, "label": run.label, **run.evaluate().loc[key]} for run in ranked]
            title = f"Leaderboard: {metric} on the test data"
            yield _chart(scores.intervals(pd.DataFrame(rows), title, metric))
        if members := costed[group]:
            yield lead_html("{}", verdicts.contest_verdict(members))
            yield race.race_picture(race.lanes(members), info.kind, price)
            yield markup.table_html(verdicts.findings(members))
    raced = [result for members in costed.values() for result in members]
    yield markup.table_html(costs.cost_table(raced, price, embedding))
    if info.kind == "photos":
        yield note_html("{}", costs.embedding_note(raced, embedding))
    yield note_html("{} {}", costs.WHAT_COUNTS, costs.caveats(raced))
    origin = costs.metering_note(raced)
    yield note_html("{} CO₂ is priced at {} g for each kWh ({}).", origin, f"{price:,.0f}", country)


def _raced(group: ComparisonGroup, info: DatasetInfo, stored: dict[str, AnyRun]) -> list[RunSummary]:
    """Return a contest's runs in the latest whole race, or else its stored default models."""
    series = example_race(info, group)
    results = series.results() if series else [stored.get(one.key) for one in contest_configs(info, group)]
    return [result for result in results if result and comparison_group_of(result.config) is group]
