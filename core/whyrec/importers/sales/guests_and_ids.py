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

_PLACEHOLDER = r"0+|-1|guest|gast|anonymous|unknown|none|not specified|(walk.?in|cash)( customer| sales?)?"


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
            doubt = f"Customer {crowd!r} has far more rows than any other, so it was taken for the id that"
            log.warn(f"{doubt} all guests share. If it is one person, ", Remedy("guests", ""), ".")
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

    Whatever they are called, those have a tenth of all rows, four times any other id's, on twice its days or
    on nearly all. An id such as 0 needs only five times the rows, and a word such as "guest" only more.
    """
    codes, values = factorize(ids)
    counts = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values))).nlargest(5)
    if len(counts) < 5 or not counts.iloc[-1]:
        return []
    names, crowds = values[counts.index], []
    is_suspect = names.str.fullmatch(_PLACEHOLDER, case=False)
    for code in counts.index[is_suspect]:
        if counts[code] > (5 if names[code].lstrip("-").isdecimal() else 1) * counts[~is_suspect].max():
            crowds.append(code)
    for rank in (3, 2, 1):
        if counts.iloc[rank - 1] >= max(4 * counts.iloc[rank], len(codes) / 10, 20):
            days = [
                len(np.unique(rows.dates[codes == code].astype("datetime64[D]"))) for code in counts.index
            ]
            least = min(2 * days[rank], max(5, 0.8 * len(pd.unique(rows.dates.astype("datetime64[D]")))))
            for code in (code for code, count in zip(counts.index[:rank], days) if count >= least):
                if not _is_big_customer(rows, codes == code):
                    crowds.append(code)
                elif known is None and code not in crowds:
                    doubt = f"Customer {names[code]!r} has far more rows than any other, and was kept."
                    rows.log.warn(f"{doubt} If guests share that id, ", Remedy("guests", names[code]), ".")
    found = names[list(dict.fromkeys(crowds))]
    return list(found if known is None else found[positions_in(known, found) < 0])


def _is_big_customer(rows: SalesRows, theirs: np.ndarray) -> bool:
    """Return whether an id has an email, under two fifths of the rows, and seldom two orders in a day."""
    if not rows.has("email") or theirs.mean() >= 0.4 or rows.column("email")[theirs].isna().mean() > 0.5:
        return False
    orders = rows.dates[theirs] if rows.order is None else rows.order[theirs]
    return len(pd.unique(orders)) < 1.5 * len(pd.unique(rows.dates[theirs].astype("datetime64[D]")))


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
