"""Who bought, and what, where an id is missing, rounded, shared by guests or spelled in two ways."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from whyrec.data.ids import positions_in
from whyrec.errors import DataError, Remedy
from whyrec.importers.sales.columns import column_contents
from whyrec.importers.sales.rows import SalesRows
from whyrec.importers.tables.value_parsing import (
    UNROUND,
    as_ids,
    as_text,
    factorize,
    from_codes,
    is_blank,
    is_rounded,
)

_PLACEHOLDER = (
    r"0+|-1|none|not specified|(guest|anonymous|unknown|walk.?in|cash)\W?(customer|user|checkout|sales?)?"
    r"|(counter|default|no|pos|retail) (customer|sales?)|(guest|anonymous|no.?e?mail)@.*|gast(kunde)?"
    "|barverkauf|laufkund(e|schaft)|invit(é|ado)|consumidor final|client de passage|käteisasiakas"
    "|kontantkunde?"
)


def read_customer_ids(rows: SalesRows) -> tuple[pd.Series, list[str]]:
    """Return each row's customer id, and the ids among those that all guests share.

    A row with no id of its own goes by its email, or else by its customer's name.
    """
    log, options = rows.log, rows.options
    written = _fill_down_groups(rows, rows.fill_from_order(rows.column("customer"), "customer"))
    ids, merged = _merge_email_cases(as_text(written, as_ids))
    log.note(merged, "customers whose email comes in several letter cases")
    infers = options.guests is None or (options.guests and "guests" in options.inherited)
    guests = [*filter(None, [options.guests]), *(options.formats.get("guests", []) if infers else [])]
    rounded = _rounded_rows(ids)
    ids, others = ids.mask(rounded) if rounded.any() else ids, None
    for role, clean in (("email", lambda values: values.str.lower()), ("customer_name", _real_names)):
        if rows.has(role):
            column = as_text(rows.fill_from_order(rows.column(role), role.replace("_", " ")), clean)
            if role == "email":
                guests += _placeholder_ids(ids, column, any_id=True) if infers else []
                ids = ids.mask(ids.isin(guests) & column.notna())
            ids, count = _fill_missing_ids(ids, column)
            log.note(count, f"rows with no customer id of their own, told apart by {role.split('_')[-1]}")
            others = column if others is None else others
    known = None if options.dataset is None else options.dataset.customers.index
    if known is not None and written.isna().all() and ids.nunique() >= 5 and not ids.isin(known).any():
        fault = (
            f"{log.columns['customer'][0]!r} is empty, so every customer in {rows.table.label} would be new."
        )
        raise DataError(f"{fault} Export it as the first was.")
    ids = _settle_rounded(rows, "customer", ids, others, rounded, known)
    for crowd in _crowd_ids(rows, ids, known) if infers else ():
        if crowd not in guests:
            guests.append(crowd)
            doubt = f"Customer {crowd!r} was taken for the id that all guests share."
            log.warn(f"{doubt} If it is one person, ", Remedy("guests", ""), ".")
    log.formats["guests"] = guests = list(dict.fromkeys(guests))
    log.options["guests"] = options.guests if options.guests is not None else next(iter(guests), None)
    return ids, guests


def read_item_ids(
    rows: SalesRows, names: pd.Series | None, item_ids: Callable[[pd.Series], pd.Series]
) -> tuple[pd.Series, np.ndarray]:
    """Return each row's item id, or its name where it has none, and a mask of the rows that had none."""
    ids, dataset = as_text(rows.column("item"), item_ids), rows.options.dataset
    rounded, uncoded = _rounded_rows(ids), ids.isna().to_numpy()
    if names is not None:
        uncoded = uncoded | ids.isin(_placeholder_ids(ids, names)).to_numpy()
        ids, _ = _fill_missing_ids(ids.mask(uncoded | rounded), names)
        if dataset is not None:
            by_name = dataset.items["name"].drop_duplicates(keep=False)
            by_name = by_name[~by_name.isin(dataset.items.index) & by_name.isin(names[uncoded | rounded])]
            ids = _renamed(ids, pd.Series(by_name.index, by_name.array))
    known = None if dataset is None else dataset.items.index
    return _settle_rounded(rows, "item", ids, names, rounded, known), uncoded


