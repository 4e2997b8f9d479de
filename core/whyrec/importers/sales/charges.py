"""Telling the lines that are no products, such as shipping and subtotals, by their words or their habits.

A product that only sounds like a charge stays, if people order it alone or several at a time.
"""

import numpy as np
import pandas as pd

from whyrec.errors import Remedy, quote_names
from whyrec.importers.sales.columns.column_contents import SAMPLE
from whyrec.importers.sales.rows import SalesRows
from whyrec.importers.tables.value_parsing import factorize

_SUM = "((sub|grand|order|invoice|sous)?[ -]?totals?|(zwischen|gesamt)?summe)"
TOTAL = rf"{_SUM}( for .*|\W*| \S*\d\S*)"
_CHARGE = (
    "shipping|postage|delivery|freight|carriage|handling|versand(kosten)?|livraison|env[ií]o|frete|spedizione"
    "|verzendkosten|ongkir|fra[kg]t|toimitus(kulut|maksu)?|postikulut|wysyłka|dostawa|doprava|kargo|доставка|送料|运费"
    "|discount|rabatt|descuento|remise|tax|vat|gst|mwst|gratuity|surcharge|fees?|rounding"
)
_BESIDE = "standard|express|free|flat|rate|next|day|and|packing|charges?|costs?|sales|service|de|frais|gastos"
_ONLY_A_CHARGE = rf"(({_BESIDE})\W+)*({_CHARGE})(\W+({_CHARGE}|{_BESIDE}))*\W*|{_SUM}\W*"
# These may be products too, as "Vat 69" is.
_LIKE_A_CHARGE = (
    rf"(({_BESIDE}|\d+)\W+)*({_CHARGE})(\W+({_CHARGE}|{_BESIDE}|\d+))*(\W*| ?[(:].*| - .*)"
    rf"|.*\W(shipping|postage|versand(kosten)?)|{TOTAL}"
)


def rows_matching(column: pd.Series, pattern: str) -> np.ndarray:
    """Return a mask of the rows whose whole text matches `pattern`, in any letter case."""
    codes, values = factorize(column)
    return np.append(values.astype("str").str.fullmatch(pattern, case=False).to_numpy(bool), False)[codes]


def find_charges(
    rows: SalesRows, customer: pd.Series, item: pd.Series, names: pd.Series | None, uncoded: np.ndarray
) -> np.ndarray:
    """Return a mask of the rows that are charges or subtotals. The `uncoded` ones had no item id."""
    options = rows.options
    if options.charges == [""]:
        return np.zeros(len(item), bool)
    found, doubtful = (rows_matching(item, pattern) for pattern in (_ONLY_A_CHARGE, _LIKE_A_CHARGE))
    # Where products have codes, a line without one needs less evidence.
    uncoded = uncoded & (uncoded.mean() < 0.7)
    if names is not None:
        found |= rows_matching(names, _ONLY_A_CHARGE) | (
            uncoded & rows_matching(names, rf"(.*\W)?({_CHARGE})(\W.*)?")
        )
        doubtful |= rows_matching(names, _LIKE_A_CHARGE)
    found |= doubtful & ~_sold_like_products(rows, customer, item, doubtful & ~found)
    earlier = options.charges or options.formats.get("charges", [])
    new = _always_alongside(
        rows, customer, item, uncoded, rows.kept & ~found & ~item.isin(earlier).to_numpy()
    )
    new = [one for one in new if options.dataset is None or one not in options.dataset.items.index]
    doubt = f"These come with many orders and never alone, as charges do: {quote_names(new)}."
    # An item with an id of its own may be a staple, unless others show that staples sell several at a time.
    has_several = rows.units is not None and bool((rows.units > 1).any())
    if new and not has_several and not uncoded[item.isin(new)].all():
        rows.log.warn(
            f"{doubt} They were kept. To leave them out, ", Remedy("charges", [*earlier, *new]), "."
        )
        new = []
    elif new:
        rows.log.warn(f"{doubt} They were left out. If they are products, ", Remedy("charges", ""), ".")
    rows.log.formats["charges"] = [*earlier, *new]
    return found | item.isin([*earlier, *new]).to_numpy()


