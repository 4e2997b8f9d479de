"""A policy, five customers' emails under it, and everyone's as a file."""

from typing import Any

import pandas as pd
import streamlit as st
from markupsafe import Markup

from app.common import remedies, text, waiting
from app.common.purchase_pickers import Context
from app.importing.files import fail
from app.lists import policy_form
from whyrec import Policy, PurchaseRun, SettingError, UnknownNameError, jobs
from whyrec.render.campaigns import DEFAULT_TEMPLATES, TEMPLATE_LABELS
from whyrec.render.default_examples import example_readers

_FILES = {"rows": "CSV, a row for each item", "merge": "CSV, a row for each customer", "parquet": "Parquet"}


def show(context: Context, controls: Any, run: PurchaseRun) -> None:
    """Show the policy's form, five customers' emails under that policy, and the download."""
    selection = context.selection
    with controls:
        top = selection.number("Items in a list", "length", range(1, 101), 6)
    policy, templates = policy_form.current_policy(context), _templates_in_url(context)
    side, main = st.columns([1, 2.6], gap="large")
    customers = list(example_readers(run.data))
    try:
        lists = pd.concat(run.lists(customers, top, policy=policy, voice="shopper", templates=templates))
    except (SettingError, UnknownNameError) as error:
        lists = None
        with main:
            fail(str(error))
    with side:
        shown = [] if lists is None else lists["item"].tolist()
        policy_form.PolicyForm(context, policy).show([*shown, *run.catalogue[:100]])
        _show_wording_form(context, templates)
    if lists is None:
        return
    _show_headline(run, policy, top)
    with main:
        _show_download(context, run, policy, top, templates)
        st.html(
            text.cards(
                (_email_html(run, one, lists[lists["customer"] == one], policy, top) for one in customers),
                235,
            )
        )
        text.note("No one is offered what they sent back, or what they own if people rarely buy it twice.")


@st.cache_data(show_spinner="Measuring the policy", max_entries=200)
def _policy_cost(run_id: str, created: str, fields: dict[str, Any]) -> dict[str, float]:
    """Measure the policy with these `fields`. `created` tells a retrained run from the one it replaced."""
    return jobs.shared_run(run_id).policy_cost(Policy(**fields), voice="shopper")


def _show_headline(run: PurchaseRun, policy: Policy, top: int) -> None:
    """Say for how many customers lists are ready, and what the policy costs."""
    limits = run.check_policy(policy, top)
    opening = text.fill("Lists are ready for <b>{}</b>", text.count(len(run.data.customers), "customer"))
    if policy == Policy():
        text.lead("{}. Set a policy, and watch five of their emails change.", opening)
        return
    ready = text.fill(
        "{}, from {}. {}", opening, text.count(int(limits.allowed.sum()), "allowed item"), limits.shortfall
    )
    cost = _policy_cost(run.id, run.created, vars(policy)) if policy.new_at_least <= 12 else {}
    if not cost.get("before", 0) > 0:
        text.lead("{}", ready)
        return
    change, low, high = (
        value / cost["before"] for value in (cost["after"] - cost["before"], cost["low"], cost["high"])
    )
    verdict = (
        "makes no clear difference"
        if low <= 0 <= high
        else f"{'costs' if change < 0 else 'gains'} {abs(change):.0%}"
    )
    text.lead(
        "{} The policy <b>{}</b> in validation MAP@12, which is for lists of 12: from {} to {}.",
        ready,
        verdict,
        f"{cost['before']:.3f}",
        f"{cost['after']:.3f}",
    )


def _email_html(run: PurchaseRun, customer: str, rows: pd.DataFrame, policy: Policy, top: int) -> Markup:
    """Return one customer's list as an email, with what was left out of it and why."""

    def lines(names: pd.Series, notes: pd.Series) -> Markup:
        return text.join(
            text.fill('<p>{}<span class="wr-note">{}</span></p>', *pair) for pair in zip(names, notes)
        )

    body = lines(rows["name"], rows["reasons"]) or text.fill(
        '<p class="wr-note">{}</p>', "Nothing is left for them."
    )
    if len(gone := run.left_out(customer, policy, top, voice="shopper")):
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
    def store() -> None:
        typed = {kind: st.session_state[f"wording-{kind}"] for kind in DEFAULT_TEMPLATES}
        context.selection.set(
            "wording",
            *(f"{kind}={words}" for kind, words in typed.items() if words != DEFAULT_TEMPLATES[kind]),
        )

    with st.expander("Wording"):
        text.note("Reword or translate. An empty line is never used.")
        for kind, words in (DEFAULT_TEMPLATES | templates).items():
            st.session_state[f"wording-{kind}"] = words
            st.text_input(TEMPLATE_LABELS[kind], key=f"wording-{kind}", on_change=store)


def _show_download(
    context: Context, run: PurchaseRun, policy: Policy, top: int, templates: dict[str, str]
) -> None:
    """Show the button that makes everyone's lists as a file, or that downloads the file once made."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        shape = context.selection.choose("Everyone’s lists, as", "file", _FILES, "rows", width=260)
        suffix: Any = ".parquet" if shape == "parquet" else ".csv"
        options = {"top": top, "voice": "shopper", "templates": templates, "wide": shape == "merge"}
        job = jobs.WriteLists(run=run, suffix=suffix, policy=policy, options=options)
        status = jobs.find(job)
        if status and (file := status.result):
            size = text.amount(file.stat().st_size, text.BYTES)
            st.download_button(
                f"Download ({size})",
                file.read_bytes,
                f"lists{suffix}",
                type="primary",
                icon=":material/download:",
                on_click="ignore",
            )
        elif not (status and status.active) and st.button(
            "Make the file", type="primary", icon=":material/draft:"
        ):
            status = jobs.submit(job, again=True)
    if status and status.active:
        waiting.follow("Everyone’s lists", status)
    elif status and status.error:
        fail(remedies.error_text(status.error))
