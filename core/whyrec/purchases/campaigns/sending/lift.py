"""What the lists earned: those who were sent them against the control group."""

import numpy as np
import pandas as pd
import scipy  # It loads scipy.stats at first use, which spares every process half a second.
from scipy.special import ndtri

from whyrec.arguments import Count, Date, Name, public
from whyrec.data.dates import as_date, day_number, day_text
from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.undone_sales import shares_kept
from whyrec.errors import DataError
from whyrec.purchases.campaigns.policy import ControlShare, Policy
from whyrec.purchases.campaigns.saved_policy import open_policy, open_shop
from whyrec.purchases.campaigns.sending.recipients import SUPPRESSED, groups_of
from whyrec.store.policies import read_groups

USUAL_CONTROL, USUAL_DAYS = 0.1, 28
# The standard errors that a lift must span for a 95% interval to show it four times in five.
_DETECTABLE = ndtri(0.975) + ndtri(0.8)


def outcomes(data: PurchaseData, customers: pd.Series, starts: np.ndarray | int, stop: int) -> pd.DataFrame:
    """Return [buyers, orders, revenue] for each customer, by id, on the days from their start to `stop`.

    The purchases are net of returns. Where the sales had no amounts, a unit counts at its usual price.
    """
    row_of = np.full(len(data.customers) + 1, -1)
    # A customer who sent everything back may have left the dataset, and takes the spare last place.
    row_of[positions_in(data.customers.index, customers)] = np.arange(len(customers))
    rows = row_of[data.customer_of]
    first = np.r_[np.broadcast_to(starts, len(customers)), stop][rows]
    during = np.flatnonzero((data.day_of >= first) & (data.day_of < stop))
    lines = data.details.reindex(index=during, columns=["quantity", "amount", "order"])
    usual = lines["quantity"].fillna(1) * data.prices.to_numpy()[data.item_of[during]]
    amounts = lines["amount"].fillna(usual) * shares_kept(data, during)
    is_further_line = lines[["order"]].assign(row=rows[during], day=data.day_of[during]).duplicated()
    orders = np.bincount(rows[during], ~is_further_line, len(customers))
    revenue = np.bincount(rows[during], amounts.fillna(0), len(customers))
    has_prices = data.prices.notna().any() or amounts.notna().any()
    return pd.DataFrame(
        {"buyers": 1.0 * (orders > 0), "orders": orders, "revenue": revenue if has_prices else np.nan}
    )


def compare_groups(values: pd.DataFrame, is_control: np.ndarray) -> pd.DataFrame:
    """Return [measure, sent, control, difference, low, high] for each column of `values`.

    The variance is pooled. A small control group's own would miss the few customers who spend most.
    """
    sent, control = values[~is_control], values[is_control]
    freedom, difference = len(values) - 2, sent.mean() - control.mean()
    pooled = (len(sent) * sent.var(ddof=0) + len(control) * control.var(ddof=0)) / freedom
    margin = scipy.stats.t.ppf(0.975, freedom) * np.sqrt(pooled * (1 / len(sent) + 1 / len(control)))
    means = {"sent": sent.mean(), "control": control.mean(), "difference": difference}
    table = pd.DataFrame(means | {"low": difference - margin, "high": difference + margin})
    return table.rename_axis("measure").reset_index()