def _sold_like_products(
    rows: SalesRows, customer: pd.Series, item: pd.Series, asked: np.ndarray
) -> np.ndarray:
    """Return a mask of the `asked` rows whose item is known, or is ordered alone or several at once."""
    if not asked.any():
        return asked
    buyer, (codes, ids) = factorize(customer)[0], factorize(item)
    at = np.flatnonzero(rows.kept & (buyer >= 0) & np.isin(buyer, buyer[asked]))
    lines = pd.DataFrame({"customer": buyer[at], "date": rows.dates[at], "item": codes[at]})
    is_several = False if rows.units is None else rows.units[at] > 1
    is_chosen = ~lines.duplicated(["customer", "date"], keep=False) | is_several
    buyers = lines[asked[at] & is_chosen].groupby("item")["customer"].nunique()
    share = is_chosen.groupby(lines["item"]).mean()[buyers.index]
    known = () if rows.options.dataset is None else rows.options.dataset.items.index
    return asked & np.isin(codes, [*buyers.index[(buyers > 1) & (share > 0.1)], *ids.index[ids.isin(known)]])


def _always_alongside(
    rows: SalesRows, customer: pd.Series, item: pd.Series, uncoded: np.ndarray, usable: np.ndarray
) -> list[str]:
    """Return the items that are on far more orders than a usual one, never alone, and one unit at a time.

    A subtotal may add the units up, so for an item that is on nearly every order they do not matter. A few
    common or uncoded items, of which an order has only one, count together, as ways of shipping do. An item
    on fewer orders needs a habit that no product would have by chance.
    """
    codes, ids = factorize(item)
    at = np.flatnonzero(usable & (codes >= 0))[:SAMPLE]
    lines = pd.DataFrame({"customer": factorize(customer)[0][at], "date": rows.dates[at], "item": codes[at]})
    lines = lines.assign(uncoded=uncoded[at], several=False if rows.units is None else rows.units[at] > 1)
    lines["order"] = lines.groupby(["customer", "date"], dropna=False).ngroup()
    if (orders := lines["order"].nunique()) < 10:
        return []
    lines = lines.sort_values("several").drop_duplicates(["order", "item"], keep="last")
    by_item = lines.groupby("item")
    count, is_uncoded, is_single = by_item.size(), by_item["uncoded"].all(), ~by_item["several"].any()
    share, usual = count / orders, count.median() / orders
    is_common = (share >= 0.15) & ~is_single.all()
    methods = (is_uncoded | is_common) & is_single & (count >= 5)
    theirs = lines["order"][lines["item"].map(methods)]
    if 1 < methods.sum() <= 8 and theirs.duplicated().mean() <= 0.05 and theirs.nunique() >= 0.8 * orders:
        share[methods] = theirs.nunique() / orders
    least = np.where(is_single, np.where(is_uncoded, 0.6 if rows.units is None else 0.4, 0.8), 0.95)
    is_suspect = (share >= least) & (share >= 2 * usual)
    is_suspect |= (share >= 0.15) & (count >= 8) & is_single & _is_added_to_orders(lines)
    is_suspect = lines["item"].map(is_suspect)
    alone = is_suspect.groupby(lines["order"]).transform("all")[is_suspect].groupby(lines["item"]).mean()
    return list(ids[alone.index[alone <= 0.02]])


def _is_added_to_orders(lines: pd.DataFrame) -> pd.Series:
    """Return whether each item is alone too seldom for a product, or always last in too many orders."""
    item, by_order = lines["item"], lines.index.to_series().groupby(lines["order"])
    size, count = by_order.transform("size"), item.groupby(item).size()
    # Without the item, its orders of two lines would have one.
    alone_elsewhere = ((size == 1).sum() + (size == 2).groupby(item).sum()) / (len(lines) - count)
    expected = count * alone_elsewhere
    is_never_alone = (expected >= 6) & ((size == 1).groupby(item).sum() <= expected / 10)
    is_last = (by_order.transform("max") == lines.index).groupby(item).all()
    return is_never_alone | (is_last & (np.log10(size).groupby(item).sum() >= 3))
