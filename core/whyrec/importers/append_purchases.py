"""Adding a later export to a purchase dataset."""

from collections.abc import Iterator
from dataclasses import replace

from whyrec.arguments import Flag, Id, Name, Text, public
from whyrec.data.appended_purchases import PurchaseAddition
from whyrec.data.consent import consent_columns
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.dates import day_text
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import ProtocolSettings
from whyrec.errors import StoreError, quote_names
from whyrec.importers.import_purchases import ColumnsByRole, Ids, Statuses, import_options_like
from whyrec.importers.read_purchases import read_purchases
from whyrec.importers.tables.sources import Sources
from whyrec.store.corrections.additions import appended_info, open_to_append, save_addition
from whyrec.store.corrections.erased_ids import ErasedIds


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
    guests: Id | None = None,
    charges: Ids | None = None,
    keep_outliers: Flag = False,
    dry_run: Flag = False,
) -> DatasetInfo:
    """Add a later export to a dataset, read in the way that the first was read.

    A purchase or a return that the dataset has already is not added again, so exports may overlap. A
    refund or a cancellation takes its purchase back, and a file may hold nothing else, or no rows at all. An
    item keeps the usual price that it first had. Earlier runs and scenarios stay on the data that they were
    made on. If the stored copy of an added file is damaged, adding that file again replaces it.

    Nothing is added if a file lacks a column that the first had for the customer, item, date, quantity or
    status. The same holds for a new unknown status, for known ids in another spelling, and for dates that
    seem to have day and month exchanged, run into the future, or all lie over 300 days from the dataset's.

    Args:
        dataset: An imported dataset of purchases.
        table: The new sales: a path or a DataFrame, or a list of them.
        items: A table with the attributes of new items, sold or not yet, or new values for known ones.
        customers: The attributes of new customers, or new values for known ones.
        lines: The orders' lines, where `table` has only the orders.
        columns: As in `import_purchases`, where these files differ from the first. Like the next five, it
            holds for later files too.
        dayfirst: How to read 01/02/2024.
        keep: The statuses that are purchases.
        encoding: The encoding of text files.
        guests: The customer id that all guests share, or "" if there is none.
        charges: The items that are no products, or "" if every line is one.
        keep_outliers: Keep dates that lie far from the others, or from the dataset's.
        dry_run: Store nothing, and only return the summary.

    Returns:
        The dataset's summary as it now stands. Its `left_out`, `notes` and `reading` are about these files,
        and `reading.added` counts what they changed.

    Examples:
        >>> info = whyrec.import_purchases("weekly shop", "sales.csv")
        >>> counts = whyrec.append_purchases("weekly shop", "week.csv").counts
    """
    known = open_to_append(dataset)
    options = import_options_like(
        known.info.reading,
        columns,
        dayfirst=dayfirst,
        keep=keep,
        encoding=encoding,
        guests=guests,
        charges=charges,
        keep_outliers=bool(keep_outliers) or None,
        dataset=known,
        erased=ErasedIds.of(dataset),
    )
    later = read_purchases(dataset, table, items, customers, options, lines)

    def extend(old: PurchaseData) -> tuple[DatasetInfo, PurchaseAddition]:
        if ErasedIds.of(dataset).hashes != options.erased.hashes:
            raise StoreError("Nothing was added, since customers were erased meanwhile. Add the files again.")
        addition = PurchaseAddition.between(old, later)
        return _info_after_append(old, later, addition), addition

    return extend(known)[0] if dry_run else save_addition(dataset, extend)


def _info_after_append(old: PurchaseData, later: PurchaseData, addition: PurchaseAddition) -> DatasetInfo:
    """Return the summary of `old` with the addition, whose reading serves the next file too."""
    reading, earlier = later.info.reading, old.info.reading
    assert reading
    if earlier:
        # Files that came only the first time may come again.
        columns, why = earlier.columns | reading.columns, reading.why | earlier.why
        merged = earlier.options | {key: one for key, one in reading.options.items() if one is not None}
        merged["keep_outliers"] = earlier.options.get("keep_outliers", False)
        reading = replace(reading, columns=columns, why=why, options=merged)
    counts, added = addition.summary(old)
    left_out = dict(later.info.left_out)
    if known := len(later.purchases) - len(addition.purchases):
        left_out["already in the dataset"] = known
    if undone := len(addition.purchases) - added["new purchases"]:
        left_out["that a later return or cancellation undoes"] = undone
    reading = replace(reading, warnings=[*reading.warnings, *_warnings(old, later)], added=added)
    last_day = max(old.last_day, later.last_day) if len(addition.purchases) else old.last_day
    info = replace(appended_info(old.info, addition), last_sale=day_text(last_day))
    return replace(info, counts=counts, left_out=left_out, notes=later.info.notes, reading=reading)


def _warnings(old: PurchaseData, later: PurchaseData) -> Iterator[str]:
    """Yield warnings of attributes that the dataset cannot gain, and of a gap between the two exports."""
    for kind in ("items", "customers"):
        had, table = {name.casefold() for name in getattr(old, kind)}, getattr(later, kind)
        if new := [
            name for name in table if name.casefold() not in had and name not in consent_columns(table)
        ]:
            yield (
                f"New columns of the {kind} table were left out: {quote_names(new)}. "
                "To use them, import the whole history again."
            )
    gap = later.first_day - old.last_day - 1 if len(later.purchases) else 0
    if gap >= min(7, ProtocolSettings.parse(old.info.settings).window):
        yield (
            f"There are no sales in the {gap:,} days after {day_text(old.last_day)}. If an export was "
            "missed, add it too."
        )
