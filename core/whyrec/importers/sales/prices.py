"""Reading amounts of money, and what one unit of each item usually costs. Currencies are not converted."""

import re

import numpy as np
import pandas as pd

from whyrec.data.column_names import columns_named_like, normalize_name
from whyrec.errors import Remedy, quote_names
from whyrec.importers.sales.columns import column_contents
from whyrec.importers.sales.import_options import ImportLog
from whyrec.importers.tables.value_parsing import drop_unused_values, factorize

# A number, with perhaps a sign and a currency on either side.
_CURRENCY = r"([^\d\s.,()+−-]{1,4}\.?)?"
_PLAIN = rf"[-−+(]?\s*{_CURRENCY}[\s\x{{a0}}]*[-−]?[.,]?\d[\d.,'’\s\x{{a0}}\x{{202f}}]*(,-)?{_CURRENCY}[-)]?"
# The currencies that have a thousand small units.
_DINARS = r"(?:^|[^A-Z])(?:KWD|KD|BHD|BD|OMR|JOD|JD|TND|DT|LYD)(?:[^A-Z]|$)"
_EXPONENT = r"-?\d+(\.\d+)?[eE][-+]?\d+"
AMOUNT = f"({_PLAIN}|{_EXPONENT})"


def _digits(values: pd.Series) -> tuple[pd.Series, dict[str, pd.Series]]:
    """Return amounts as bare digits and marks, and for each mark a mask of those where it must be decimal."""
    text = values.where(values.str.fullmatch(_PLAIN)).str.replace(",-", "")
    digits = text.str.replace(r"[^\d\s.,(-]\.|[^\d.,]", "", regex=True).str.rstrip(".")
    return digits, {
        mark: digits.str.contains(
            rf"[{mark}](?:\d{{1,2}}|\d{{4,}})$|^(?:0?|\d{{4,}})[{mark}]|[{other}].*[{mark}]\d+$|[{other}]\d+[{other}]"
        )
        for mark, other in ((".", ","), (",", "."))
    }


def _distinct_texts(column: pd.Series) -> pd.Series:
    return drop_unused_values(*factorize(column))[1].astype("str")


def decimal_mark(column: pd.Series) -> str | None:
    """Return a column's decimal mark, or None if its values do not tell, as with 1,200 or 60.000."""
    if pd.api.types.is_numeric_dtype(column):
        return "."
    points, commas = (rows.sum() for rows in _digits(_distinct_texts(column))[1].values())
    return "," if commas > points else "." if points else None


def row_amounts(column: pd.Series, mark: str | None = None) -> np.ndarray:
    """Read numbers or NaN from text such as "$1,200.50", "1.200,50 €" or "(3.00)".

    `mark` is the decimal mark where the column does not tell, and by default a point.
    """
    codes, values = drop_unused_values(*factorize(column))
    digits, decimal = _digits(written := values.astype("str"))
    with_comma = decimal[","] | (~decimal["."] & ((decimal_mark(values) or mark) == ","))
    pointed = digits.str.replace(",", "").mask(with_comma, digits.str.replace(".", "").str.replace(",", "."))
    numbers = pd.to_numeric(pointed, errors="coerce").astype(float)
    numbers = numbers.mask(written.str.replace(",-", "").str.contains("[-−(]"), -numbers)
    return np.append(numbers.fillna(written[written.str.fullmatch(_EXPONENT)].astype(float)), np.nan)[codes]


def has_three_decimals(quantity: pd.Series) -> bool:
    """Return whether every quantity is written like 2.000 or 2,000, which nobody sells only in thousands."""
    return bool(_distinct_texts(quantity).str.fullmatch(r"-?\d+[.,]\d{3}").all())


def row_quantities(column: pd.Series) -> np.ndarray:
    """Read numbers of units or NaN. 2,000 is two if every value has three decimals."""
    has_commas = has_three_decimals(column) and _distinct_texts(column).str.contains(",").any()
    return row_amounts(column, "," if has_commas else None).astype(np.float32)


