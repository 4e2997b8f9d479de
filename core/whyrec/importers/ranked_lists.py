"""Reading the lists that another recommender made: a row for each customer and item, or for each customer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.column_names import candidate_columns, normalize_name, parse_role_columns, require_columns
from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError, Remedy, quote_names
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import Table, read_table
from whyrec.importers.tables.value_parsing import as_attribute, as_ids, factorize

ROLES = ("customer", "item", "rank", "score")
_ABOUT = "(rec|reco|recommendation|recommended|prediction|predicted|model|item|list)?"
_NAMES = {
    "item": f"{_ABOUT}(item|product|article|sku)(id)?",
    "rank": f"{_ABOUT}(rank|ranking|position|pos|slot|rang|rownumber)",
    "score": f"{_ABOUT}(score|relevance|probability|prob|confidence|rating)|prediction|pred",
    # A whole list in one cell, as Kaggle's submissions have it.
    "several": "prediction|predictions|recommendations|recs|(recommended)?(items|itemids|products)",
}


@dataclass(frozen=True)
class RankedLists:
    """Another recommender's lists, matched to a dataset.

    `rows` has `customer` and `item`, as positions in the dataset or -1, in each customer's order, best first.
    `unknown` has the ids of each kind that the dataset lacks, and `columns` each role's column.
    """

    rows: pd.DataFrame
    unknown: dict[str, list[str]]
    columns: dict[str, str]
    left_out: dict[str, int]
    warnings: list[str]


def read_lists(
    sources: Sources, data: PurchaseData, columns: Mapping[str, Any] | None, encoding: str
) -> RankedLists:
    """Read a table of recommendations, order each customer's, and match the ids to those of `data`."""
    given = parse_role_columns(columns, ROLES)
    table = read_table(sources, ExpectedHeader(ROLES[:2], given), encoding)
    if table.cells.empty:
        raise DataError(f"{table.label} has no rows. Export the lists again.")
    chosen = _choose_columns(table, given)
    rows = pd.DataFrame({role: table.cells[chosen[role]] for role in ROLES[:2]})
    rows["order"] = _sort_key(table, chosen)
    if re.fullmatch(_NAMES["several"], normalize_name(chosen["item"])):
        rows = _split_item_lists(rows, data.items.index)
    is_whole = rows.notna().all(axis=1)
    rows, unknown = rows[is_whole].sort_values("order", kind="stable"), {}
    if rows.empty:
        raise DataError(f"No row of {table.label} is filled in. Export the lists again.")
    for role, ids in (("customer", data.customers.index), ("item", data.items.index)):
        codes, values = factorize(rows[role].astype("str"))
        places = _match_ids(ids, values)
        if (places < 0).all():
            raise DataError(
                f"No {role} in {table.label}, such as {values[0]!r}, is in {data.info.name!r}, which has ids "
                f"such as {ids[0]!r}. Check the dataset, or ",
                Remedy("columns", {role: None}),
                ".",
            )
        rows[role], unknown[role] = places[codes], values[places < 0].tolist()
    is_repeat = rows.duplicated(["customer", "item"]) & (rows[["customer", "item"]] >= 0).all(axis=1)
    left_out = {"with an empty cell": int((~is_whole).sum()), "that repeat another": int(is_repeat.sum())}
    rows = rows[~is_repeat].sort_values("customer", kind="stable", ignore_index=True)
    warnings = list(table.warnings)
    if len(chosen) == 2 and len(table.header) > 2:
        warnings.append(
            "No column was found to be a rank or a score, so each list is in the order of its rows."
        )
    if empty := left_out["with an empty cell"]:
        warnings.append(f"Rows with no customer, item, rank or score, left out: {empty:,}.")
    return RankedLists(rows[["customer", "item"]], unknown, chosen, left_out, warnings)


def _choose_columns(table: Table, given: Mapping[str, list[str]]) -> dict[str, str]:
    """Return the column of the customer, of the item and, if there is one, of the rank or the score."""

    def named(family: str) -> list[str]:
        found = (name for name in table.header if re.fullmatch(_NAMES[family], normalize_name(name)))
        return [name for name in found if table.cells[name].notna().any()]

    usual = {
        "customer": candidate_columns(table.header, "customer"),
        "item": candidate_columns(table.header, "item") + named("item") + named("several"),
        "rank": named("rank"),
        "score": named("score"),
    }
    chosen = {
        role: require_columns(names, table.header, table.label)[0] for role, names in given.items() if names
    }
    for role in ROLES:
        # A score that the user names is what they want the order from.
        is_settled = role in given or (role == "rank" and given.get("score"))
        if not is_settled and (free := [name for name in usual[role] if name not in chosen.values()]):
            chosen[role] = free[0]
        if role in ROLES[:2] and role not in chosen:
            among = f"among {quote_names(table.header)}"
            where = "in its first line, which holds data" if table.headless else among
            fault = f"{table.label} names no {role} column {where}."
            raise DataError(f"{fault} To name it, ", Remedy("columns", {role: None}), ".")
    if "rank" in chosen:
        chosen.pop("score", None)
    return chosen


def _sort_key(table: Table, chosen: Mapping[str, str]) -> pd.Series | int:
    """Return each row's rank or negated score, or 0 if there is neither, which keeps the rows' order."""
    for role, sign in (("rank", 1), ("score", -1)):
        if role in chosen:
            cells = table.cells[chosen[role]]
            if not pd.api.types.is_numeric_dtype(cells):
                # An item that a system has ruled out often scores minus infinity.
                cells = cells.astype("str")
                cells = cells.mask(cells.str.fullmatch("-inf(inity)?", case=False))
            if not pd.api.types.is_float_dtype(numbers := as_attribute(cells)):
                row = int((cells.notna() & ~cells.astype("str").str.fullmatch(r"[-+0-9.,eE]+")).argmax())
                raise DataError(
                    f"{table.place(row)}: the {role} column, {chosen[role]!r}, holds more than numbers, "
                    f"such as {cells.iloc[row]!r}. Mend it, or ",
                    Remedy("columns", {role: None}),
                    ".",
                )
            return sign * numbers
    return 0


def _split_item_lists(rows: pd.DataFrame, ids: pd.Index) -> pd.DataFrame:
    """Give each item a row of its own, where a cell holds a customer's whole list."""
    cells = rows["item"].astype("str")
    if (positions_in(ids, cells) >= 0).mean() > 0.5:
        return rows
    # Ids may hold spaces, so those part them only where nothing else does.
    between = r"\s*[,;|]\s*" if cells.str.contains("[,;|]").any() else r"\s+"
    parts = cells.str.replace(r"""[\[\]"']""", "", regex=True).str.strip().str.split(between, regex=True)
    rows = rows.assign(item=parts).explode("item", ignore_index=True)
    return rows.assign(item=rows["item"].mask(rows["item"] == ""))


def _match_ids(ids: pd.Index, values: pd.Series) -> np.ndarray:
    """Return where each value stands in `ids`, or -1, allowing for an added ".0" or lost leading zeros."""
    places = positions_in(ids, values)
    if (places >= 0).all():
        return places
    bare = pd.Series(ids.str.lstrip("0"))
    wanted = as_ids(values).str.replace(r"^(\d+)\.0$", r"\1", regex=True).str.lstrip("0")
    loose = positions_in(bare.mask(bare.duplicated(keep=False), "\0"), wanted.fillna("\1"))
    return np.where(places >= 0, places, loose)
