"""Auditing ranking quality for each group of customers."""

from collections.abc import Hashable, Iterable
from itertools import pairwise

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import unknown
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features

BUYERS, TASTE = "buyers", "taste"
SMALL = 30
# Resampling fewer would give an interval that is far too narrow.
TOO_FEW = 5
# The best sellers are this share of the catalogue.
BEST_SELLERS = 0.1
_MOST_GROUPS = 30
_Groups = Iterable[tuple[Hashable, pd.DataFrame]]
_COLUMNS = ["group", "customers", "map@12", "low", "high", "coverage", "best_sellers", "small"]


def attributes(data: PurchaseData) -> list[str]:
    """Return the attributes that customers can be grouped by: "buyers", then their own columns."""
    return list(dict.fromkeys([BUYERS, *data.customers]))


def groups(data: PurchaseData, customers: np.ndarray, day: int, attribute: str) -> pd.Categorical:
    """Return each customer's group by `attribute` as it stood on `day`, with the groups in display order."""
    if attribute not in attributes(data):
        raise unknown("attribute of the customers", attribute, attributes(data))
    if attribute not in data.customers:
        return _group_by_visits(Histories.before(data, customers, day))
    column = data.customers[attribute].iloc[customers]
    if column.dtype == float and column.nunique() > 6:
        found = _group_by_quartile(column)
    else:
        is_number = column.dtype == float
        names = column.map("{:g}".format, na_action="ignore") if is_number else column.astype("str")
        common = names.value_counts().index.tolist()
        if len(common) > _MOST_GROUPS:
            common = [*common[: _MOST_GROUPS - 1], "(all others)"]
            names = names.where(names.isin(common) | names.isna(), common[-1])
        found = pd.Categorical(names, common)
    return found.add_categories("(unknown)").fillna("(unknown)").remove_unused_categories()


def _group_by_visits(histories: Histories) -> pd.Categorical:
    visits = np.bincount(histories.customer_of[histories.is_first_of_visit], minlength=len(histories))
    middle = int(np.median(visits[visits > 1])) if (visits > 1).any() else 2
    light = "2 visits" if middle == 2 else f"2 to {middle} visits"
    names = ["new (1 visit)", f"light ({light})", f"heavy ({middle + 1} or more visits)"]
    return pd.Categorical.from_codes((visits > 1).astype(int) + (visits > middle), names)


def _group_by_quartile(column: pd.Series) -> pd.Categorical:
    """Cut a numeric column into bands of about a quarter each, at round numbers."""
    cuts = sorted({float(f"{cut:.2g}") for cut in column.quantile([0.25, 0.5, 0.75])})
    inner = [f"{low:,.10g} to under {high:,.10g}" for low, high in pairwise(cuts)]
    names = [f"under {cuts[0]:,.10g}", *inner, f"{cuts[-1]:,.10g} or more"]
    return pd.cut(column.to_numpy(), [-np.inf, *cuts, np.inf], right=False, labels=names)


def by_attribute(data: PurchaseData, cases: pd.DataFrame, day: int, attribute: str) -> _Groups:
    """Split the `cases` of a test window that began on `day` by an attribute of the customers."""
    return cases.groupby(groups(data, cases["customer"].to_numpy(), day, attribute), observed=True)


def by_taste(features: Features, cases: pd.DataFrame, day: int) -> _Groups:
    """Yield the label and cases of each of the largest tastes. A customer may have several, or none."""
    tastes = features.basket.tastes
    has = tastes.counts(Histories.before(features.data, cases["customer"].to_numpy(), day)).toarray() > 0
    for taste in np.argsort(-has.sum(axis=0), kind="stable")[:_MOST_GROUPS]:
        if has[:, taste].any():
            yield tastes.listed[taste].label, cases[has[:, taste]]


def audit(grouped: _Groups, catalogue: int) -> pd.DataFrame:
    """Return each group's MAP@12 with its interval, its coverage and its share of best sellers.

    `catalogue` is the catalogue's size, and a catalogue has its best sellers first.
    """
    rows = []
    for group, own in grouped:
        quality, places = bootstrap_mean(own["map@12"], own["customer"]), np.concatenate(own["top"].tolist())
        places = places[(places >= 0) & (places < catalogue)]
        leading = np.count_nonzero(places < np.ceil(BEST_SELLERS * catalogue)) / max(1, len(places))
        interval = (quality["low"], quality["high"]) if len(own) >= TOO_FEW else (0.0, 1.0)
        coverage = len(np.unique(places)) / catalogue
        rows.append((group, len(own), quality["value"], *interval, coverage, leading, len(own) < SMALL))
    return pd.DataFrame(rows, columns=_COLUMNS)
