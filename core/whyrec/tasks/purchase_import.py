"""Importing a purchase dataset."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from whyrec.data.info import DatasetInfo
from whyrec.data.library import check_name, save_dataset
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.reading.papers import read_hm
from whyrec.data.reading.purchases import read_purchases
from whyrec.data.reading.sources import Source
from whyrec.errors import DataError
from whyrec.purchases.features.protocol import ProtocolSettings, Task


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
    """Store a table of customer, item and date as a dataset. The result counts what was left out, and why.

    `window` and `history` become the defaults of those settings for every model on this dataset. A window of
    "auto" is 30 days, or a quarter of a shorter history.
    """
    check_name(name)
    given = {"window": None if window == "auto" else window, "history": history}
    chosen = ProtocolSettings.parse({key: value for key, value in given.items() if value is not None})
    settings = chosen.model_dump(exclude_defaults=True)
    data = read_purchases(name, table, items, customers, columns, dayfirst, encoding)
    if window == "auto" and (quarter := (data.last_day - data.first_day + 1) // 4) < chosen.window:
        settings["window"] = max(1, quarter)
    return save_dataset(_checked(data, settings), replace)


def import_hm(name: str, folder: str | Path, *, replace: bool = False) -> DatasetInfo:
    """Store H&M's transactions_train.csv, articles.csv and customers.csv, as the Tsetlin paper reads them."""
    check_name(name)
    return save_dataset(_checked(read_hm(name, Path(folder).expanduser()), {}), replace)


def _checked(data: PurchaseData, settings: dict[str, int]) -> PurchaseData:
    """With its default settings, and a caveat where those leave nothing to learn from."""
    caveat = ""
    try:
        Task.test(data, ProtocolSettings.parse(settings)).check()
    except DataError as error:
        caveat = str(error)
    return dataclasses.replace(data, info=dataclasses.replace(data.info, settings=settings, caveat=caveat))
