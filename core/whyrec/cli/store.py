"""The commands that list what is stored, correct a dataset of purchases, and delete."""

import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whyrec
from whyrec.cli import options
from whyrec.cli.options import Json, confirm_if_interactive, parse_pairs
from whyrec.cli.terminal import as_flags, dataset_record, show
from whyrec.errors import SettingError, unknown

Sales = Annotated[list[Path], Argument(help="The new sales, refunds or cancellations.")]
Items = Annotated[Path | None, Option(help="Attributes of new items, sold or not yet, or new values.")]
Customers = Annotated[Path | None, Option(help="Attributes of new customers, or new values.")]
Lines = Annotated[Path | None, Option(help="The orders' lines, where the sales have only the orders.")]
Guests = Annotated[str | None, Option(metavar="ID", help="The id that all guests share, or ''.")]
Charges = Annotated[list[str] | None, Option(metavar="ITEM", help="A charge, such as shipping, or ''.")]
KeepOutliers = Annotated[bool, Option("--keep-outliers", help="Keep dates far from the rest.")]
DryRun = Annotated[bool, Option("--dry-run", help="Store nothing, and say how the files would be read.")]


def runs(as_json: Json = False) -> None:
    """List the stored runs."""
    table = whyrec.list_runs()
    figures = ("mauc", "map@12", "low", "high", "customers", "buy-again", "popularity")
    brief = [name for name in ("id", "title", "dataset", *figures, "seconds") if name in table]
    if "counts" in table and (table["counts"].dropna() != "all purchases").any():
        brief.append("counts")
    if (table["problem"] != "").any():
        brief.append("problem")
    if "customers" in table and not as_json:
        table["customers"] = table["customers"].map("{:,.0f}".format, na_action="ignore")
    show(table if as_json else table[brief], as_json)


def datasets(as_json: Json = False) -> None:
    """List the datasets."""
    import pandas as pd

    table = pd.DataFrame(map(dataset_record, whyrec.list_datasets()))
    sizes = [", ".join(f"{count:,} {name}" for name, count in counts.items()) for counts in table["counts"]]
    show(table if as_json else table[["name", "kind"]].assign(size=sizes, note=table["caveat"]), as_json)


def rename(
    run: Annotated[str, Argument(help="A run's id.")],
    title: Annotated[str, Argument(help="Its new name. An empty one brings back whyrec's own.")],
) -> None:
    """Give a run the name that the dashboard shows."""
    whyrec.rename_run(run, title)
    show({"id": run, "title": whyrec.open_run(run).title}, False)


def delete(
    name: Annotated[str, Argument(help="A run's id, or an imported dataset.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a run, or a dataset with its runs, scenarios, races and studies."""
    from whyrec.store.runs import run_ids

    if name not in (known := [*run_ids(), *whyrec.dataset_names()]):
        raise unknown("run or dataset", name, known)
    remove: Callable[[str], None]
    if name in run_ids():
        what, remove = f"run {name} with its scenarios", whyrec.delete_run
    else:
        what, remove = f"dataset {name!r} with its runs, scenarios, races and studies", whyrec.delete_dataset
    if not (yes or confirm_if_interactive(f"Delete {what}?")):
        raise SettingError(f"This would delete {what}. Pass --yes to go ahead.")
    remove(name)
    show({"deleted": name}, False)


def append(
    dataset: options.Dataset,
    sales: Sales,
    items: Items = None,
    customers: Customers = None,
    lines: Lines = None,
    column: options.Columns = None,
    dayfirst: options.DayFirst = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    guests: Guests = None,
    charges: Charges = None,
    keep_outliers: KeepOutliers = False,
    dry_run: DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Add a later export to a dataset. A refund or a cancellation takes its purchase back."""
    given: dict[str, Any] = {"items": items, "customers": customers, "lines": lines, "dayfirst": dayfirst}
    given |= {"encoding": encoding, "guests": guests, "charges": charges or None}
    info = append_and_warn(
        dataset, sales, column, keep, keep_outliers=keep_outliers, dry_run=dry_run, **given
    )
    show(({"dry run": "nothing was stored"} if dry_run else {}) | append_counts(info), as_json)


def append_and_warn(
    dataset: str, sales: list[Path], column: list[str] | None, keep: list[str] | None, **reading: Any
) -> "whyrec.DatasetInfo":
    """Append the sales, print any warnings, and return the dataset's summary."""
    info = whyrec.append_purchases(dataset, sales, columns=parse_pairs(column), keep=keep or None, **reading)
    for warning in info.reading.worded_warnings(as_flags) if info.reading else ():
        print(f"Warning: {warning}", file=sys.stderr)
    return info


def append_counts(info: "whyrec.DatasetInfo") -> dict[str, Any]:
    """Return the counts of what an added file changed, and of its rows that were left out."""
    added = info.reading.added if info.reading else {}
    return added | {f"rows {reason}": count for reason, count in info.left_out.items()}


def undo_append(dataset: options.Dataset, as_json: options.Json = False) -> None:
    """Take back the last file that was added to a dataset."""
    info = whyrec.undo_append(dataset)
    show({"dataset": info.name, **info.counts}, as_json)


def erase_customers(
    dataset: options.Dataset,
    customers: Annotated[list[str] | None, Argument(help="The customers' ids.")] = None,
    file: Annotated[Path | None, Option(help="A text file with one id on each line.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    as_json: options.Json = False,
) -> None:
    """Remove people from every file that the store has of a dataset, for good."""
    lines = file.read_text("utf-8-sig", errors="replace").splitlines() if file else []
    if not (ids := [*(customers or ()), *filter(str.strip, lines)]):
        raise SettingError("Name the customers to erase, or pass --file.")
    what = f"{len(ids):,} customer{'s' * (len(ids) > 1)} from {whyrec.dataset_info(dataset).name!r} for good"
    if not (yes or confirm_if_interactive(f"Erase {what}?")):
        raise SettingError(f"This would erase {what}. Pass --yes to go ahead.")
    done = asdict(whyrec.erase_customers(dataset, ids))
    lists = {name: ", ".join(value) for name, value in done.items() if isinstance(value, list)}
    show(done if as_json else {name: value for name, value in (done | lists).items() if value != ""}, as_json)
