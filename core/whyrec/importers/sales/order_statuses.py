"""Finding the columns that say what became of each row, and keeping the rows whose status is a purchase."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from whyrec.data.column_names import columns_named_like, normalize_name
from whyrec.errors import DataError, Remedy, quote_names, unknown
from whyrec.importers.sales.columns import column_contents
from whyrec.importers.sales.import_options import ImportLog, ImportOptions
from whyrec.importers.sales.status_words import meanings
from whyrec.importers.tables.value_parsing import factorize, from_codes, is_blank, map_distinct

_YES, _NO = r"true|yes|y|t|x|1(\.0)?", r"false|no|n|f|0(\.0)?|0000-00-00.*"
_DATE = r".*\d\W\w+\W\d.*|\d{8,}"
_MOST_VALUES = 60
_NO_SALE = ("cancelled", "returned", "browsed")


def _share_by_meaning(column: pd.Series) -> pd.Series:
    """Return the share of a column's filled rows whose value has each meaning, such as "bought"."""
    codes, values = column_contents.sample_codes(column)
    rows = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values)))
    rows = rows[(values != "") & ~is_blank(values)]
    if not 0 < len(rows) <= _MOST_VALUES:
        return pd.Series(dtype=float)
    return rows.groupby(values[rows.index].map(meanings(values[rows.index]))).sum() / rows.sum()


def share_of_known_statuses(column: pd.Series) -> float:
    return float(_share_by_meaning(column).sum())


def has_few_words(column: pd.Series) -> bool:
    """Return whether a column has a few texts that repeat, under a name that says nothing else of them."""
    if columns_named_like([str(column.name)], "no_status"):
        return False
    codes, values = column_contents.sample_codes(column)
    is_words = values.str.contains(r"\pL\pL").all() and not values.str.contains(r"\d").any()
    return 1 < len(values) <= min(12, (codes >= 0).sum() / 8) and bool(is_words)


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
    plain = columns_named_like(named, "plain_status")
    unknown = [
        name for name in plain if 0 < len(column_contents.sample_codes(cells[name])[1]) <= _MOST_VALUES
    ]
    flags = [name for name, column in cells.items() if is_cancellation_flag(column)]
    # Whether an order was paid says more than whether it was sent.
    shipping = {name for name in found if re.search("fulfil|ship|deliver", normalize_name(name))}
    ranked = sorted(found, key=lambda name: (name in shipping, name not in plain, -found[name]))
    return [*(ranked or unknown[:1]), *flags]


def row_statuses(columns: Sequence[pd.Series], seen: Sequence[str]) -> pd.Series:
    """Return each row's status: the first column's, unless another says more firmly that it is no sale.

    An order that was cancelled before it went out is often refunded too, and counts as cancelled. `seen` has
    the statuses of earlier files.
    """

    def firmness(column: pd.Series) -> np.ndarray:
        codes, values = factorize(column)
        meant = meanings([*values.astype("str"), *seen])
        ranks = [(meant[value] in _NO_SALE) + (meant[value] == "cancelled") for value in values.astype("str")]
        return np.array([*ranks, 0], np.int8)[codes]

    status, *others = (_flag_as_status(one) if is_cancellation_flag(one) else one for one in columns)
    for other in others:
        (codes, values), (other_codes, other_values) = factorize(status), factorize(other)
        codes = np.where(
            firmness(other) > firmness(status), other_codes.astype(np.int32) + len(values), codes
        )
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


def choose_kept_statuses(status: pd.Series, options: ImportOptions, log: ImportLog) -> dict[str, str | None]:
    """Log each status's rows and the statuses that are purchases, and return what each means."""
    counts = status.value_counts().pipe(
        lambda rows: rows[rows > 0].set_axis(rows[rows > 0].index.astype("str"))
    )
    log.statuses = counts.sort_index().sort_values(ascending=False, kind="stable").to_dict()
    column, seen = log.columns["status"][0], options.formats.get("statuses", [])
    if len(counts) > _MOST_VALUES:
        fault = f"{column!r} has {len(counts):,} different values, so it is no status."
        raise DataError(f"{fault} To read none, ", Remedy("columns", {"status": ""}), ".")
    values, meant = list(log.statuses), meanings([*seen, *log.statuses])
    # An order stands unless its status undoes it. In a log of events, only a purchase is one.
    standing = ("bought",) if "browsed" in meant.values() else ("bought", "waiting", None)
    is_told = options.keep is not None and "keep" not in options.inherited
    settled = {normalize_name(one) or one for one in (meant if is_told else seen)}
    new = [one for one in values if (normalize_name(one) or one) not in settled]
    wanted = {normalize_name(one) or one for one in options.keep or ()}
    kept = [
        one
        for one in meant
        if (
            meant[one] in standing
            if options.keep is None or one in new
            else (normalize_name(one) or one) in wanted
        )
    ]
    log.formats["statuses"] = {one: one in kept for one in meant}
    log.kept_statuses = [one for one in values if one in kept]
    if options.keep is not None:
        log.options["keep"] = [*options.keep, *(one for one in kept if one in new)]
    if is_told:
        if options.keep and values and not kept:
            raise DataError(str(unknown("status", options.keep[0], values)))
        if unsure := [one for one in values if one not in kept and meant[one] == "bought"]:
            doubt = f"Left out, though they sound like purchases: {quote_names(unsure)}."
            log.warn(f"{doubt} To count them too, ", Remedy("keep", [*kept, *unsure]), ".")
    elif doubtful := [one for one in new if meant[one] in (None, "waiting")]:
        _ask_about_statuses(doubtful, kept, meant, bool(seen), log)
    return meant


def _ask_about_statuses(
    doubtful: list[str], kept: list[str], meant: dict[str, str | None], is_later: bool, log: ImportLog
) -> None:
    """Warn of statuses that may or may not be purchases, or raise if a word that is not known would count.

    That needs an answer in a later file, and in a column of another language, unless most rows have the word.
    """
    strange = [one for one in doubtful if one in kept and meant[one] is None]
    is_foreign = not any(meanings(meant, english=True).values())
    is_usual = (
        len(strange) == 1 and 2 * log.statuses[strange[0]] > sum(log.statuses.values()) and not is_later
    )
    counted = ", ".join(f"{one!r} ({log.statuses[one]:,})" for one in doubtful[:20])
    doubt = f"It is not known whether these statuses in {log.columns['status'][0]!r} mean a purchase"
    # The advice names every status that may be a sale, so that following it loses none.
    advice = (
        "To settle it, ",
        Remedy("keep", list(dict.fromkeys([*kept, *doubtful]))),
        ". Name only those that are purchases.",
    )
    if strange and (is_later or is_foreign) and not is_usual:
        raise DataError(f"{doubt}: {counted}. ", *advice)
    log.warn(
        f"{doubt}, and their rows were {'kept' if doubtful[0] in kept else 'left out'}: {counted}. ", *advice
    )
