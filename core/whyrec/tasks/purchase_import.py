"""Importing a purchase dataset."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from whyrec.arguments import Need, is_single, public
from whyrec.data.info import DatasetInfo
from whyrec.data.library import check_name
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.reading.papers import read_hm
from whyrec.data.reading.purchases import read_purchases
from whyrec.data.reading.sources import SOURCE, Source
from whyrec.errors import DataError
from whyrec.purchases.features.protocol import ProtocolSettings, Task
from whyrec.tasks.removal import store_dataset

_SETTING = Need("one number", is_single)


@public(table=SOURCE, items=SOURCE, customers=SOURCE, window=_SETTING, history=_SETTING)
def import_purchases(
    name: str,
    table: Source,
    items: Source | None = None,
    customers: Source | None = None,
    columns: Mapping[str, str] | None = None,
    dayfirst: bool | None = None,
    *,
    encoding: str = "utf-8",
    window: int | str | None = None,
    history: int | None = None,
    replace: bool = False,
) -> DatasetInfo:
    """Store a table of customer, item and date as a dataset.

    Parameters
    ----------
    name : str
        What to call the dataset.
    table : path or DataFrame
        CSV, TSV, gzip, Excel or Parquet, with a row for each item that was bought.
    items, customers : path or DataFrame, optional
        Tables of their attributes, by id.
    columns : dict, optional
        The column that plays a role, such as `{"customer": "Email"}`. Usual names are found without it.
    dayfirst : bool, optional
        How to read 01/02/2024, where the dates themselves do not tell.
    encoding : str
        That of text files, such as "cp1252".
    window : int or "auto", optional
        The days in a test window, for every model on this dataset. It is 30 by default. "auto" is 30, or a
        quarter of a shorter history.
    history : int, optional
        The latest purchases in the paper's input, for every model on this dataset. It is 10 by default.
    replace : bool
        Replace a dataset of the same name. Its earlier data stays for as long as a run needs it.

    Returns
    -------
    DatasetInfo
        Its `counts`, and in `left_out` the rows that were skipped, by reason.

    Examples
    --------
    >>> whyrec.import_purchases("shop", "sales.csv", items="products.csv").left_out
    """
    check_name(name)
    given = {"window": None if window == "auto" else window, "history": history}
    chosen = ProtocolSettings.parse({key: value for key, value in given.items() if value is not None})
    settings = chosen.model_dump(exclude_defaults=True)
    data = read_purchases(name, table, items, customers, columns, dayfirst, encoding)
    if window == "auto" and (quarter := (data.last_day - data.first_day + 1) // 4) < chosen.window:
        settings["window"] = max(1, quarter)
    return store_dataset(_checked(data, settings), replace)


@public()
def import_hm(name: str, folder: str | Path, *, replace: bool = False) -> DatasetInfo:
    """Store H&M's data as the Tsetlin paper reads it.

    Parameters
    ----------
    name : str
        What to call the dataset.
    folder : path
        It holds transactions_train.csv, articles.csv and customers.csv.
    replace : bool
        Replace a dataset of the same name.

    Returns
    -------
    DatasetInfo
        As from `import_purchases`.
    """
    check_name(name)
    return store_dataset(_checked(read_hm(name, Path(folder).expanduser()), {}), replace)


def _checked(data: PurchaseData, settings: dict[str, int]) -> PurchaseData:
    """With its default settings, and a caveat where those leave nothing to learn from."""
    caveat = ""
    try:
        Task.test(data, ProtocolSettings.parse(settings)).check()
    except DataError as error:
        caveat = str(error)
    return dataclasses.replace(data, info=dataclasses.replace(data.info, settings=settings, caveat=caveat))