@public
def lift(dataset: Name, since: Date = None) -> pd.DataFrame:
    """Measure what the lists earned, against the control group that `Policy(control=...)` held out.

    Each customer counts from their first lists, and stays in their group even if they unsubscribe. The
    measure ends with the sales, or where the control group's share was changed.

    The interval is Student's, with pooled variance. Where the sales have no order numbers, an order is a day
    with a purchase.

    Args:
        dataset: A dataset of purchases, to which the sales since the lists have been added.
        since: The first day to count. By default, that of the first lists with the latest control group.

    Returns:
        `[measure, sent, control, difference, low, high]`, each for one customer, with the difference's 95%
        interval. The measures are the share of "buyers", their "orders", and "revenue" net of returns, which
        is NaN without prices. `attrs` has the days `since` and `until`, and each group's `customers`.

    Raises:
        DataError: There is nothing to measure yet. It says how small a lift this shop could detect.

    Examples:
        >>> table = whyrec.lift("shop", since="2024-03-01")  # doctest: +SKIP
    """
    data, start = open_shop(dataset), None if since is None else day_number(as_date(since))
    records = read_groups(data.info)
    shares = records.groupby("day")["share"].first()
    shares = shares[shares != shares.shift()]
    ends = np.r_[shares.index[1:], np.inf]
    running = shares.to_numpy() > 0
    if start is None:
        chosen = np.flatnonzero(running & (shares.index <= data.last_day))[-1:]
    else:
        chosen = np.flatnonzero(running & (ends > start))[:1]
    if not running.any():
        raise DataError(f"No lists have been sent with a control group. {outlook(dataset)}")
    if len(chosen):
        began, stop = int(shares.index[chosen[0]]), int(min(ends[chosen[0]], data.last_day + 1))
        start = began if start is None else max(start, began)
    if not len(chosen) or start is None or start >= stop:
        raise DataError(
            f"The sales end on {day_text(data.last_day)}, and none in that period followed lists with a "
            f"control group. Add the later sales. {outlook(dataset)}"
        )
    members = records[records["day"].between(began, stop - 1)]
    is_control = members["control"].to_numpy(bool)
    sizes = {"sent": int((~is_control).sum()), "control": int(is_control.sum())}
    if min(sizes.values()) < 2:
        raise DataError(
            f"{sizes['control']} of {len(members):,} customers were held out. Each group needs two."
        )
    values = outcomes(data, members["customer"], members["day"].clip(start).to_numpy(), stop)
    table = compare_groups(values, is_control)
    table.attrs = {"since": day_text(start), "until": day_text(stop - 1), "customers": sizes}
    return table


@public
def detectable_lift(
    dataset: Name, control: ControlShare | None = None, days: Count = USUAL_DAYS
) -> pd.DataFrame:
    """Say how small a lift `whyrec.lift` would show four times in five, before anything is sent.

    It takes the coming days to be like the dataset's last, for the customers who may be sent lists.

    Args:
        dataset: A dataset of purchases.
        control: The share to hold out. By default the saved policy's, or else 0.1.
        days: How long the lists would be sent for.

    Returns:
        `[measure, usual, difference, share]`: a customer's usual value in so many days, the smallest
        difference, and that as a share of the usual value.

    Examples:
        >>> smallest = whyrec.detectable_lift("shop", control=0.2)
    """
    data, control = open_shop(dataset), control or open_policy(dataset).control or USUAL_CONTROL
    start, reachable = (
        max(data.last_day + 1 - days, data.first_day),
        (groups_of(data, Policy()) != SUPPRESSED).to_numpy(),
    )
    # Those who first bought in these days would all count as buyers.
    earlier = data.customers.index[reachable & (np.arange(len(reachable)) < data.customers_before(start))]
    values = outcomes(data, earlier, start, data.last_day + 1)
    if values["buyers"].sum() < 2:
        raise DataError(f"Too few customers came back in the last {days:,} days to say what lift could show.")
    difference = _DETECTABLE * values.std() / np.sqrt(reachable.sum() * control * (1 - control))
    table = pd.DataFrame(
        {"usual": values.mean(), "difference": difference, "share": difference / values.mean()}
    )
    table = table.rename_axis("measure").reset_index()
    table.attrs = {"control": control}
    return table


def outlook(dataset: str, control: float | None = None) -> str:
    """Say in a sentence how small a lift a shop could detect, or why that is not known."""
    try:
        table = detectable_lift(dataset, control)
    except DataError as error:
        return str(error)
    *others, last = (f"{row.share:.0%} in {row.measure}" for row in table.dropna().itertuples())
    return (
        f"With {100 * table.attrs['control']:.3g}% held out, {USUAL_DAYS} days could show a lift of about "
        f"{', '.join(others)} or {last}, and seldom a smaller one."
    )
