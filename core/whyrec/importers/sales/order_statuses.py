"""Telling purchases from refunds, cancellations and views, by an order's status or an event's type.

The known words are English, with some German, French, Spanish and Portuguese ones.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from whyrec.data.column_names import columns_named_like, normalize_name
from whyrec.importers.sales import column_contents
from whyrec.importers.tables.value_parsing import factorize, from_codes, is_blank, map_distinct

# Patterns for words without letter case or punctuation.
_WORDS = {
    "bought": "(partially)?(paid|shipped|fulfilled|delivered)|partiallyrefunded|completed?|processing"
    "|processed|invoiced|approved|authori[sz]ed|captured|confirmed|settled|closed|success(ful)?|succeeded"
    "|sent|done"
    "|dispatched|intransit|pickedup|finished|(awaiting|readyfor)(fulfill?ment|shipment|pickup)|unshipped"
    "|unfulfilled|transaction|purchased?|buy|bought|sale|sold|order(ed|placed|completed)?|payment|invoice"
    "|checkoutcompleted|bezahlt|abgeschlossen|versendet|versandt|payee?|livree?|terminee?|expediee?|pagado"
    "|completado|entregado|enviado|pago|entregue",
    "undone": "(order|payment|fully)?(cancell?ed|cancel|cancell?ation|void|voided|refund(ed)?|failed|failure"
    "|declined|rejected|expired|returned|return|reversed|chargeback|chargedback|fraud|denied|error)"
    "(by(the)?(customer|buyer|seller|admin|user))?|shippedreturnedtoseller|restocked|unavailable|abandoned"
    "|(checkout|auto)?draft|trash|deleted|incomplete|creditnote|quote|storniert|erstattet|fehlgeschlagen|retoure"
    "|abgebrochen|annulee?|remboursee?|echouee?|cancelad[oa]|reembolsado|fallido|devuelto|annullato|geannuleerd",
    "browsed": "(page|product|item|detail)?(view|viewed|click|clicked|impression)"
    "(item|product|page|detail)?s?|pv"
    "|(add|added|remove|removed|productadded|productremoved)?(to|from)?(cart|basket|bag|wishlist)(add)?"
    "|fav|favou?rite|like|search|browse|visit|(begin|start|initiate)checkout|checkoutstarted|sessionstart",
}
_PATTERNS = {meaning: re.compile(f"(wc)?({words})") for meaning, words in _WORDS.items()}
# Of the words for "undone", those for goods that went out and came back.
_RETURNED = re.compile(
    "(wc)?(order|payment|fully)?(refund(ed)?|return(ed)?|creditnote|erstattet|retoure|remboursee?|reembolsado"
    "|devuelto)(by(the)?(customer|buyer|seller|admin|user))?"
)
_YES, _NO = r"true|yes|y|t|x|1(\.0)?", r"false|no|n|f|0(\.0)?|0000-00-00.*"
_DATE = r".*\d\W\w+\W\d.*|\d{8,}"
_PLAIN_NAME = "(order|payment|financial|transaction|bestell)?status|event(type)?"
MOST_VALUES = 60


def status_meaning(value: str) -> str | None:
    """Return what a status means: "bought", "undone", "browsed", or None for a word that is not known."""
    word = normalize_name(value)
    return next((name for name, pattern in _PATTERNS.items() if pattern.fullmatch(word)), None)


def _share_by_meaning(column: pd.Series) -> pd.Series:
    """Return the share of a column's filled rows whose value has each meaning, such as "bought"."""
    codes, values = column_contents.sample_codes(column)
    rows = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values)))
    rows = rows[(values != "") & ~is_blank(values)]
    if not 0 < len(rows) <= MOST_VALUES:
        return pd.Series(dtype=float)
    return rows.groupby(values[rows.index].map(status_meaning)).sum() / rows.sum()


def share_of_known_statuses(column: pd.Series) -> float:
    return float(_share_by_meaning(column).sum())


def is_cancellation_flag(column: pd.Series) -> bool:
    """Return whether a column marks an undone order by a date or a yes, as "Cancelled at" does."""
    if not columns_named_like([str(column.name)], "cancelled"):
        return False
    # A library's books all have a date of return.
    dates = "" if "return" in normalize_name(str(column.name)) else f"|{_DATE}"
    marks = rf"{_YES}|{_NO}|null|na|n/a|\\n{dates}"
    return column.isna().all() or column_contents.share_matching(column, marks) > 0.9


