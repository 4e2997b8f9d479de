"""Reading amounts of money, and what one unit of each item usually costs. Currencies are not converted."""

import re

import numpy as np
import pandas as pd

from whyrec.data.column_names import columns_named_like, normalize_name
from whyrec.errors import Remedy, quote_names
from whyrec.importers.sales import column_contents
from whyrec.importers.sales.import_options import ImportLog
from whyrec.importers.tables.value_parsing import drop_unused_values, factorize

# A number, with perhaps a sign and a currency on either side.
_CURRENCY = r"([^\d\s.,()+−-]{1,4}\.?)?"
_PLAIN = rf"[-−+(]?\s*{_CURRENCY}[\s\x{{a0}}]*[-−]?[.,]?\d[\d.,'’\s\x{{a0}}\x{{202f}}]*(,-)?{_CURRENCY}[-)]?"
_EXPONENT = r"-?\d+(\.\d+)?[eE][-+]?\d+"
AMOUNT = f"({_PLAIN}|{_EXPONENT})"


class AmbiguousCommaError(ValueError):
    """A column of numbers whose commas could mark decimals or thousands. Its text is one of them."""


def parse_amounts(values: pd.Series) -> pd.Series:
    """Read numbers from text such as "$1,200.50", "1.200,50 €" or "(3.00)", by the column's decimal mark."""
    written = values.astype("str")
    text = written.where(written.str.fullmatch(_PLAIN)).str.replace(",-", "")
    digits = text.str.replace(r"[^\d\s.,(-]\.|[^\d.,]", "", regex=True).str.rstrip(".")
    decimal = {
        mark: digits.str.contains(rf"[{mark}](?:\d{{1,2}}|\d{{4,}})$|^0?[{mark}]|[{other}].*[{mark}]\d+$")
        | digits.str.contains(rf"[{other}]\d+[{other}]")
        for mark, other in ((".", ","), (",", "."))
    }
    points, commas = (decimal[mark].sum() for mark in ".,")
    if not points and not commas and (grouped := digits.str.contains(",")).any():
        raise AmbiguousCommaError(text[grouped].iloc[0])
    with_comma = decimal[","] | (~decimal["."] & (commas > points))
    pointed = digits.str.replace(",", "").mask(with_comma, digits.str.replace(".", "").str.replace(",", "."))
    numbers = pd.to_numeric(pointed, errors="coerce").astype(float)
    scientific = written[written.str.fullmatch(_EXPONENT)].astype(float)
    return numbers.mask(text.str.contains("[-−(]"), -numbers).fillna(scientific)


def row_amounts(column: pd.Series) -> np.ndarray:
    """Return each row's amount as a number, or NaN, parsing each distinct value once."""
    codes, values = drop_unused_values(*factorize(column))
    return np.append(parse_amounts(values).to_numpy(), np.nan)[codes]


def is_order_total(column: pd.Series, basket: pd.Series) -> bool:
    """Return whether a column has one amount for all the lines of an order."""
    codes = pd.Series(column_contents.sample_codes(column)[0])
    orders = codes.where(codes >= 0).groupby(basket).agg(["size", "nunique"]).query("size > 1")
    return bool(len(orders) and (orders["nunique"] <= 1).mean() > 0.9)


def unit_prices(
    column: pd.Series, quantity: pd.Series | None, item: pd.Series, log: ImportLog
) -> np.ndarray | None:
    """Return each row's price for one unit, or None with a warning if the decimal mark is unclear.

    A column is a line's total if dividing by the quantity makes each item's price steadier.
    """
    name = str(column.name)
    try:
        prices = row_amounts(column)
        units = None if quantity is None else row_amounts(quantity)
    except AmbiguousCommaError as error:
        log.warnings.append(
            f"No prices were read, since the comma in {str(error)!r} could mark decimals or thousands. "
            "Save prices and quantities with a decimal point and no thousands separator."
        )
        return None
    written = column_contents.sample_codes(column)[1]
    written = written[written.str.fullmatch(_PLAIN)]
    signs = written.str.replace(r"[\d\s.,'’()+−\x{a0}\x{202f}-]", "", regex=True)
    if len(currencies := sorted(set(signs) - {""})) > 1:
        fault = f"{name!r} mixes currencies ({quote_names(currencies, 4)}), which are not converted."
        log.warn(f"{fault} To read no prices, ", Remedy("columns", {"price": ""}), ".")
    if units is None:
        return prices
    each = prices / np.abs(np.where(units == 0, np.nan, units))
    as_is, divided = (
        column_contents.agreement(item, pd.Series(np.round(numbers[: column_contents.SAMPLE], 2)))
        for numbers in (prices, each)
    )
    by_name = columns_named_like([name], "total") or re.search("total|amount", normalize_name(name))
    if divided > as_is + 0.02 or (by_name and divided >= as_is - 0.02):
        log.why["price"] += " It is a line's total, so it is divided by the quantity."
        return each
    return prices


def median_prices(prices: np.ndarray, item: np.ndarray, items: int) -> np.ndarray:
    """Return each item's median price over its purchases, leaving aside those that were free."""
    paid = pd.Series(np.where(prices > 0, prices, np.nan))
    groups = pd.Categorical.from_codes(item, range(items), validate=False)
    return paid.groupby(groups, observed=False).median().to_numpy().round(6)
