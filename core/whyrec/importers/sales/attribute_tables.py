"""The items table and the customers table: attributes by id."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from whyrec.data import column_names
from whyrec.data.column_names import columns_named_like, normalize_name, require_columns
from whyrec.data.ids import positions_in
from whyrec.errors import DataError, Message, Remedy
from whyrec.importers.sales.columns.column_roles import combine_columns
from whyrec.importers.sales.export_layouts import fill_within_groups
from whyrec.importers.sales.import_options import ImportLog, ImportOptions
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import FilteredTable, Table, read_table
from whyrec.importers.tables.value_parsing import UNROUND, as_attribute, as_ids, is_rounded

# Columns that tell apart the variants of one product.
_VARIANT = r"colou?r(group)?(name)?|size|option\d?value|variant(title|name)"


@dataclass(frozen=True)
class AttributeTable:
    """The items table or the customers table, by its `role`, and how to read it.

    `ids` cleans its ids, `wanted` picks its columns, and `prepare` may mend its text. A table that is added
    to a dataset may hold nothing but new arrivals.
    """

    role: str
    source: Sources | None
    ids: Callable[[pd.Series], pd.Series] = as_ids
    wanted: Callable[[pd.DataFrame], Sequence[str]] = list
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table

    def read(self, sold: pd.Index, options: ImportOptions, log: ImportLog) -> pd.DataFrame:
        """Return the attributes by id, in order of id. `sold` has the ids that occur in the sales."""
        if self.source is None:
            return pd.DataFrame(index=pd.Index([], dtype="str"))
        role = self.role
        named = [name for name in log.columns.get(role, ()) if not name.isdecimal()]
        expected = ExpectedHeader([role], {role: options.columns.get(f"{role}s_id") or named})
        file = read_table(self.source, expected, options.encoding, self.wanted, options.max_rows)
        log.warnings += file.warnings
        known = None if options.dataset is None else getattr(options.dataset, f"{role}s").index
        met = sold if known is None else sold.union(known)
        key, ids = self._choose_id_column(file, met, options, log)
        if len(rounded := ids[is_rounded(ids)]):
            raise DataError(
                f"A spreadsheet has rounded the ids in {file.label}, such as {rounded.iloc[0]!r}. {UNROUND}"
            )
        roles = self._choose_name_column(file, key, options, log)
        cells = file.texts({role: key[0], **roles}).drop(columns=key[1:]).assign(**{role: ids})
        if role == "customer" and options.erased.hashes:
            cells = cells[~options.erased.among(ids.fillna(""))]
        if "name" in cells:
            cells = _name_variants_apart(_fill_variants_from_product(cells, log))
        table = self._one_row_each(self.prepare(cells), sold, log)
        if not file.cut:
            bare = sold[positions_in(table.index, sold) < 0]
            bare = bare if known is None else bare.difference(known)
            log.note(len(bare), f"{role}s with no match in the {role}s table, so no attributes")
            unsold = (positions_in(sold, table.index) < 0).sum()
            log.note(unsold, f"{role}s in the {role}s table with no purchase")
        typed = {
            name: table[name].astype("str") if name in roles else as_attribute(table[name]) for name in table
        }
        return pd.DataFrame({name: typed[name] for name in sorted(typed, key=str.casefold)}, table.index)

    def _choose_id_column(
        self, file: Table, sold: pd.Index, options: ImportOptions, log: ImportLog
    ) -> tuple[list[str], pd.Series]:
        """Return the first likely id column that matches well the ids of the sales, and its cleaned ids."""
        role, id_role, header = self.role, f"{self.role}s_id", list(file.cells)
        spare: list[list[str]] = []
        if options.columns.get(id_role):
            keys, why = [require_columns(options.columns[id_role], file.header, file.label)], "You named it."
        else:
            same = [
                column_names.find_columns(name, header)
                for name in log.columns.get(role, ())
                if not name.isdecimal()
            ]
            keys = [[found[0] for found in same]] if same and all(same) else []
            keys += [[name] for name in column_names.candidate_columns(header, role) if [name] not in keys]
            spare = [[name] for name in header if normalize_name(name) in ("id", "handle")]
            spare += [[name] for name in columns_named_like(header, "name")]
            why = "Its values match the ids in the sales."
        if not keys + spare or (file.headless and not options.columns.get(id_role)):
            raise column_names.missing_column_error(file.label, id_role, file.header, file.headless)
        # A column of row numbers may match by chance, so it is tried only where no likelier one does.
        for tried in filter(None, (keys, spare)):
            id_columns = [
                self._match_email_case(sold, self.ids(combine_columns(file.cells, key).astype("str")))
                for key in tried
            ]
            matches = [int((positions_in(ids.dropna(), sold) >= 0).sum()) for ids in id_columns]
            if max(matches):
                break
        if not max(matches) and options.dataset is not None:
            key = (keys + spare)[0]
            log.choose(id_role, key, "It is named like an id, and holds new ones.")
            return key, self.ids(combine_columns(file.cells, key).astype("str"))
        if not max(matches) and not file.cut:
            lines = Message(" If it holds the orders' lines, ", Remedy("lines"), ".")
            has_orders = any("order" in normalize_name(name) for name in columns_named_like(header, "order"))
            raise DataError(
                f"No id in {(keys + spare)[0][0]!r} of {file.label} matches the sales, which have ids "
                f"such as {sold[0]!r}. Check letter case and leading zeros. To name another column, ",
                Remedy("columns", {id_role: None}),
                ".",
                lines if has_orders else "",
            )
        best = next(place for place, count in enumerate(matches) if 2 * count >= max(matches))
        log.choose(id_role, tried[best], why)
        return tried[best], id_columns[best]

    @staticmethod
    def _match_email_case(sold: pd.Index, ids: pd.Series) -> pd.Series:
        """Return `ids`, with each email address in the letter case that it has in the sales."""
        if not ids.str.contains("@", regex=False).any():
            return ids
        emails = sold[sold.str.contains("@", regex=False)]
        return ids.str.lower().map(dict(zip(emails.str.lower(), emails))).astype("str").fillna(ids)

    def _choose_name_column(
        self, file: Table, key: list[str], options: ImportOptions, log: ImportLog
    ) -> dict[str, str]:
        """Return {"name": the column of the items' names}, or nothing if the table has none."""
        if self.role != "item":
            return {}
        if "name" in options.columns:
            found = require_columns(options.columns["name"], file.header, file.label)
            log.choose("name", found[:1], "You named it.")
        elif found := [name for name in columns_named_like(list(file.cells), "name") if name not in key]:
            log.choose("name", found[:1], "It is named like a product's name.")
        names = log.columns.get("name")
        return {"name": names[0]} if names and names[0] not in key else {}

    def _one_row_each(self, cells: pd.DataFrame, sold: pd.Index, log: ImportLog) -> pd.DataFrame:
        """Index the table by id, without totals and rows with no id. A repeated id keeps its first row."""
        role, rows = self.role, FilteredTable(cells)
        rows.drop(rows.table[role].isna(), f"of the {role}s table with no id")
        if rows.table[role].duplicated().any():
            rows.drop(rows.table.duplicated(), f"of the {role}s table repeating another")
            conflicts = rows.table[role].duplicated()
            rows.drop(conflicts, f"of the {role}s table that conflict with an id's first row")
        totals = rows.table[role].str.fullmatch(r"(grand )?totals?:?", case=False)
        if totals.any():
            totals &= positions_in(sold, rows.table[role]) < 0
            rows.drop(totals, f"of the {role}s table holding a total")
        log.left_out |= rows.left_out
        return rows.table.sort_values(role).set_index(role).dropna(axis=1, how="all")


def _fill_variants_from_product(cells: pd.DataFrame, log: ImportLog) -> pd.DataFrame:
    """Copy a product's fields to the rows of its variants, where only its first row has them."""
    named = cells["name"].notna()
    if named.all():
        return cells
    for column in cells.columns.drop(["item", "name"]):
        product = cells[column]
        if not re.search("handle|parent|product|slug|^id$", normalize_name(column)):
            continue
        # A row of totals or units belongs to no product, and has no say.
        variants = ~named & product.isin(product[named].dropna())
        if product[named].dropna().is_unique and 2 * variants.sum() > (~named).sum():
            log.note(variants.sum(), f"variants that take their product's fields, by {column!r}")
            empty = [name for name in cells if cells[name][variants].isna().all()]
            own = [name for name in empty if "variant" not in normalize_name(name)]
            filled = {
                name: fill_within_groups(cells[name], product).astype(cells[name].dtype) for name in own
            }
            return cells.assign(**filled)
    return cells


def _name_variants_apart(cells: pd.DataFrame) -> pd.DataFrame:
    """Add to a name that items share the colour or size in which they differ, as in "Strap top, Black"."""
    names = cells["name"].astype("str")
    for column in cells:
        if re.fullmatch(_VARIANT, normalize_name(column)):
            detail = cells[column].astype("str")
            differs = (detail.groupby(names).transform("nunique") > 1) & detail.notna()
            names = names.mask(differs, names + ", " + detail)
    return cells.assign(name=names)