def _real_names(names: pd.Series) -> pd.Series:
    return names.mask(names.str.fullmatch(_PLACEHOLDER, case=False))


def _rounded_rows(ids: pd.Series) -> np.ndarray:
    codes, values = factorize(ids)
    return np.append(is_rounded(values), False)[codes]


def _renamed(ids: pd.Series, new: pd.Series) -> pd.Series:
    """Return `ids`, with each one that is in the index of `new` replaced by its value there."""
    return as_text(ids, lambda values: values.map(new).astype("str").fillna(values)) if len(new) else ids


def _settle_rounded(
    rows: SalesRows,
    role: str,
    ids: pd.Series,
    names: pd.Series | None,
    rounded: np.ndarray,
    known: pd.Index | None,
) -> pd.Series:
    """Warn that the `rounded` rows go by their `names`, or raise if those cannot tell who or what they are.

    Where the first import went by names, a later file with whole ids goes by them too.
    """
    by_name = rows.options.formats.get(f"{role}s_by_name", False)
    if by_name and known is not None and names is not None:
        pairs = pd.DataFrame({"id": ids, "name": names}).dropna().drop_duplicates("id").astype("str")
        pairs = pairs[~pairs["id"].isin(known) & pairs["name"].isin(known)]
        ids = _renamed(ids, pairs.set_index("id")["name"])
    if not rounded.any():
        return ids
    lost = rounded & (True if names is None else ids.isna().to_numpy())
    if known is not None and not by_name:
        lost = lost | (rounded & ~ids.isin(known).to_numpy())
    row = int(lost.argmax() if lost.any() else rounded.argmax())
    fault = f"A spreadsheet has rounded the {role} ids, such as {str(rows.column(role).iloc[row])!r}"
    if lost.any():
        raise DataError(f"{fault} at {rows.table.place(row)}, so they cannot be told apart. {UNROUND}")
    rows.log.formats[f"{role}s_by_name"] = by_name or known is None
    rows.log.warn(f"{fault}, so {rounded.sum():,} rows were told apart by name or email. {UNROUND}")
    return ids


def _fill_down_groups(rows: SalesRows, column: pd.Series) -> pd.Series:
    """Fill a customer down, where rows are grouped by customer and only each group's first row names them."""
    named = column.notna()
    if named.all() or not named.iloc[0]:
        return column
    is_grouped = rows.options.formats.get("grouped")
    if is_grouped is None and rows.options.dataset is None:
        # Mostly anonymous sales look the same, but come in order of time.
        dates = pd.Series(rows.dates).dropna()
        is_timeline = dates.is_monotonic_increasing or dates.is_monotonic_decreasing
        is_grouped = 5 <= named.sum() == column.nunique() < len(column) / 2 and not is_timeline
    if not is_grouped:
        return column
    rows.log.formats["grouped"] = True
    rows.log.note((~named).sum(), "rows that take their customer from the first row of their group")
    return column.ffill()


def _merge_email_cases(column: pd.Series) -> tuple[pd.Series, int]:
    """Put each email that comes in several letter cases in small letters, and count those emails."""
    codes, values = factorize(column)
    emails = values[values.str.contains("@", regex=False)].str.lower()
    several = emails[emails.duplicated(keep=False)]
    if several.empty:
        return column, 0
    return from_codes(codes, several.combine_first(values)), several.nunique()


def _placeholder_ids(ids: pd.Series, others: pd.Series, any_id: bool = False) -> list[str]:
    """Return the ids such as 0 that go with more of `others` than any real id does, and so stand for none.

    With `any_id`, so does an id of any name that goes with far more.
    """
    codes, values = factorize(ids)
    suspects = values.index[values.str.fullmatch(_PLACEHOLDER, case=False) | is_blank(values)]
    if suspects.empty and not any_id:
        return []
    pairs = pd.DataFrame({"id": codes, "other": factorize(others)[0]})
    partners = pairs[(pairs >= 0).all(axis=1)].drop_duplicates()["id"].value_counts()
    if any_id and len(partners) > 1 and partners.iloc[0] >= max(5, 4 * partners.iloc[1]):
        suspects = suspects.union(partners.index[:1])
    usual = max([1, *partners.drop(suspects, errors="ignore").nlargest(1).clip(upper=2)])
    return [values[code] for code in suspects if partners.get(code, 0) > usual]


