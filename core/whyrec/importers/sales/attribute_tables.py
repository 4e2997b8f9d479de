"""The items table and the customers table: attributes by id."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from whyrec.data.column_names import called, candidates, look_up, no_column, plain, resolve
from whyrec.data.ids import positions_in
from whyrec.errors import DataError, Message, Remedy
from whyrec.importers.sales.column_roles import key_of
from whyrec.importers.sales.export_layouts import spread
from whyrec.importers.sales.import_options import Account, Request
from whyrec.importers.tables.dropped_rows import Sieve
from whyrec.importers.tables.header_detection import Sought
from whyrec.importers.tables.sources import Sources
from whyrec.importers.tables.table import Table, read_table
from whyrec.importers.tables.value_parsing import as_attribute, as_ids

# Columns that tell apart the variants of one product.
_VARIANT = r"colou?r(group)?(name)?|size|option\d?value|variant(title|name)"


@dataclass(frozen=True)
class Side:
    """How to read the table of one `role`. `prepare` may mend its text, and `wanted` picks its columns."""

    role: str
    source: Sources | None
    ids: Callable[[pd.Series], pd.Series] = as_ids
    wanted: Callable[[pd.DataFrame], Sequence[str]] = list
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table

    def read(self, sold: pd.Index, request: Request, account: Account) -> pd.DataFrame:
        """Attributes by id, in order of id. `sold` has the ids of the sales."""
        if self.source is None:
            return pd.DataFrame(index=pd.Index([], dtype="str"))
        role = self.role
        own = request.columns.get(f"{role}s_id") or [
            name for name in account.columns[role] if not name.isdecimal()
        ]
        file = read_table(
            self.source, Sought([role], {role: own}), request.encoding, self.wanted, request.most
        )
        account.warnings += file.all_warnings
        key, ids = self._ids(file, sold, request, account)
        roles = self._name(file, key, request, account)
        cells = file.texts({role: key[0], **roles}).drop(columns=key[1:]).assign(**{role: ids})
        if "name" in cells:
            cells = _named_variants(_with_products_fields(cells, account))
        table = self._one_row_each(self.prepare(cells), sold, account)
        if not file.cut:
            matched = int((positions_in(table.index, sold) >= 0).sum())
            account.note(len(sold) - matched, f"{role}s with no match in the {role}s table, so no attributes")
            account.note(len(table) - matched, f"{role}s in the {role}s table with no purchase")
        typed = {
            name: table[name].astype("str") if name in roles else as_attribute(table[name]) for name in table
        }
        return pd.DataFrame(
            {name: typed[name] for name in sorted(typed, key=str.casefold)}, index=table.index
        )

    def _ids(
        self, file: Table, sold: pd.Index, request: Request, account: Account
    ) -> tuple[list[str], pd.Series]:
        """Of the columns that could be the id, the first that matches well the ids of the sales."""
        role, option, header = self.role, f"{self.role}s_id", list(file.cells)
        spare: list[list[str]] = []
        if request.columns.get(option):
            keys, why = [resolve(request.columns[option], file.header, file.label)], "You named it."
        else:
            same = [look_up(name, header) for name in account.columns[role] if not name.isdecimal()]
            keys = [[found[0] for found in same]] if same and all(same) else []
            keys += [[name] for name in candidates(header, role) if [name] not in keys]
            spare = [[name] for name in header if plain(name) in ("id", "handle")]
            spare += [[name] for name in called(header, "name")]
            why = "Its values match the ids in the sales."
        if not keys + spare or (file.headless and not request.columns.get(option)):
            raise no_column(file.label, option, file.header, file.headless)
        # A column of row numbers may match by chance, so it is tried only where no likelier one does.
        for tried in filter(None, (keys, spare)):
            options = [
                self._spelled_as(sold, self.ids(key_of(file.cells, key).astype("str"))) for key in tried
            ]
            matches = [int((positions_in(ids.dropna(), sold) >= 0).sum()) for ids in options]
            if max(matches):
                break
        if not max(matches) and not file.cut:
            lines = Message(" If it holds the orders' lines, ", Remedy("lines"), ".")
            raise DataError(
                f"No id in {(keys + spare)[0][0]!r} of {file.label} matches the sales, which have ids "
                f"such as {sold[0]!r}. Check letter case and leading zeros. To name another column, ",
                Remedy("columns", {option: None}),
                ".",
                lines if _has_orders(header) else "",
            )
        best = next(place for place, count in enumerate(matches) if 2 * count >= max(matches))
        account.choose(option, tried[best], why)
        return tried[best], options[best]

    @staticmethod
    def _spelled_as(sold: pd.Index, ids: pd.Series) -> pd.Series:
        """An email is the same in any letter case."""
        if not ids.str.contains("@", regex=False).any():
            return ids
        emails = sold[sold.str.contains("@", regex=False)]
        return ids.str.lower().map(dict(zip(emails.str.lower(), emails))).astype("str").fillna(ids)

    def _name(self, file: Table, key: list[str], request: Request, account: Account) -> dict[str, str]:
        if self.role != "item":
            return {}
        if "name" in request.columns:
            account.choose(
                "name", resolve(request.columns["name"], file.header, file.label)[:1], "You named it."
            )
        elif found := [name for name in called(list(file.cells), "name") if name not in key]:
            account.choose("name", found[:1], "It is named like a product's name.")
        names = account.columns.get("name")
        return {"name": names[0]} if names and names[0] not in key else {}

    def _one_row_each(self, cells: pd.DataFrame, sold: pd.Index, account: Account) -> pd.DataFrame:
        role, rows = self.role, Sieve(cells)
        rows.drop(rows.table[role].isna(), f"of the {role}s table with no id")
        if rows.table[role].duplicated().any():
            rows.drop(rows.table.duplicated(), f"of the {role}s table repeating another")
            rows.drop(
                rows.table[role].duplicated(), f"of the {role}s table that conflict with an id's first row"
            )
        totals = rows.table[role].str.fullmatch(r"(grand )?totals?:?", case=False)
        if totals.any():
            rows.drop(
                totals & (positions_in(sold, rows.table[role]) < 0), f"of the {role}s table holding a total"
            )
        account.left_out |= rows.left_out
        return rows.table.sort_values(role).set_index(role).dropna(axis=1, how="all")


def _has_orders(header: list[str]) -> bool:
    return any("order" in plain(name) for name in called(header, "order"))


def _with_products_fields(cells: pd.DataFrame, account: Account) -> pd.DataFrame:
    """A product may have a row for each variant, with its own fields on the first of them alone."""
    named = cells["name"].notna()
    if named.all():
        return cells
    for column in cells.columns.drop(["item", "name"]):
        product = cells[column]
        if not re.search("handle|parent|product|slug|^id$", plain(column)):
            continue
        # A row of totals or units belongs to no product, and has no say.
        variants = ~named & product.isin(product[named])
        if product[named].dropna().is_unique and 2 * variants.sum() > (~named).sum():
            account.note(variants.sum(), f"variants that take their product's fields, by {column!r}")
            own = [
                name for name in cells if cells[name][variants].isna().all() and "variant" not in plain(name)
            ]
            return cells.assign(
                **{name: spread(cells[name], product).astype(cells[name].dtype) for name in own}
            )
    return cells


def _named_variants(cells: pd.DataFrame) -> pd.DataFrame:
    """Items that share a name get the colour or size in which they differ, as in "Strap top, Black"."""
    names = cells["name"].astype("str")
    for column in cells:
        if re.fullmatch(_VARIANT, plain(column)):
            detail = cells[column].astype("str")
            differs = (detail.groupby(names).transform("nunique") > 1) & detail.notna()
            names = names.mask(differs, names + ", " + detail)
    return cells.assign(name=names)
