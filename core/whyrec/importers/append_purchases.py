"""Adding a later export to a purchase dataset."""

from dataclasses import replace

from whyrec.arguments import Flag, Name, Text, public
from whyrec.data.appended_purchases import PurchaseAddition
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.dates import day_text
from whyrec.data.fingerprint import fingerprint
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.returns import fingerprint_with_returns
from whyrec.data.time_windows import ProtocolSettings
from whyrec.errors import DataError
from whyrec.importers.import_purchases import ColumnsByRole, Statuses, as_statuses, import_options_like
from whyrec.importers.read_purchases import read_purchases
from whyrec.importers.tables.sources import Sources
from whyrec.store import builtin_datasets
from whyrec.store.dataset_saving import save_addition
from whyrec.store.datasets import dataset_info, open_purchases


@public
def append_purchases(
    dataset: Name,
    table: Sources,
    items: Sources | None = None,
    customers: Sources | None = None,
    *,
    lines: Sources | None = None,
    columns: ColumnsByRole | None = None,
    dayfirst: Flag | None = None,
    keep: Statuses | None = None,
    encoding: Text | None = None,
) -> DatasetInfo:
    """Add a later export to a dataset, read in the way that the first was read.

    A purchase or a return that the dataset has already is not added again, so exports may overlap. No
    purchase is ever removed, and an item keeps the usual price that it first had. Earlier runs and scenarios
    stay on the data that they were made on.

    Args:
        dataset: An imported dataset of purchases.
        table: The new sales: a path or a DataFrame, or a list of them.
        items: A table with the attributes of new items, sold or not yet, or new values for known ones.
        customers: The attributes of new customers, or new values for known ones.
        lines: The orders' lines, where `table` has only the orders.
        columns: As in `import_purchases`, where these files differ from the first. Like the next three, it
            holds for later files too.
        dayfirst: How to read 01/02/2024.
        keep: The statuses that are purchases.
        encoding: The encoding of text files.

    Returns:
        The dataset's summary as it now stands. Its `left_out`, `notes` and `reading` are about these files.

    Examples:
        >>> info = whyrec.import_purchases("weekly shop", "sales.csv")
        >>> counts = whyrec.append_purchases("weekly shop", "week.csv").counts
    """
    if (info := dataset_info(dataset)).kind != "purchases":
        raise DataError(f"{dataset!r} holds photos, so purchases cannot be added to it.")
    if dataset in builtin_datasets.NAMES:
        raise DataError(
            f"{dataset!r} is built in, and cannot change. Import your own sales, and add to those."
        )
    like = dataset if info.reading else None
    options = import_options_like(like, columns, dayfirst=dayfirst, encoding=encoding, keep=as_statuses(keep))
    later = read_purchases(dataset, table, items, customers, options, lines, open_purchases(info).items.index)

    def extend(old: PurchaseData) -> tuple[DatasetInfo, PurchaseAddition]:
        addition = PurchaseAddition.between(old, later)
        return _info_after_append(old, later, addition), addition

    return save_addition(dataset, extend)


def _info_after_append(old: PurchaseData, later: PurchaseData, addition: PurchaseAddition) -> DatasetInfo:
    """Return the summary of `old` with the addition, which warns of a gap between the two exports."""
    window = ProtocolSettings.parse(old.info.settings).window
    reading, earlier = later.info.reading, old.info.reading
    assert reading
    warnings = list(reading.warnings)
    if (gap := later.first_day - old.last_day - 1) >= min(7, window):
        warnings.append(
            f"There are no sales in the {gap:,} days after {day_text(old.last_day)}. If an export was "
            "missed, add it too."
        )
    if earlier:
        # Files that came only the first time may come again.
        columns, why = earlier.columns | reading.columns, reading.why | earlier.why
        merged = earlier.options | {key: one for key, one in reading.options.items() if one is not None}
        reading = replace(reading, columns=columns, why=why, options=merged)
    counts = {
        "purchases": len(old.purchases) + len(addition.purchases),
        "customers": len(old.customers.index.union(addition.customers.index)),
        "items": len(old.items.index.union(addition.items.index)),
    }
    left_out = dict(later.info.left_out)
    if known := len(later.purchases) - len(addition.purchases):
        left_out["already in the dataset"] = known
    content = old.info.fingerprint
    if any(map(len, addition.tables)):
        content = fingerprint(content.encode(), *(table.reset_index() for table in addition.tables))
    return replace(
        old.info,
        fingerprint=fingerprint_with_returns(content, addition.returns),
        counts=counts,
        left_out=left_out,
        notes=later.info.notes,
        reading=replace(reading, warnings=warnings),
    )
