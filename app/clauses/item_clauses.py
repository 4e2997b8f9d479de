"""An item's clauses: the inclusion heatmap, and one clause read in full."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from app.common import plots, tables, text
from app.common.purchase_pickers import Context, when
from app.common.url_state import visit
from whyrec import PurchaseRun
from whyrec.render import clause_evidence
from whyrec.render.charts.clauses import inclusion

BANKS = {"shared": "Shared", "own": "Item’s own"}
LEVELS = {"groups": "Groups", "attributes": "Attributes", "literals": "Literals"}
ORDERS = {"weight": "Weight", "coverage": "Coverage", "lift": "Lift"}
FIRST = 30


def show(context: Context, controls: Any, run: PurchaseRun, model: str, customer: str, item: str) -> None:
    """Show an item's clauses as a heatmap, with those that fire for one customer lit."""
    as_of, name = context.as_of(run), context.names[item]
    item_clauses, evidence = run.item_clauses(item), run.evidence(item)
    table = run.clauses(item, customer, as_of)
    if table.empty:
        text.lead("The model has no clause for <b>{}</b>, so it scores 0 for everyone.", name)
        return
    fired = table[table["fires"]]
    text.lead(
        "For customer <b>{}</b> {}, {} of the {} for <b>{}</b> fire. Their weights add up to its score, "
        "<b>{}</b>.",
        customer,
        when(as_of),
        len(fired),
        text.count(len(table), "clause"),
        name,
        text.signed(fired["weight"].sum()),
        terms="clause",
    )
    # Another item's or model's clause of the same name is another rule.
    if visit().changed & {"dataset", "model", "item"}:
        context.selection.imply("clause")
    with controls, st.popover("Filter and zoom", icon=":material/filter_alt:", width="stretch"):
        rows, level, focus = _show_filters(context, run, item, table)
    if rows.empty:
        st.info("No clause passes these filters.", icon=":material/filter_alt_off:")
        return
    opening = rows[rows["fires"] & (rows["weight"] > 0)]
    chosen = context.selection.get(
        "clause", table["clause"].tolist(), (opening if len(opening) else rows)["clause"].iloc[0]
    )
    picture, detail = st.columns([7, 3], gap="medium")
    with picture:
        cells = item_clauses.grid([item_clauses.clauses[index] for index in rows.index], level, focus)
        plots.show(
            inclusion(rows, cells, chosen),
            "heatmap",
            "Clauses against what they test",
            partial(context.selection.set, "clause"),
        )
        text.note(
            "A clause fires when all its conditions hold, and ignores every empty cell. Click a mark to read "
            "its clause.",
            terms="literal, test window",
        )
    with detail, st.container(border=True, key="clause-detail"):
        context.selection.choose("Clause", "clause", dict(zip(table["clause"], table["clause"])), chosen)
        _show_clause(run, item, chosen, customer, as_of)
        context.link(
            "what_if",
            "Mute or reweight it",
            model=model,
            customer=customer,
            item=item,
            clause=chosen,
            tool="rules",
        )
    _show_audience(evidence.audience())
    _show_clause_table(run, item, rows)
    _show_how_it_works(run, item, fired)


def _show_filters(
    context: Context, run: PurchaseRun, item: str, table: pd.DataFrame
) -> tuple[pd.DataFrame, str, str]:
    """Show the heatmap's controls, and return the clauses that pass, the zoom, and the group in focus."""
    selection, item_clauses, evidence = context.selection, run.item_clauses(item), run.evidence(item)
    shares = table["weight"].where(table["fires"], 0).groupby(table["bank"]).sum()
    banks = {bank: f"{words}: {text.signed(shares[bank])}" for bank, words in BANKS.items() if bank in shares}
    both = {"both": "Both"} if len(banks) > 1 else {}
    bank = selection.switch("Bank, with its part of the score", "bank", both | banks)
    # The clauses that carry the points come first, unless a link asks for another.
    linked = table.loc[table["clause"] == selection.peek("clause"), "fires"]
    which = selection.switch(
        "Clauses",
        "clauses",
        {"firing": "Firing", "first": f"First {FIRST}", "all": "All"},
        "firing" if table["fires"].any() and linked.all() else "all",
    )
    level = selection.switch("Zoom", "zoom", LEVELS, "attributes")
    used = sorted(
        {
            c.attribute
            for clause in item_clauses.clauses
            if bank in ("both", clause.bank)
            for c in clause.conditions
        }
    )
    attributes = [item_clauses.attributes[index] for index in used]
    sections = {attribute.section: attribute.section for attribute in attributes}
    # A thousand literals do not fit on a page, so that zoom looks at one group at a time.
    groups = sections if level == "literals" and sections else {"all": "All groups"} | sections
    focus = selection.choose("Columns", "group", groups, next(iter(groups)))
    names = [
        *(attribute.family for attribute in attributes),
        *(attribute.name for attribute in attributes),
    ]
    attribute = selection.choose(
        "Clauses that use", "uses", {"any": "Any attribute"} | dict(zip(names, names)), "any"
    )
    order = selection.choose("Sort by", "sort", ORDERS, "weight")
    rows = evidence.search("" if attribute == "any" else attribute, order).assign(fires=table["fires"])
    rows = rows[(rows["bank"] == bank) | (bank == "both")]
    if which == "first":
        rows = rows[:FIRST]
    elif which == "firing":
        rows = rows[rows["fires"]]
    return rows, level, "" if focus == "all" else focus


