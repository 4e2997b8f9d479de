"""Guessing which column of the sales identifies the product."""

from collections.abc import Callable

import pandas as pd

from whyrec.data.column_names import columns_named_like, normalize_name
from whyrec.errors import DataError, Remedy
from whyrec.importers.sales import column_contents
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
        varied = named is not None and not column_contents.is_constant(named)
        repeating = named is not None and varied and column_contents.share_distinct(named) < 0.5
        rule_out("is empty", lambda name: not fill[name], bool(names))
        rule_out(
            "is a line's place in its order",
            lambda name: (
                might_be_line_number(name)
                and column_contents.is_line_number(cells[name], basket)
                and (named is None or not varied or column_contents.agreement(cells[name], named) < _SAME)
            ),
            varied,
        )
        rule_out("is the same in every row", lambda name: column_contents.is_constant(cells[name]), False)
        lowest = min((column_contents.share_distinct(cells[name]) for name in fill if name in ids), default=1)
        rule_out(
            "never repeats, so it names a line and not a product",
            lambda name: (
                column_contents.share_distinct(cells[name]) == 1
                and fill[name] > 0.5
                and (repeating or lowest < 0.8)
            ),
            repeating,
        )
        fullest = max((fill[name] for name in ids), default=0)
        rule_out("is less filled", lambda name: fill[name] < 0.9 * fullest, False)
        if named is not None and varied:
            rule_out(
                f"does not agree with {names!r}",
                lambda name: (
                    max(
                        column_contents.agreement(cells[name], named),
                        column_contents.agreement(named, cells[name]),
                    )
                    < 0.7
                ),
                repeating and (fullest < 0.5 or normalize_name(str(names)) not in ("description", "title")),
            )
    if (
        len(fill) == 1
        and ids
        and might_be_line_number(ids[0])
        and column_contents.is_line_number(cells[ids[0]], basket)
    ):
        log.warn(
            f"{ids[0]!r} counts 1, 2, 3 within each order, so it may be a line's place and not a product. "
            "To name the item, ",
            Remedy("columns", {"item": None}),
            ".",
        )
    if ids:
        _check_rival_columns(cells, ids, log)
        log.choose("item", ids[:1], "It is named like a product, and its values fit." + "".join(passed_over))
    elif names:
        log.choose(
            "item", [names], "No column of ids serves, so the name is the item." + "".join(passed_over)
        )


def _check_rival_columns(cells: pd.DataFrame, ids: list[str], log: ImportLog) -> None:
    """Warn if another candidate splits or joins the items of the first, and raise if it cuts across them.

    A product and its variants are both right. Of two columns that cut across each other, one is wrong.
    """
    best = ids[0]
    for other in ids[1:]:
        coarser, finer = (
            column_contents.agreement(cells[a], cells[b]) >= _SAME for a, b in ((best, other), (other, best))
        )
        if coarser and finer:
            continue
        if not coarser and not finer:
            raise DataError(
                f"Both {best!r} and {other!r} could be the item, and they differ. To settle it, ",
                Remedy("columns", {"item": best}),
                ", or ",
                Remedy("columns", {"item": other}),
                ".",
            )
        how = (
            f"splits some items of {best!r} into several"
            if finer
            else f"joins some items of {best!r} into one"
        )
        log.warn(
            f"{other!r} could be the item too, and {how}. To use it, ",
            Remedy("columns", {"item": other}),
            ".",
        )
