"""Who bought and what they bought, where an id is missing, shared by all guests, or spelled in two ways."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from whyrec.errors import Remedy, quote_names
from whyrec.importers.sales import column_contents
from whyrec.importers.sales.rows import SalesRows
from whyrec.importers.tables.value_parsing import as_ids, as_text, factorize, from_codes, is_blank

_PLACEHOLDER = r"0+|-1|guest|gast|anonymous|unknown|none|walk.?in( customer)?"


def read_customer_ids(rows: SalesRows) -> pd.Series:
    """Return each row's customer id, and drop the rows with none.

    Guests are told apart by email. With no email column, the rows of the id that they share are dropped.
    """
    log, guests = rows.log, rows.options.guests
    written = rows.fill_from_order(rows.column("customer"), "customer")
    ids, merged = _merge_email_cases(as_text(written, as_ids))
    log.note(merged, "customers whose email comes in several letter cases")
    if rows.has("email"):
        written = rows.fill_from_order(rows.column("email"), "email")
        emails = as_text(written, lambda values: values.str.lower())
        shared = _placeholder_ids(ids, emails) if guests is None else [guests] if guests else []
        ids, count = _fill_missing_ids(_blank_out(ids, shared), emails)
        which = f"the shared id {quote_names(shared)} or none" if shared else "no customer id"
        log.note(count, f"rows with {which}, told apart by email")
    else:
        shared = [guests] if guests else []
        if guests is None and (many := _shared_guest_id(ids)):
            shared = [many]
            log.warn(
                f"Customer {many!r} has far more rows than any other, so it was taken for the id that "
                "all guests share. If it is one person, ",
                Remedy("guests", ""),
                ".",
            )
        for value in shared:
            rows.drop(ids == value, f"by guests, who share the id {value!r}")
    log.options["guests"] = guests if guests is not None else next(iter(shared), None)
    rows.drop(ids.isna(), "with no customer")
    return ids


def read_item_ids(
    rows: SalesRows, names: pd.Series | None, item_ids: Callable[[pd.Series], pd.Series]
) -> pd.Series:
    """Return each row's item id, or its name where it has no id, and drop the rows with neither."""
    ids = as_text(rows.column("item"), item_ids)
    if names is not None:
        real = _blank_out(ids, _placeholder_ids(ids, names))
        ids, _ = _fill_missing_ids(real, names)
        rows.log.note((real.isna() & ids.notna() & rows.kept).sum(), "rows with no item id, known by name")
    rows.drop(ids.isna(), "with no item")
    return ids


def _merge_email_cases(column: pd.Series) -> tuple[pd.Series, int]:
    """Put each email that comes in several letter cases in small letters, and count those emails."""
    codes, values = factorize(column)
    emails = values[values.str.contains("@", regex=False)].str.lower()
    several = emails[emails.duplicated(keep=False)]
    if several.empty:
        return column, 0
    return from_codes(codes, several.combine_first(values)), several.nunique()


def _placeholder_ids(ids: pd.Series, others: pd.Series) -> list[str]:
    """Return the ids such as 0 that go with more of `others` than any real id does, and so stand for none."""
    codes, values = factorize(ids)
    suspects = values.index[values.str.fullmatch(_PLACEHOLDER, case=False) | is_blank(values)]
    if suspects.empty:
        return []
    pairs = pd.DataFrame({"id": codes, "other": factorize(others)[0]})
    partners = pairs[(pairs >= 0).all(axis=1)].drop_duplicates()["id"].value_counts()
    usual = max([1, *partners.drop(suspects, errors="ignore").nlargest(1).clip(upper=2)])
    return [values[code] for code in suspects if partners.get(code, 0) > usual]


def _shared_guest_id(ids: pd.Series) -> str | None:
    """Return the id that all guests seem to share, if any, where there is no email to tell people apart by.

    That is an id such as 0 with over five times any other id's rows, or a word such as "guest" with more.
    """
    codes, values = factorize(ids)
    suspects = values.index[values.str.fullmatch(_PLACEHOLDER, case=False)]
    if suspects.empty or len(values) < 5:
        return None
    rows = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values)))
    busiest = rows[suspects].idxmax()
    times = 5 if values[busiest].lstrip("-").isdecimal() else 1
    return str(values[busiest]) if rows[busiest] > times * rows.drop(suspects).max() else None


def _blank_out(ids: pd.Series, unreal: list[str]) -> pd.Series:
    codes, values = factorize(ids)
    return from_codes(codes, values.mask(values.isin(unreal))) if unreal else ids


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