def _show_clause(run: PurchaseRun, item: str, name: str, customer: str, as_of: pd.Timestamp | None) -> None:
    """Show one clause in words, which of its conditions the customer meets, and how it tested."""
    clause, values = run.item_clauses(item).named(name), run.what_if(customer, as_of).attribute_values(item)
    more = len(clause.conditions) > clause_evidence.MOST_SPOKEN
    st.html(
        text.fill("<b>If</b> {}, <b>add {}</b>.", clause.summary, text.signed(clause.weight))
        if clause.conditions
        else text.fill("{}.", text.sentence(clause.text))
    )
    checks = [(condition.holds(values[condition.attribute]), condition) for condition in clause.conditions]
    failed = sum(not holds for holds, _ in checks)
    if checks and not failed:
        verdict = "It fires"
    else:
        verdict = "1 condition fails" if failed == 1 else f"{failed} conditions fail"
    lines = (
        (
            text.fill(
                "✓ {}" if holds else "<b>✗ {}</b>",
                text.sentence(condition.text) if more or not holds else condition.about.name,
            ),
            condition.about.show(values[condition.attribute]),
        )
        for holds, condition in sorted(checks, key=lambda check: check[0])
    )
    st.container(height=260 if more else "content", border=False).html(
        text.label(f"{verdict} for {customer}") + text.rows(lines)
    )
    st.html(clause_evidence.clause_rates(run.evidence(item), name))
    if examples := clause_evidence.clause_examples(run.evidence(item), name):
        text.note("{}", examples)


def _show_audience(sentences: list[str]) -> None:
    """Show the sentences that say whom the item is for, if there are any."""
    if sentences:
        st.subheader("Who it is for", anchor=False)
        st.html(text.bullets(sentences))
        text.note(
            "From the model’s heaviest clauses for this item. The rates are from the test window, which it "
            "never saw."
        )


def _show_clause_table(run: PurchaseRun, item: str, rows: pd.DataFrame) -> None:
    """Show the heatmap's clauses as a table in words, with downloads of all the item's rules."""
    evidence = run.evidence(item)
    st.subheader("The same clauses in words", anchor=False)
    table = pd.DataFrame(
        {
            "Clause": rows["clause"],
            "Fires": rows["fires"].map({True: "✓", False: ""}),
            "Weight": rows["weight"],
            "Coverage": 100 * rows["coverage"],
            "Lift": clause_evidence.trusted_lift(rows),
            "When all of these hold": rows["text"].map(text.sentence),
        }
    )
    number = partial(st.column_config.NumberColumn, width=75)
    config = {
        "Clause": st.column_config.TextColumn(width=60),
        "Fires": st.column_config.TextColumn(width=50),
        "Weight": number(format="%+.3g"),
        "Coverage": number(
            format="%.0f%%", help="The share of the test window’s customers that it fires for"
        ),
        "Lift": number(format="%.1f×", help=clause_evidence.LIFT_HELP),
        "When all of these hold": st.column_config.TextColumn(width=800),
    }
    tables.show(
        table,
        "clauses",
        row_height=70,
        height=min(460, 40 + 70 * len(table)),
        column_config=config,
        placeholder="–",
    )
    with st.container(horizontal=True):
        for kind, content in (("csv", evidence.to_csv), ("json", evidence.to_json)):
            st.download_button(
                f"All its rules as {kind.upper()}",
                content,
                f"rules-{item}.{kind}",
                on_click="ignore",
                icon=":material/download:",
            )


def _show_how_it_works(run: PurchaseRun, item: str, fired: pd.DataFrame) -> None:
    """Show how clauses make a score, with those that `fired` as the example."""
    if fired.empty:
        return
    heaviest = fired.loc[fired["weight"].abs().idxmax()]
    summary = run.item_clauses(item).named(heaviest["clause"]).summary
    up, down = fired["weight"].clip(lower=0).sum(), fired["weight"].clip(upper=0).sum()
    steps = (
        "Each attribute becomes a few yes-or-no questions, such as “at least 3?”.",
        "In training, the clauses that best predict the next purchases are kept, and each gets a weight.",
        f"Clause {heaviest['clause']} is the heaviest that fires here, because "
        f"{summary}. So it adds {text.signed(heaviest['weight'])}.",
        f"The clauses that fire give {text.signed(up)} for and {text.signed(down)} against, which makes "
        f"{text.signed(up + down)}. Nothing else enters the score.",
    )
    st.expander("How it works", icon=":material/school:").html(text.bullets(steps, "ol"))
