"""Whether the sales and the stock are recent enough to send lists from."""

from datetime import date

import numpy as np

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.dates import day_date
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.purchases.campaigns.policy import Policy

STOCK_DAYS = 7
# Enough for a week in which the shop was closed, and the weekends around it.
_LEAST_SALES_DAYS = 14


def days_since(day: str | date) -> int:
    return (date.today() - date.fromisoformat(str(day))).days


def usual_max_age(data: PurchaseData) -> int:
    """Return the age in days past which a shop's last purchase means that an export is missing.

    It is a fortnight, or three times a long gap between the days with sales, where the shop sells seldom.
    """
    gaps = np.diff(np.flatnonzero(np.bincount(data.day_of - data.first_day)))
    return max(_LEAST_SALES_DAYS, int(3 * np.quantile(gaps, 0.9)) if len(gaps) else 0)


def stale_sales(data: PurchaseData, max_age: int | None = None) -> str:
    """Return a sentence if the last purchase is over `max_age` days old, and otherwise empty text."""
    last, limit = day_date(data.last_day).date(), usual_max_age(data) if max_age is None else max_age
    if days_since(last) <= limit:
        return ""
    return f"The last purchase is of {last}, over {limit} days ago, so an export seems to be missing."


def stale_export(info: DatasetInfo, data: PurchaseData, max_age: int | None = None) -> str:
    """Return a sentence if the export that `info` has just read is that old, and otherwise empty text."""
    last, limit = info.reading and info.reading.last, usual_max_age(data) if max_age is None else max_age
    if not last or days_since(last) <= limit:
        return ""
    return f"The export ends on {last}, over {limit} days ago, and was added before. The new one is missing."


def check_stock_age(policy: Policy | None) -> None:
    """Raise if a policy's stock was counted too long ago to be trusted."""
    if policy and policy.stock_date and (age := days_since(policy.stock_date)) > STOCK_DAYS:
        raise DataError(
            f"The stock is of {policy.stock_date}, {age:,} days ago. "
            f"Give stock from the last {STOCK_DAYS} days."
        )
