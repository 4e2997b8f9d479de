"""A policy, five customers' emails under it, and everyone's as a file."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import text
from app.common.purchase_pickers import Context
from app.importing.files import fail
from app.lists import download
from app.lists.policy_form import PolicyForm
from whyrec import DataError, Policy, PurchaseRun, SettingError, UnknownNameError, jobs, recipients
from whyrec.render.campaigns import DEFAULT_TEMPLATES, TEMPLATE_LABELS, with_defaults
from whyrec.render.default_examples import example_readers

_NO_EMAIL = {
    "control": "No email: they are in the control group.",
    "suppressed": "No email: they have opted out.",
}


def show(context: Context, controls: Any, run: PurchaseRun) -> None:
    """Show the policy's form, five customers' emails under that policy, and the download."""
    with controls:
        top = context.selection.number("Items in a list", "length", range(1, 101), 6)
    form, templates = PolicyForm(context), _templates_in_url(context)
    side, main = st.columns([1, 3.3], gap="medium")
    with side:
        form.show()
        _show_wording_form(context, templates)
    policy, problem = form.policy, form.problem
    groups = recipients(context.info.name, policy).set_index("customer")["group"]
    readers = groups.reindex(example_readers(run.data)).dropna()
    try:
        sent = readers.index[readers == "sent"]
        lists = pd.concat(run.lists(sent, top, policy=policy, voice="shopper", templates=templates))
    except (DataError, SettingError, UnknownNameError) as error:
        problem = problem or str(error)
    with main:
        if problem:
            fail(problem)
            return
        limits = run.check_policy(policy, top)
        _show_headline(run, policy, groups, int(limits.allowed.sum()))
        for warning in limits.warnings:
            st.warning(text.markdown(warning), icon=":material/warning:")
        download.show(context, controls, run, policy, top, templates)
        emails = (
            _email_html(run, one, group, lists[lists["customer"] == one], policy, top)
            for one, group in readers.items()
        )
        st.html(text.cards(emails, 160))


@st.cache_data(show_spinner="Measuring the policy", max_entries=200)
def _policy_cost(run_id: str, created: str, fields: dict[str, Any]) -> dict[str, float]:
    """Measure the policy with these `fields`. `created` tells a retrained run from the one it replaced."""
    return jobs.shared_run(run_id).policy_cost(Policy(**fields), voice="shopper")


def _show_headline(run: PurchaseRun, policy: Policy, groups: pd.Series, allowed: int) -> None:
    """Say for how many customers lists are ready, and what the policy costs."""
    sizes, words = groups.value_counts(), {"control": "held out", "suppressed": "opted out"}
    others = " and ".join(f"{sizes[group]:,} {said}" for group, said in words.items() if sizes[group])
    opening = text.fill(
        "Lists are ready for <b>{}</b>{}",
        text.count(sizes["sent"], "customer"),
        text.only_if(others, f" (with {others})"),
    )
    if (rules := replace(policy, suppress=(), control=0)) == Policy():
        text.lead("{}. Set a policy, and watch five of their emails change.", opening)
        return
    ready = text.fill("{}, from {}.", opening, text.count(allowed, "allowed item"))
    cost = _policy_cost(run.id, run.created, vars(rules)) if policy.new_at_least <= 12 else {}
    if not cost.get("before", 0) > 0:
        text.lead("{}", ready)
        return
    change = cost["after"] - cost["before"]
    verdict = f"{'costs' if change < 0 else 'gains'} {abs(change) / cost['before']:.0%}"
    text.lead(
        "{} The policy <b>{}</b> in validation MAP@12: a change of {} (95% interval {} to {}) over {}.",
        ready,
        "makes no clear difference" if cost["low"] <= 0 <= cost["high"] else verdict,
        *(f"{value:+.3f}".replace("-", "−") for value in (change, cost["low"], cost["high"])),
        text.count(int(cost["customers"]), "returning customer"),
    )


def _email_html(
    run: PurchaseRun, customer: str, group: str, rows: pd.DataFrame, policy: Policy, top: int
) -> Markup:
    """Return one customer's list as an email, with what was left out of it and why."""

    def lines(names: pd.Series, notes: pd.Series) -> Markup:
        return text.join(
            text.fill('<p>{}<span class="wr-note">{}</span></p>', *pair) for pair in zip(names, notes)
        )

    body = lines(rows["name"], rows["reasons"]) or text.fill(
        '<p class="wr-note">{}</p>', _NO_EMAIL.get(group, "Nothing is left for them.")
    )
    if group == "sent" and len(gone := run.left_out(customer, policy, top, voice="shopper")):
        body += text.fill(
            "<details><summary>{} left out</summary>{}</details>",
            len(gone),
            lines(gone["name"], gone["reason"].map(text.sentence)),
        )
    visits = run.data.purchases_of(customer)["date"].dt.date.nunique()
    return text.panel(
        text.count(visits, "visit"), f"To {customer}", text.fill('<div class="wr-mail">{}</div>', body)
    )


def _templates_in_url(context: Context) -> dict[str, str]:
    """Return the visitor's own templates, each of which is in the URL as kind=words."""
    given = (entry.partition("=") for entry in context.selection.many("wording"))
    return {kind: words for kind, _, words in given if kind in DEFAULT_TEMPLATES}


def _show_wording_form(context: Context, templates: dict[str, str]) -> None:
    shown = with_defaults(templates)

    def store() -> None:
        typed = {kind: st.session_state[f"wording-{kind}"] for kind in DEFAULT_TEMPLATES}
        changed = {kind: words for kind, words in typed.items() if words != shown[kind]}
        context.selection.set(
            "wording",
            *(f"{kind}={words}" for kind, words in (templates | changed).items()),
        )

    with st.expander("Wording"):
        text.note("Reword or translate. An empty line is never used.")
        for kind, words in shown.items():
            st.session_state[f"wording-{kind}"] = words
            st.text_input(TEMPLATE_LABELS[kind], key=f"wording-{kind}", on_change=store)
