"""Importing a purchase dataset."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pandas.api.types import is_list_like

from whyrec.arguments import SCALAR, Expected, FilePath, Flag, Id, Name, Text, public
from whyrec.data.appended_purchases import without_undone_sales
from whyrec.data.column_names import columns_named_like, parse_role_columns
from whyrec.data.dataset_info import DatasetInfo, Reading
from whyrec.data.dates import day_text
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import ProtocolSettings
from whyrec.errors import DataError
from whyrec.importers.paper_datasets import read_hm
from whyrec.importers.read_purchases import read_purchases
from whyrec.importers.sales.import_options import ALL_ROLES, ImportOptions
from whyrec.importers.tables.sources import Sources
from whyrec.importers.trainability import training_problems
from whyrec.store.corrections.erased_ids import ErasedIds
from whyrec.store.dataset_saving import check_name, save_dataset
from whyrec.store.datasets import dataset_info

# A dry run stops reading a longer table after about this many rows.
SAMPLE_ROWS = 1_000_000
_NAMES: Any = SCALAR | list[SCALAR] | tuple[SCALAR, ...] | set[SCALAR]
Statuses = Annotated[str | Sequence[str], Expected("a status, or a list of them", _NAMES)]
Ids = Annotated[str | Sequence[str], Expected("an id, or a list of them", _NAMES)]
Setting = Annotated[int | str, Expected("one number", SCALAR)]
ColumnsByRole = Annotated[
    Mapping[str, Any],
    Expected(
        "a dict that gives each role a column's name or position, or a list of them", Mapping[Any, _NAMES]
    ),
]


@public
def import_purchases(
    name: Name,
    table: Sources,
    items: Sources | None = None,
    customers: Sources | None = None,
    columns: ColumnsByRole | None = None,
    dayfirst: Flag | None = None,
    *,
    lines: Sources | None = None,
    keep: Statuses | None = None,
    guests: Id | None = None,
    charges: Ids | None = None,
    keep_outliers: Flag = False,
    like: Name | None = None,
    encoding: Text | None = None,
    window: Setting | None = None,
    history: Setting | None = None,
    replace: Flag = False,
    dry_run: Flag = False,
) -> DatasetInfo:
    """Store a table of customer, item and date as a dataset.

    A report may name each customer once, above their rows. Month names may be in any of 33 languages. Prices
    such as 60.000 are read as thousands, with a warning, unless the currency, the quantities or the last
    digits point to three decimals. Of several columns of consent, any no counts.

    Nothing is stored if over a fifth of the dates or quantities cannot be read. The same holds if over half
    of the rows have no customer or no item, unless `columns` names that column.

    Args:
        name: What to call the dataset.
        table: The sales: a path or a DataFrame, or a list of them, which are stacked. A path is of CSV or
            other separated text, JSON Lines, gzip, Excel or Parquet, or of a folder or zip of such files.
            Items in numbered columns, such as "Item 1 SKU" and "Item 2 SKU", are read as they are.
        items: A table of the items' attributes, by id.
        customers: A table of the customers' attributes, by id.
        columns: The column that plays a role, such as `{"customer": "Email"}`, where it is not found without.
            A number is a position from 0, a list makes one key of several columns, and "" says that there is
            none.
        dayfirst: How to read 01/02/2024, where the dates themselves do not tell.
        lines: The orders' lines, where `table` has only the orders.
        keep: The status, or the statuses, of purchases. By default, cancelled, refunded and failed orders are
            left out, and so are events such as views.
        guests: The customer id that all guests share, or "" if there is none. By default it is told from the
            data.
        charges: Items that are no products, beside those named like shipping, or "" if every line is one.
        keep_outliers: Keep dates that lie far from all the others.
        like: Read the files as those of this dataset were read: with its columns, statuses, order of dates,
            encoding and window. Other arguments override these.
        encoding: The encoding of text files, such as "cp1252". It is UTF-8 by default.
        window: The days in a test window, for every model on this dataset. It is 30 by default. "auto" is 30,
            or a quarter of a shorter history.
        history: The latest purchases in the paper's input, for every model on this dataset. It is 10 by
            default.
        replace: Replace a dataset of the same name. Its earlier data stays for as long as a run needs it.
        dry_run: Store nothing, and only return the summary. Of a very long table it reads a sample, and says
            so.

    Returns:
        The dataset's summary, with its `counts`, and in `left_out` the rows that were skipped, by reason. Its
        `reading` has each role's column and why, the dates, example lines and the warnings.

    Examples:
        >>> info = whyrec.import_purchases("my shop", "sales.csv", dry_run=True)
        >>> info.reading.columns["customer"]
        'customer'
    """
    check_name(name)
    data = read_and_check_purchases(
        name,
        table,
        items,
        customers,
        lines,
        columns=columns,
        like=like,
        window=window,
        history=history,
        dayfirst=dayfirst,
        encoding=encoding,
        keep=keep,
        charges=charges,
        guests=guests,
        keep_outliers=bool(keep_outliers) or None,
        max_rows=SAMPLE_ROWS if dry_run else None,
    )
    return data.info if dry_run else save_dataset(data, replace)


def read_and_check_purchases(
    name: str,
    table: Sources,
    items: Sources | None = None,
    customers: Sources | None = None,
    lines: Sources | None = None,
    *,
    columns: Mapping[str, Any] | None = None,
    like: str | None = None,
    window: int | str | None = None,
    history: int | str | None = None,
    **options: Any,
) -> PurchaseData:
    """Read and check the dataset that `import_purchases` would store, without storing it.

    `options` are fields of `ImportOptions`, or None.
    """
    earlier = None if like is None else dataset_info(like)
    if earlier and not earlier.reading:
        raise DataError(
            f"Dataset {like!r} has no stored reading to follow. Import its sales again to get one."
        )
    settings = earlier.settings if earlier else {}
    given = {"window": None if window == "auto" else window, "history": history}
    given = {key: value for key, value in given.items() if value is not None}
    chosen = ProtocolSettings.parse(settings | given)
    how = import_options_like(
        earlier.reading if earlier else None, columns, erased=ErasedIds.of(name), **options
    )
    data = _as_dataset(read_purchases(name, table, items, customers, how, lines))
    settings = chosen.model_dump(exclude_defaults=True)
    quarter = (data.last_day - data.first_day + 1) // 4
    if window == "auto" and like is None and quarter < chosen.window:
        settings["window"] = max(1, quarter)
    if like is not None and (reading := data.info.reading):
        for role in reading.why.keys() & how.inherited:
            reading.why[role] = f"As in {like!r}."
    return _with_training_warnings(data, settings)


def import_options_like(
    earlier: Reading | None, columns: Mapping[str, Any] | None, **options: Any
) -> ImportOptions:
    """Return the options that hold files to an `earlier` reading, if any, overridden by those given."""
    given = {key: value for key, value in options.items() if value is not None}
    for key in given.keys() & {"keep", "charges"}:
        given[key] = list(map(str, given[key] if is_list_like(given[key]) else [given[key]]))
    if "guests" in given:
        given["guests"] = str(given["guests"])
    if earlier is None:
        return ImportOptions(parse_role_columns(columns, ALL_ROLES), **given)
    # A later items table may come without names. A column with a usual name is found if it is there.
    usual = {"name"} if columns_named_like([str(earlier.columns.get("name"))], "name") else set()
    held = {role: one for role, one in earlier.columns.items() if role not in usual}
    inherited = {*held, *earlier.options} - {*(columns or {}), *given}
    # An earlier release kept only the statuses of the last file.
    formats = {"statuses": {one: one in earlier.kept_statuses for one in earlier.statuses}} | earlier.formats
    formats = formats if "status" in inherited else formats | {"statuses": {}}
    roles = parse_role_columns(held | dict(columns or {}), ALL_ROLES)
    return ImportOptions(roles, **earlier.options | given, formats=formats, inherited=inherited)


def _as_dataset(read: PurchaseData) -> PurchaseData:
    """Return what was read without the sales that later rows undo, and with its counts and fingerprint."""
    data, info = without_undone_sales(read), read.info
    assert info.reading
    undone = len(read.purchases) - len(data.purchases)
    info = dataclasses.replace(
        info,
        fingerprint=data.records.extend_fingerprint(data.content_fingerprint()),
        counts=data.counts,
        last_sale=day_text(data.last_day),
        left_out=info.left_out | ({"that a later return or cancellation undoes": undone} if undone else {}),
        reading=dataclasses.replace(
            info.reading, first=day_text(data.first_day), last=day_text(data.last_day)
        ),
    )
    return dataclasses.replace(data, info=info)


@public
def import_hm(name: Name, folder: FilePath, *, replace: Flag = False, dry_run: Flag = False) -> DatasetInfo:
    """Store H&M's data as the Tsetlin paper reads it.

    Args:
        name: What to call the dataset.
        folder: The folder that holds transactions_train.csv, articles.csv and customers.csv.
        replace: Replace a dataset of the same name.
        dry_run: Store nothing, and only return the summary of the first rows.

    Returns:
        The dataset's summary, as from `import_purchases`.

    Examples:
        >>> info = whyrec.import_hm("hm", "~/Downloads/hm")  # doctest: +SKIP
    """
    check_name(name)
    data = read_hm(name, Path(folder).expanduser(), SAMPLE_ROWS if dry_run else None)
    data = _with_training_warnings(_as_dataset(data), {})
    return data.info if dry_run else save_dataset(data, replace)


def _with_training_warnings(data: PurchaseData, settings: dict[str, int]) -> PurchaseData:
    """Return the dataset with its default settings, and warnings if those leave too little to learn from.

    A sample cannot tell that, and gets no such warning.
    """
    reading = data.info.reading
    assert reading
    protocol = ProtocolSettings.parse(settings)
    caveat, warnings = ("", []) if reading.sample else training_problems(data, protocol)
    reading = dataclasses.replace(reading, warnings=[*warnings, *reading.warnings])
    info = dataclasses.replace(data.info, settings=settings, caveat=caveat, reading=reading)
    return dataclasses.replace(data, info=info)
