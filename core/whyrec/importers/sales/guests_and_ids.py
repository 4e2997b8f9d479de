"""Who bought and what they bought, where an id is missing, shared by all guests, or spelled in two ways."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from whyrec.errors import Remedy, quote_names
from whyrec.importers.sales import column_contents
from whyrec.importers.sales.rows import Rows
from whyrec.importers.tables.value_parsing import as_ids, as_text, coded, is_blank, recoded

_STAND_IN = r"0+|-1|guest|gast|anonymous|unknown|none|walk.?in( customer)?"


def customers_of(rows: Rows) -> pd.Series:
    account, guests = rows.account, rows.request.guests
    ids, merged = _one_spelling(as_text(rows.of_order(rows.column("customer"), "customer"), as_ids))
    account.note(merged, "customers whose email comes in several letter cases")
    if rows.has("email"):
        emails = as_text(rows.of_order(rows.column("email"), "email"), lambda values: values.str.lower())
        shared = _stand_ins(ids, emails) if guests is None else [guests] if guests else []
        ids, count = _completed(_without(ids, shared), emails)
        which = f"the shared id {quote_names(shared)} or none" if shared else "no customer id"
        account.note(count, f"rows with {which}, told apart by email")
    else:
        shared = [guests] if guests else []
        if guests is None and (many := _crowd(ids)):
            shared = [many]
            account.warn(
                f"Customer {many!r} has far more rows than any other, so it was taken for the id that "
                "all guests share. If it is one person, ",
                Remedy("guests", ""),
                ".",
            )
        for value in shared:
            rows.drop(ids == value, f"by guests, who share the id {value!r}")
    account.options["guests"] = guests if guests is not None else next(iter(shared), None)
    rows.drop(ids.isna(), "with no customer")
    return ids


def items_of(rows: Rows, names: pd.Series | None, item_ids: Callable[[pd.Series], pd.Series]) -> pd.Series:
    ids = as_text(rows.column("item"), item_ids)
    if names is not None:
        real = _without(ids, _stand_ins(ids, names))
        ids, _ = _completed(real, names)
        rows.account.note(
            (real.isna() & ids.notna() & rows.kept).sum(), "rows with no item id, known by name"
        )
    rows.drop(ids.isna(), "with no item")
    return ids


def _one_spelling(column: pd.Series) -> tuple[pd.Series, int]:
    """With each email that comes in several letter cases put in small letters, and how many those were."""
    codes, values = coded(column)
    emails = values[values.str.contains("@", regex=False)].str.lower()
    several = emails[emails.duplicated(keep=False)]
    if several.empty:
        return column, 0
    return recoded(codes, several.combine_first(values)), several.nunique()


def _stand_ins(ids: pd.Series, others: pd.Series) -> list[str]:
    """Ids such as 0 that go with more of `others` than any real id does, and so stand for having none."""
    codes, values = coded(ids)
    suspects = values.index[values.str.fullmatch(_STAND_IN, case=False) | is_blank(values)]
    if suspects.empty:
        return []
    pairs = pd.DataFrame({"id": codes, "other": coded(others)[0]})
    spread = pairs[(pairs >= 0).all(axis=1)].drop_duplicates()["id"].value_counts()
    usual = max([1, *spread.drop(suspects, errors="ignore").nlargest(1).clip(upper=2)])
    return [values[code] for code in suspects if spread.get(code, 0) > usual]


def _crowd(ids: pd.Series) -> str | None:
    """With nothing to tell people apart by: an id such as 0 that has far more rows than anyone could."""
    codes, values = coded(ids)
    suspects = values.index[values.str.fullmatch(_STAND_IN, case=False)]
    if suspects.empty or len(values) < 5:
        return None
    rows = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values)))
    busiest = rows[suspects].idxmax()
    times = 5 if values[busiest].lstrip("-").isdecimal() else 1
    return str(values[busiest]) if rows[busiest] > times * rows.drop(suspects).max() else None


def _without(ids: pd.Series, unreal: list[str]) -> pd.Series:
    codes, values = coded(ids)
    return recoded(codes, values.mask(values.isin(unreal))) if unreal else ids


def _completed(ids: pd.Series, others: pd.Series) -> tuple[pd.Series, int]:
    """A row with no id gets the one that its other value has elsewhere, or that value. It counts them too."""
    (codes, values), (other, other_values) = coded(ids), coded(others)
    lacking = (codes < 0) & (other >= 0)
    if not lacking.any():
        return ids, 0
    known = column_contents.only_values(other, codes)[other]
    codes = np.where(lacking, np.where(known >= 0, known, other.astype(np.int32) + len(values)), codes)
    return recoded(codes, pd.concat([values, other_values.mask(is_blank(other_values))])), int(lacking.sum())
