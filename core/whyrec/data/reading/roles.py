"""Reading a user's table, and finding the column that plays each role."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.data.reading.sources import Reader, Source, Upload
from whyrec.data.reading.values import recoded
from whyrec.errors import DataError, unknown

Naming = Mapping[str, str]

# In order of preference, without letter case or punctuation.
_NAMES = {
    "user": "user userid iduser username diner photographer reviewer customer customerid",
    "customer": "customer customerid idcustomer customerno customernumber customercode custid user userid "
    "householdid clientid client buyerid buyer memberid accountid customeremail email",
    "item": "item itemid iditem productid articleid stockcode sku itemcode productcode lineitemsku product "
    "article restaurant restaurantid idrestaurant businessid placeid place",
    "photo": "photo photoid image file filename path filepath imagepath imageid idimg picture",
    "date": "date invoicedate orderdate purchasedate transactiondate saledate tdat timestamp "
    "transactiontimestamp datetime createdat orderedat purchasedat day time",
    "quantity": "quantity qty units quantityordered lineitemquantity",
    "name": "name prodname productname itemname title description",
    "item_name": "itemname productname prodname lineitemname description",
}
USUAL_NAMES = {role: names.split() for role, names in _NAMES.items()}


def _plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def match_roles(header: Sequence[str], roles: Sequence[str], columns: Naming) -> dict[str, str]:
    """{role: column} for the roles that the header has. A role named "" is one that the table lacks."""
    plain = {_plain(name): name for name in reversed(header) if _plain(name)}
    found = {}
    for role in roles:
        names = [_plain(columns[role])] if role in columns else USUAL_NAMES.get(role, [role])
        exact = columns[role] if columns.get(role) and columns[role] in header else None
        match = exact or next((plain[name] for name in names if name in plain), None)
        if match and (role in columns or match not in {columns.get(other) for other in roles}):
            found[role] = match
    return found


def check_roles(columns: Naming | None, roles: Sequence[str]) -> dict[str, str]:
    for role in columns or {}:
        if role not in roles:
            raise unknown("column role", role, roles)
    return {role: "" if column is None else str(column) for role, column in (columns or {}).items()}


def _reader(required: Sequence[str], namings: Sequence[Naming], encoding: str, rows: int | None) -> Reader:
    return Reader(
        lambda cells: max(len(match_roles(cells, required, naming)) for naming in namings),
        # A side table's one role is in the sales too, so its sheet is told by its title.
        lambda title: len(required) == 1 and _plain(title).startswith(tuple(USUAL_NAMES[required[0]])),
        encoding,
        rows,
    )


def _named(table: pd.DataFrame, label: str) -> pd.DataFrame:
    table = table.rename(columns=lambda name: str(name).strip()).drop(columns="", errors="ignore")
    if len(repeated := table.columns[table.columns.duplicated()]):
        raise DataError(f"{label} has two columns named {repeated[0]!r}. Rename one.")
    return table


def _label(source: Source) -> str:
    if isinstance(source, pd.DataFrame):
        return "The table"
    return source.name if isinstance(source, Upload) else Path(source).name


def preview(source: Source, required: Sequence[str], encoding: str = "utf-8") -> pd.DataFrame:
    """The first filled rows as text, under the table's own column names."""
    head = next(_reader(required, [{}], encoding, 100).chunks(source))
    return _named(head, _label(source)).astype("str").replace("", None).dropna(how="all")[:5]


def read_table(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str],
    *namings: Naming,
    encoding: str = "utf-8",
    only_roles: bool = False,
) -> pd.DataFrame:
    """The table without its empty rows, with the columns that play a role renamed to that role.

    `namings` are {role: column} mappings to try in turn; roles that one leaves out go by their usual names.
    `only_roles` is for a large table: it keeps no other column, and leaves text categorical.
    """
    parts, label = [], _label(source)
    for chunk in _reader(required, namings, encoding, None).chunks(source):
        chunk = _named(chunk, label)
        found = _find_roles(list(chunk), required, optional, namings, label)
        displaced = {role: f"{role} (column)" for role, name in found.items() if role != name}
        chunk = chunk.rename(columns=displaced | {name: role for role, name in found.items()})
        texts = chunk.select_dtypes(["object", "string", "category"])
        chunk = chunk.assign(**{name: recoded(column, _trimmed) for name, column in texts.items()})
        parts.append(chunk.dropna(how="all")[list(found if only_roles else chunk)])
    table = pd.DataFrame({name: _joined([part.pop(name) for part in parts]) for name in list(parts[0])})
    return table if only_roles else table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


def _trimmed(values: pd.Series) -> pd.Series:
    return values.astype("str").str.strip().replace("", None)


def _joined(pieces: list[pd.Series]) -> pd.Series:
    """Categorical pieces as one. union_categoricals would go through all categories for each piece."""
    if len(pieces) == 1:
        return pieces[0].reset_index(drop=True)
    own = [piece.cat.categories for piece in pieces]
    places, categories = pd.factorize(own[0].append(own[1:]))
    maps = np.split(places, np.cumsum(list(map(len, own))))
    codes = [np.append(new, -1).astype(np.int32)[piece.array.codes] for piece, new in zip(pieces, maps)]
    return pd.Series(pd.Categorical.from_codes(np.concatenate(codes), categories))


def _find_roles(
    header: list[str], required: Sequence[str], optional: Sequence[str], namings: Sequence[Naming], label: str
) -> dict[str, str]:
    roles = [*required, *optional]
    found = max((match_roles(header, roles, naming) for naming in namings), key=len)
    for role in roles:
        if role not in found and namings[0].get(role):
            raise DataError(f"{label}: {unknown('column', namings[0][role], header)}")
        if role not in found and role in required:
            option = f"{role}s_id" if len(required) == 1 else role
            raise DataError(
                f"{label} has no {role} column among {', '.join(map(repr, header[:12]))}. "
                f"Name it with columns={{'{option}': ...}} or --column {option}=NAME."
            )
    if len(set(found.values())) < len(found):
        raise DataError(f"{label}: one column cannot play two roles ({found}). Name each role's column.")
    return found
