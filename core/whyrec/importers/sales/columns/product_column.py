"""Guessing which column of the sales identifies the product."""

from collections.abc import Callable

import pandas as pd

from whyrec.data.column_names import columns_named_like, normalize_name
from whyrec.errors import DataError, Remedy
from whyrec.importers.sales.columns import column_contents
from whyrec.importers.sales.columns.column_contents import (
    agreement,
    is_constant,
    is_line_number,
    share_distinct,
)
from whyrec.importers.sales.import_options import ImportLog

_SAME = 0.98


def choose_item(cells: pd.DataFrame, names: str | None, basket: pd.Series, log: ImportLog) -> None:
    """Record the item's column in the log: one that is filled, repeats, and is not a line's number.

    `names` is the column of product names. The ids must agree with it, and it stands in where there are none.
    """
    header = list(cells)
    ids = columns_named_like(header, "item") or columns_named_like(header, "other_item")
    fill = {name: column_contents.share_filled(cells[name]) for name in [*ids, *([names] if names else [])]}
    passed_over: list[str] = []

    def rule_out(fault: str, has_fault: Callable[[str], bool], names_will_do: bool) -> None:
        """Drop the candidates that have a fault, but only while something else is left to take."""
        faulty = list(filter(has_fault, ids))
        if len(faulty) < len(ids) or names_will_do:
            passed_over.extend(f" {name!r} {fault}." for name in faulty)
            ids[:] = [name for name in ids if name not in faulty]

    def might_be_line_number(name: str) -> bool:
        return len(ids) > 1 or normalize_name(name) not in ("itemid", "productid")

    if len(fill) > 1:
        named = cells[names] if names else None
        varied = named is not None and not is_constant(named)
        repeating = named is not None and varied and share_distinct(named) < 0.5
        rule_out("is empty", lambda name: not fill[name], bool(names))
        rule_out(
            "is a line's place in its order",
            lambda name: (
                might_be_line_number(name)
                and is_line_number(cells[name], basket)
                and (named is None or not varied or agreement(cells[name], named) < _SAME)
            ),
            varied,
        )
        rule_out("is the same in every row", lambda name: is_constant(cells[name]), False)
        lowest = min((share_distinct(cells[name]) for name in fill if name in ids), default=1)
        rule_out(
            "never repeats, so it names a line and not a product",
            lambda name: (
                share_distinct(cells[name]) == 1 and fill[name] > 0.5 and (repeating or lowest < 0.8)
            ),
            repeating,
        )
        fullest = max((fill[name] for name in ids), default=0)
        rule_out("is less filled", lambda name: fill[name] < 0.9 * fullest, False)
        if named is not None and varied:
            rule_out(
                f"does not agree with {names!r}",
                lambda name: max(agreement(cells[name], named), agreement(named, cells[name])) < 0.7,
                repeating and (fullest < 0.5 or normalize_name(str(names)) not in ("description", "title")),
            )
    if len(fill) == 1 and ids and might_be_line_number(ids[0]) and is_line_number(cells[ids[0]], basket):
        fault = f"{ids[0]!r} counts 1, 2, 3 within each order, so it may be a line's place and not a product."
        log.warn(f"{fault} To name the item, ", Remedy("columns", {"item": None}), ".")
    if ids:
        _check_rival_columns(cells, ids, log)
        log.choose("item", ids[:1], "It is named like a product, and its values fit." + "".join(passed_over))
    elif names:
        why = "No column of ids serves, so the name is the item."
        log.choose("item", [names], why + "".join(passed_over))


def _check_rival_columns(cells: pd.DataFrame, ids: list[str], log: ImportLog) -> None:
    """Warn if another candidate splits or joins the items of the first, and raise if it cuts across them.

    A product and its variants are both right. Of two columns that cut across each other, one is wrong.
    """
    best = ids[0]
    for other in ids[1:]:
        coarser = agreement(cells[best], cells[other]) >= _SAME
        finer = agreement(cells[other], cells[best]) >= _SAME
        if coarser and finer:
            continue
        use_best, use_other = (Remedy("columns", {"item": name}) for name in (best, other))
        if not coarser and not finer:
            fault = f"Both {best!r} and {other!r} could be the item, and they differ."
            raise DataError(f"{fault} To settle it, ", use_best, ", or ", use_other, ".")
        verb, result = ("splits", "several") if finer else ("joins", "one")
        how = f"{verb} some items of {best!r} into {result}"
        log.warn(f"{other!r} could be the item too, and {how}. To use it, ", use_other, ".")