def _crowd_ids(rows: SalesRows, ids: pd.Series, known: pd.Index | None) -> list[str]:
    """Return the ids that seem to stand for many people, among those that are not `known` customers.

    A word such as "guest" does. Among customers numbered 1, 2, 3, an id of 0 needs twice any other's rows.
    """
    codes, values = factorize(ids)
    counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values)))
    is_crowd = values.str.fullmatch(_PLACEHOLDER, case=False) & (counts > 0)
    is_zero = is_crowd & values.str.fullmatch("0+")
    if (
        is_zero.any()
        and pd.Index(values).append([] if known is None else known).str.fullmatch(r"0*[1-9]\d?").any()
    ):
        is_crowd &= ~is_zero | (counts >= max(2 * counts[~is_crowd].max(), 20))
    busiest = counts[~is_crowd & (counts > 0)].nlargest(5)
    if len(busiest) == 5:
        is_crowd[_busy_crowds(rows, codes, values, busiest)] = True
    found = values[is_crowd]
    return list(found if known is None else found[positions_in(known, found) < 0])


def _busy_crowds(rows: SalesRows, codes: np.ndarray, values: pd.Series, counts: pd.Series) -> list[int]:
    """Return those of the busiest ids that are crowds, whatever they are called. Warn of one that may be.

    A crowd has a tenth of all rows. It also has four times the next id's, on twice its days or on nearly all,
    or over five days far more orders in each, or a word for its id where all others have a number or email.
    """
    if counts.iloc[0] < (fewest := max(len(codes) / 10, 20)):
        return []
    dates, orders = rows.dates.astype("datetime64[D]"), rows.dates if rows.order is None else rows.order
    days = np.array([len(pd.unique(dates[codes == code])) for code in counts.index])
    orders_a_day = [len(pd.unique(orders[codes == code])) for code in counts.index] / days
    words = values.index[~values.str.contains(r"[\d@]")]
    crowds, doubtful = [], []
    for rank in (3, 2, 1):
        if counts.iloc[rank - 1] < fewest:
            continue
        top, ratio = counts.index[:rank], counts.iloc[rank - 1] / counts.iloc[rank]
        is_crowd = (ratio >= 4) & (days[:rank] >= min(2 * days[rank], max(5, 0.8 * len(pd.unique(dates)))))
        is_busier = orders_a_day[:rank] >= 1.5 * orders_a_day[rank:].max()
        is_crowd |= (days[:rank] >= 5) & (is_busier | (top.isin(words) & words.isin(top).all()))
        for code, seems, pace, active in zip(top, is_crowd, orders_a_day, days):
            if seems and not (pace < 1.5 and _has_own_email(rows, codes == code)):
                crowds.append(code)
            elif seems or (ratio >= 2 and active >= 2 * days[rank]):
                doubtful.append(code)
    for name in values[sorted({*doubtful} - {*crowds})] if rows.options.dataset is None else ():
        doubt = f"Customer {name!r} has far more rows than any other, and was kept."
        rows.log.warn(f"{doubt} If guests share that id, ", Remedy("guests", name), ".")
    return crowds


def _has_own_email(rows: SalesRows, theirs: np.ndarray) -> bool:
    """Return whether an id has an email and under two fifths of the rows, as one big customer would."""
    return rows.has("email") and theirs.mean() < 0.4 and rows.column("email")[theirs].isna().mean() <= 0.5


def _fill_missing_ids(ids: pd.Series, others: pd.Series) -> tuple[pd.Series, int]:
    """Give a row with no id the one that its value in `others` has elsewhere, or else that value itself.

    Return the ids, and the number of such rows.
    """
    (codes, values), (other, other_values) = factorize(ids), factorize(others)
    lacking = (codes < 0) & (other >= 0)
    if not lacking.any():
        return ids, 0
    known = column_contents.sole_code_by_group(other, codes)[other]
    codes = np.where(lacking, np.where(known >= 0, known, other.astype(np.int32) + len(values)), codes)
    values = pd.concat([values, other_values.mask(is_blank(other_values))])
    return from_codes(codes, values), int(lacking.sum())
