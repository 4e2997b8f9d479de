"""What the emails earned against the control group, or how small a lift the shop could detect."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from app.common import plots, tables, text
from app.common.purchase_pickers import Context
from whyrec import DataError, detectable_lift, is_read_only, lift, open_policy, save_policy
from whyrec.render.campaigns import LIFT_LABELS, USUAL_CONTROL, outlook
from whyrec.render.charts import campaigns
from whyrec.render.formats import day_words

_SHARES, _WEEKS = (0.05, 0.1, 0.2, 0.3, 0.5), 4


def show(context: Context) -> None:
    """Show the measured lift, or what could be measured if there is none yet."""
    st.subheader("Did it pay?", anchor=False)
    try:
        table = lift(context.info.name)
    except DataError as error:
        _show_outlook(context, str(error))
    else:
        _show_measured(context, table)


def _value(measure: str, value: float, sign: str = "") -> str:
    """Format one customer's value of a measure. The buyers are a share, and a change in it is in points."""
    if measure == "buyers" and sign:
        return f"{100 * value:+.1f} pts".replace("-", "−")
    style = {"buyers": ".1%", "orders": ".3f"}.get(measure, ",.2f")
    return f"{value:{sign}{style}}".replace("-", "−")


def _show_measured(context: Context, table: pd.DataFrame) -> None:
    about, table = table.attrs, table.dropna()
    main, sizes = table.iloc[-1], about["customers"]
    measure = main["measure"]
    change = "raised" if main["low"] > 0 else "lowered" if main["high"] < 0 else "made no clear difference to"
    text.lead(
        "From {} to {}, the emails <b>{} {}</b>: {} for each customer (95% interval {} to {}).",
        day_words(about["since"]),
        day_words(about["until"]),
        change,
        measure,
        *(_value(measure, main[column], "+") for column in ("difference", "low", "high")),
    )
    left, right = st.columns(2, gap="large")
    with left:
        plots.show(campaigns.lift(table), "lift", "Each measure's lift, with its interval")
    with right:
        rows = [
            {
                "Measure": LIFT_LABELS[row.measure],
                "Sent": _value(row.measure, row.sent),
                "Held out": _value(row.measure, row.control),
                "Difference": _value(row.measure, row.difference, "+"),
                "95% interval": " to ".join(_value(row.measure, end, "+") for end in (row.low, row.high)),
            }
            for row in table.itertuples()
        ]
        tables.show(pd.DataFrame(rows), "lift", table, height="content")
        text.note(
            "{} were sent lists, and {} were held out at random. Each counts from their first lists. "
            "Revenue is net of returns, and at the usual prices where the sales had no amounts. {}",
            text.count(sizes["sent"], "customer"),
            f"{sizes['control']:,}",
            outlook(context.info.name),
        )


def _show_outlook(context: Context, why: str) -> None:
    """Say why nothing is measured yet, and show what control groups of several sizes could detect."""
    name = context.info.name
    text.lead("{}", why)
    try:
        found = detectable_lift(name, 0.5, 7 * _WEEKS).dropna()
    except DataError:
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        plots.show(
            campaigns.detectable(found, _SHARES), "detectable", "The smallest lift for each share held out"
        )
    with right:
        text.note(
            "Many of those who buy after an email would have bought anyway. To tell what the emails add, "
            "some customers must be sent none, from the first week on. They are chosen at random, and stay "
            "the same."
        )
        text.note(
            "A lift of the size in the chart would show four times in five, going by the last {} weeks.",
            _WEEKS,
        )
        if (saved := open_policy(name)).control:
            text.note("The saved policy holds out {}%.", f"{100 * saved.control:.3g}")
        elif not is_read_only() and st.button(f"Hold out {USUAL_CONTROL:.0%} from now on", type="primary"):
            save_policy(name, replace(saved, control=USUAL_CONTROL))
            st.rerun()