def _are_thousandths(written: pd.Series, cells: pd.DataFrame) -> bool:
    """Return whether prices such as 1.250 have three decimals, by their currency or by their digits.

    Prices that are all in the thousands mostly end in a zero, and those of fuel do not.
    """
    texts = [written, *(_distinct_texts(cells[name]) for name in columns_named_like(list(cells), "currency"))]
    if any(text.str.contains(_DINARS).any() for text in texts):
        return True
    return bool(written.str.contains(r"\d\.\d{3}").all() and written.str.contains(r"0\D*$").mean() < 0.5)


def is_order_total(column: pd.Series, basket: pd.Series) -> bool:
    """Return whether a column has one amount for all the lines of an order."""
    codes = pd.Series(column_contents.sample_codes(column)[0])
    orders = codes.where(codes >= 0).groupby(basket).agg(["size", "nunique"]).query("size > 1")
    return bool(len(orders) and (orders["nunique"] <= 1).mean() > 0.9)


def unit_prices(
    column: pd.Series,
    quantity: pd.Series | None,
    units: np.ndarray | None,
    item: pd.Series,
    cells: pd.DataFrame,
    log: ImportLog,
) -> np.ndarray | None:
    """Return each row's price for one unit, or None with a warning if the decimal mark is unclear.

    A column is a line's total if dividing by the quantity makes each item's price steadier. The log's
    `formats` hold what an earlier file settled of that, and of the mark.
    """
    name, written = str(column.name), _distinct_texts(column)
    written = written[written.str.fullmatch(_PLAIN)]
    mark = decimal_mark(column) or log.formats.get("decimal_mark")
    if not mark and len(marked := written[written.str.contains(r"\d[.,]\d")]):
        example = marked.iloc[0]
        if (quantity is not None and has_three_decimals(quantity)) or _are_thousandths(written, cells):
            mark = "," if "," in example else "."
        elif "," in example:
            log.warn(
                f"No prices were read, since the comma in {example!r} could mark decimals or thousands. "
                "Save prices with a decimal point and no thousands separator."
            )
            return None
        else:
            mark = ","
            log.warn(
                f"Prices such as {example!r} were read as thousands, since every point has three digits "
                "after it. If they are decimals, save them with two or four."
            )
    log.formats["decimal_mark"], prices = mark, row_amounts(column, mark)
    signs = written.str.replace(r"[\d\s.,'’()+−\x{a0}\x{202f}-]", "", regex=True)
    if len(currencies := sorted(set(signs) - {""})) > 1:
        fault = f"{name!r} mixes currencies ({quote_names(currencies, 4)}), which are not converted."
        log.warn(f"{fault} To read no prices, ", Remedy("columns", {"price": ""}), ".")
    if units is None:
        return prices
    each = prices / np.abs(np.where(units == 0, np.nan, units))
    as_is, divided = (
        column_contents.agreement(item, pd.Series(np.round(np.abs(numbers[: column_contents.SAMPLE]), 2)))
        for numbers in (prices, each)
    )
    by_name = columns_named_like([name], "total") or re.search("total|(?<!unit)amount", normalize_name(name))
    is_total = divided > as_is + 0.02 or bool(by_name and divided >= as_is - 0.02)
    if log.formats.setdefault("line_totals", {}).setdefault(name, bool(is_total)):
        log.why["price"] += " It is a line's total, so it is divided by the quantity."
        return each
    return prices


def median_prices(prices: np.ndarray, item: np.ndarray, items: int) -> np.ndarray:
    """Return each item's median price over its purchases, leaving aside those that were free."""
    paid = pd.Series(np.where(prices > 0, prices, np.nan))
    groups = pd.Categorical.from_codes(item, range(items), validate=False)
    return paid.groupby(groups, observed=False).median().to_numpy().round(6)
