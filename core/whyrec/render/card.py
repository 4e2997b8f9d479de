"""The one-page card as HTML, with one customer's bands lit and their points added up."""

from collections.abc import Iterable
from typing import Any

from markupsafe import Markup

from whyrec.purchases.explain.clauses.card import CONVENTIONS
from whyrec.purchases.explain.clauses.item_clauses import Clause
from whyrec.purchases.features.readable.basket import RECENT_DAYS
from whyrec.purchases.run import PurchaseRun
from whyrec.render.markup import fill, join, note_html, number, only_if, sentence, signed


def _box_html(title: str, rows: list[tuple[str, float, bool]], footer: str) -> Markup:
    """Return one line of the card as a box. Each row is (words, points, whether it is lit)."""
    line = '<li class="{}"><span>{}{}</span><span>{}</span></li>'
    lines = (
        fill(line, only_if(lit, "wr-lit"), only_if(lit, "✓ "), words, signed(points))
        for words, points, lit in rows
    )
    box = '<section class=""><h4>{}</h4><ul class="wr-list">{}</ul>{}</section>'
    return fill(box, title, join(lines), note_html("{}", footer))


def _rule_words(clause: Clause) -> str:
    """Return an own rule in a few words: the product that it names, or that the item is a new arrival."""
    first = clause.conditions[0]
    return (
        "A new arrival, like some best sellers"
        if first.required
        else first.about.name.removeprefix("Bought ")
    )


def _when_rules_count(clauses: Iterable[Clause]) -> str:
    """Say when an item's product rules count, which is the same for all of them."""
    if not (own := [clause for clause in clauses if clause.bank == "own"]):
        return "It has none."
    if own[0].conditions[0].forbidden == (RECENT_DAYS + 1,):
        return f"Add each that they bought in the last {RECENT_DAYS} days, once."
    return "If the item is new to them, add each that they have ever bought, once."


def card_html(run: PurchaseRun, customer: str, item: str, as_of: Any) -> Markup:
    """Return a run's card as HTML, with one customer's bands lit and added up to one item's score."""
    sheet, name = run.card(customer, item, as_of), run.data.items["name"][item]
    own = run.clauses(item, customer, as_of).query("bank == 'own'")
    heading = fill("Customer <b>{}</b> and <b>{}</b>", customer, name)
    boxes, parts = [], []
    for line, bands in sheet.groupby("line", sort=False):
        rows = [(sentence(row.band), row.points, row.lit) for row in bands.itertuples()]
        title = fill("{} <small>{}</small>", line, bands["value"].iloc[0])
        boxes.append(_box_html(title, rows, bands["meaning"].iloc[0]))
        parts.append(bands.loc[bands["lit"], "points"].sum())
    clauses = {clause.name: clause for clause in run.item_clauses(item).clauses}
    rules = [(_rule_words(clauses[row.clause]), row.weight, row.fires) for row in own.itertuples()]
    boxes.append(_box_html("Products that go with it", rules, _when_rules_count(clauses.values())))
    parts.append(own.loc[own["fires"], "weight"].sum())

    working = " ".join(f"{'−' if part < 0 else '+'} {number(abs(part))}" for part in parts).removeprefix("+ ")
    sum_line = '<p class="wr-sum"><span>{}</span><span>{} = <b>{} points</b></span></p>'
    total = fill(sum_line, heading, working or 0, number(sum(parts)))
    page = '<div class="wr-sheet">{}<div class="wr-lines">{}</div>{}</div>'
    return fill(page, total, join(boxes), note_html("{}", CONVENTIONS))
