"""Importing a purchase dataset."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pandas.api.types import is_list_like

from whyrec.arguments import SCALAR, Expected, FilePath, Flag, Id, Name, Text, public
from whyrec.data.column_names import called, check_roles
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import ProtocolSettings
from whyrec.errors import DataError
from whyrec.importers.paper_datasets import read_hm
from whyrec.importers.read_purchases import read_purchases
from whyrec.importers.sales.import_options import OPTIONAL_ROLES, SALES_ROLES, SIDE_ROLES, Request
from whyrec.importers.sales.trainability import doubts
from whyrec.importers.tables.sources import Sources
from whyrec.store.datasets import check_name, dataset_info
from whyrec.store.deletion import store_dataset

# A dry run stops reading a longer table after about this many rows.
SAMPLE_ROWS = 1_000_000
_NAMES: Any = SCALAR | list[SCALAR] | tuple[SCALAR, ...] | set[SCALAR]
Statuses = Annotated[str | Sequence[str], Expected("a status, or a list of them", _NAMES)]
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
    keep_outliers: Flag = False,
    like: Name | None = None,
    encoding: Text | None = None,
    window: Setting | None = None,
    history: Setting | None = None,
    replace: Flag = False,
    dry_run: Flag = False,
) -> DatasetInfo:
    """Store a table of customer, item and date as a dataset.

    Parameters
    ----------
    name : str
        What to call the dataset.
    table : path or DataFrame, or a list of them
        CSV or other separated text, JSON Lines, gzip, Excel or Parquet, or a folder or zip of such files.
    items, customers : path or DataFrame, optional
        Tables of their attributes, by id.
    columns : dict, optional
        The column that plays a role, such as `{"customer": "Email"}`, where it is not found without. A number
        is a position from 0, a list makes one key of several columns, and "" says that there is none.
    dayfirst : bool, optional
        How to read 01/02/2024, where the dates themselves do not tell.
    lines : path or DataFrame, optional
        The orders' lines, where `table` has only the orders.
    keep : str or list of str, optional
        The statuses that are purchases. By default, cancelled, refunded and failed orders are left out, and
        so are events such as views.
    guests : str, optional
        The customer id that all guests share, or "" if there is none. By default it is told from the data.
    keep_outliers : bool
        Keep dates that lie far from all the others.
    like : str, optional
        Read the files as those of this dataset were read. Other arguments override that reading.
    encoding : str, optional
        That of text files, such as "cp1252". It is UTF-8 by default.
    window : int or "auto", optional
        The days in a test window, for every model on this dataset. It is 30 by default. "auto" is 30, or a
        quarter of a shorter history.
    history : int, optional
        The latest purchases in the paper's input, for every model on this dataset. It is 10 by default.
    replace : bool
        Replace a dataset of the same name. Its earlier data stays for as long as a run needs it.
    dry_run : bool
        Store nothing, and only return the summary. Of a very long table it reads a sample, and says so.

    Returns
    -------
    DatasetInfo
        Its `counts`, and in `left_out` the rows that were skipped, by reason. Its `reading` has each role's
        column and why, the dates, example lines and the warnings.

    Examples
    --------
    >>> whyrec.import_purchases("shop", "sales.csv", items="products.csv").left_out
    """
    check_name(name)
    data = understand(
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
        keep=as_statuses(keep),
        guests=None if guests is None else str(guests),
        keep_outliers=bool(keep_outliers) or None,
        most=SAMPLE_ROWS if dry_run else None,
    )
    return data.info if dry_run else store_dataset(data, replace)


def understand(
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
    """The dataset that `import_purchases` would store. `options` are fields of a `Request`, or None."""
    earlier_columns, _, settings = _earlier(like) if like is not None else ({}, {}, {})
    given = {"window": None if window == "auto" else window, "history": history}
    chosen = ProtocolSettings.parse(
        settings | {key: value for key, value in given.items() if value is not None}
    )
    data = read_purchases(name, table, items, customers, request_for(like, columns, **options), lines)
    settings = chosen.model_dump(exclude_defaults=True)
    if (
        window == "auto"
        and like is None
        and (quarter := (data.last_day - data.first_day + 1) // 4) < chosen.window
    ):
        settings["window"] = max(1, quarter)
    if like is not None and (reading := data.info.reading):
        reading.why.update(
            {
                role: f"As in {like!r}."
                for role in reading.why
                if role in earlier_columns.keys() - (columns or {})
            }
        )
    return _checked(data, settings)


def as_statuses(keep: Any) -> list[str] | None:
    return None if keep is None else list(map(str, keep if is_list_like(keep) else [keep]))


def request_for(like: str | None, columns: Mapping[str, Any] | None, **options: Any) -> Request:
    """The reading of the dataset `like`, if there is one, under whatever is given."""
    earlier, usual, _ = _earlier(like) if like is not None else ({}, {}, {})
    # A later items table may come without names. A column with a usual name is found if it is there.
    earlier = {role: one for role, one in earlier.items() if role != "name" or not called([str(one)], role)}
    roles = check_roles(earlier | dict(columns or {}), (*SALES_ROLES, *OPTIONAL_ROLES, *SIDE_ROLES))
    return Request(roles, **usual | {key: value for key, value in options.items() if value is not None})


def _earlier(name: str) -> tuple[dict[str, Any], dict[str, Any], dict[str, int]]:
    """The columns, options and settings with which a dataset was read."""
    info = dataset_info(name)
    if not (reading := info.reading):
        raise DataError(
            f"Dataset {name!r} has no stored reading to follow. Import its sales again to get one."
        )
    return reading.columns, reading.options, info.settings


@public
def import_hm(name: Name, folder: FilePath, *, replace: Flag = False, dry_run: Flag = False) -> DatasetInfo:
    """Store H&M's data as the Tsetlin paper reads it.

    Parameters
    ----------
    name : str
        What to call the dataset.
    folder : path
        It holds transactions_train.csv, articles.csv and customers.csv.
    replace : bool
        Replace a dataset of the same name.
    dry_run : bool
        Store nothing, and only return the summary of the first rows.

    Returns
    -------
    DatasetInfo
        As from `import_purchases`.
    """
    check_name(name)
    data = _checked(read_hm(name, Path(folder).expanduser(), SAMPLE_ROWS if dry_run else None), {})
    return data.info if dry_run else store_dataset(data, replace)


def _checked(data: PurchaseData, settings: dict[str, int]) -> PurchaseData:
    """With its default settings, and what those leave to learn from. A sample cannot tell that."""
    reading = data.info.reading
    assert reading
    caveat, warnings = ("", []) if reading.sample else doubts(data, ProtocolSettings.parse(settings))
    reading = dataclasses.replace(reading, warnings=[*warnings, *reading.warnings])
    return dataclasses.replace(
        data, info=dataclasses.replace(data.info, settings=settings, caveat=caveat, reading=reading)
    )