def status_columns(cells: pd.DataFrame) -> list[str]:
    """Return the columns that say what became of each row, the clearest first.

    A column called State that holds Ohio is none, and one called Stage may be one.
    """
    named, found = columns_named_like(list(cells), "status"), {}
    for name, column in cells.items():
        shares = _share_by_meaning(column)
        if name in named:
            is_status = shares.sum() >= 0.5 or ("stat" in normalize_name(name) and "bought" in shares)
        else:
            others = re.search("customer|member|account|user|subscri", normalize_name(name))
            is_status = shares.sum() >= 0.8 and "bought" in shares and len(shares) > 1 and not others
        if is_status:
            found[name] = shares.sum()
    # With no known word, a column that is plainly called a status is still shown to the user.
    plain = [name for name in named if re.fullmatch(_PLAIN_NAME, normalize_name(name))]
    unknown = [name for name in plain if 0 < len(column_contents.sample_codes(cells[name])[1]) <= MOST_VALUES]
    flags = [name for name, column in cells.items() if is_cancellation_flag(column)]
    # Whether an order was paid says more than whether it was sent.
    shipping = {name for name in found if re.search("fulfil|ship|deliver", normalize_name(name))}
    ranked = sorted(found, key=lambda name: (name in shipping, -found[name]))
    return [*(ranked or unknown[:1]), *flags]


def row_statuses(columns: Sequence[pd.Series]) -> pd.Series:
    """Return one status for each row: the first column's, unless only a later one says it is no purchase."""
    status, *others = (
        _flag_as_status(column) if is_cancellation_flag(column) else column for column in columns
    )
    for other in others:
        (codes, values), (other_codes, other_values) = factorize(status), factorize(other)
        overruled = _is_undone_or_browsed(other) & ~_is_undone_or_browsed(status)
        codes = np.where(overruled, other_codes.astype(np.int32) + len(values), codes)
        status = from_codes(codes, pd.concat([values.astype("str"), other_values.astype("str")]))
    codes, values = factorize(status)
    return from_codes(codes, values.astype("str").mask(is_blank(values.astype("str"))))


def _flag_as_status(column: pd.Series) -> pd.Series:
    """Turn a flag such as "Refunded at" into a status such as "refunded", missing where it is unset."""

    def is_set(values: pd.Series) -> pd.Series:
        text = values.astype("str")
        return (~text.str.fullmatch(_NO, case=False) & ~is_blank(text)).astype("boolean")

    name = normalize_name(str(column.name))
    word = next((f"{stem}ed" for stem in ("void", "refund", "return") if stem in name), "cancelled")
    return from_codes(map_distinct(column, is_set).fillna(False).to_numpy(np.int8) - 1, pd.Series([word]))


def _rows_where(column: pd.Series, holds: Callable[[str], bool]) -> np.ndarray:
    codes, values = factorize(column)
    return np.array([*(holds(str(value)) for value in values), False])[codes]


def _is_undone_or_browsed(column: pd.Series) -> np.ndarray:
    return _rows_where(column, lambda value: status_meaning(value) in ("undone", "browsed"))


def returned_and_cancelled(columns: Sequence[pd.Series]) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the rows that some column calls returned or refunded, and no sale for another reason.

    An order that was cancelled before it went out is often refunded too, and is then in both.
    """
    returned, cancelled = np.zeros((2, len(columns[0])), bool)
    for column in columns:
        status = _flag_as_status(column) if is_cancellation_flag(column) else column
        came_back = _rows_where(status, lambda value: bool(_RETURNED.fullmatch(normalize_name(value))))
        returned |= came_back
        cancelled |= _is_undone_or_browsed(status) & ~came_back
    return returned, cancelled


def default_kept_statuses(values: Sequence[str]) -> list[str]:
    """Return the statuses that count as purchases unless the user says otherwise.

    An order stands unless its status undoes it. In a log of events, only a purchase is one.
    """
    meanings = {value: status_meaning(value) for value in values}
    kept = ("bought",) if "browsed" in meanings.values() else ("bought", None)
    return [value for value in values if meanings[value] in kept]
