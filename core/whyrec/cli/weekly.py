"""The commands of the weekly routine: append, weekly and changes."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whyrec
from whyrec.cli import options
from whyrec.cli.campaigns import amend_policy, read_templates
from whyrec.cli.options import parse_pairs, parse_settings
from whyrec.cli.remedies import as_flags
from whyrec.cli.terminal import progress_bar, show
from whyrec.errors import DataError, SettingError

Sales = Annotated[list[Path], Argument(help="The new sales.")]
Items = Annotated[Path | None, Option(help="Attributes of new items, sold or not yet, or new values.")]
Customers = Annotated[Path | None, Option(help="Attributes of new customers, or new values.")]
Lines = Annotated[Path | None, Option(help="The orders' lines, where the sales have only the orders.")]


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
    as_json: options.Json = False,
) -> None:
    """Add a later export to a dataset. Purchases that it has already are not added again."""
    tables = {"items": items, "customers": customers, "lines": lines}
    counts = _append_and_count(dataset, sales, column, keep, dayfirst=dayfirst, encoding=encoding, **tables)
    show(counts, as_json)


def _append_and_count(
    dataset: str, sales: list[Path], column: list[str] | None, keep: list[str] | None, **reading: Any
) -> dict[str, Any]:
    """Append the sales, print any warnings, and return the counts of what was added and left out."""
    before = whyrec.dataset_info(dataset).counts
    info = whyrec.append_purchases(dataset, sales, columns=parse_pairs(column), keep=keep or None, **reading)
    for warning in info.reading.worded_warnings(as_flags) if info.reading else ():
        print(f"Warning: {warning}", file=sys.stderr)
    added = {f"new {name}": count - before[name] for name, count in info.counts.items()}
    return added | {f"rows {reason}": count for reason, count in info.left_out.items()}


def weekly(
    dataset: options.Dataset,
    sales: Sales,
    output: options.Output,
    model: Annotated[str, Option(help="Its last run is updated, or the first is trained.")] = "card",
    run: Annotated[str | None, Option(metavar="ID", help="Follow this run, with its edits, instead.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Train new rules, and follow them from now on.")] = False,
    max_age: Annotated[int | None, Option(metavar="DAYS", help="Fail if the last purchase is older.")] = None,
    stock: options.Stock = None,
    top: int = 12,
    voice: options.ShopperWording = "shopper",
    templates: options.TemplatesFile = None,
    wide: options.Wide = False,
    items: Items = None,
    customers: Customers = None,
    lines: Lines = None,
    column: options.Columns = None,
    dayfirst: options.DayFirst = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Do the week: add the sales, update the model, and write the lists under the saved policy.

    It is safe to run again. The exit status is 0 only if the lists were written.
    """
    from whyrec.data.dates import day_date
    from whyrec.metering.recorder import reporting_to
    from whyrec.runs.run import quality_words
    from whyrec.store.datasets import open_purchases
    from whyrec.store.exports import check_export
    from whyrec.training.stored_runs import open_purchase_run
    from whyrec.training.weekly import produce_weekly_run, weekly_config

    # Whatever can be refused is refused before the dataset changes.
    check_export(output)
    rules = amend_policy(whyrec.open_policy(dataset), stock=stock)
    wording = read_templates(templates)
    layout = {"top": top, "voice": voice, "templates": wording, "wide": wide, "policy": rules}
    followed, given = open_purchase_run(run) if run else None, parse_settings(settings, whyrec.train)
    if followed and (followed.dataset != dataset or fresh or given):
        raise SettingError(f"--run must name a run on {dataset!r}, and cannot go with --fresh or --set.")
    weekly_config(dataset, model, given)

    tables = {"items": items, "customers": customers, "lines": lines}
    summary = _append_and_count(dataset, sales, column, keep, dayfirst=dayfirst, encoding=encoding, **tables)
    last = day_date(open_purchases(whyrec.dataset_info(dataset)).last_day).date()
    if max_age is not None and (date.today() - last).days > max_age:
        raise DataError(f"The last purchase is of {last}, over {max_age} days ago. No lists were written.")
    config = weekly_config(dataset, model, given)
    with progress_bar() as progress:
        new = produce_weekly_run(config, reporting_to(progress), followed, fresh)
        new.write_lists(output, progress=progress, **layout)
    for warning in new.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    name = "held-out twin's map@12" if new.config.is_final else "map@12"
    twin = {name: new.quality, "figures": new.figures} if as_json else {name: quality_words(new)}
    show(summary | {"last purchase": str(last), "run": new.id, **twin, "lists": str(output)}, as_json)


def changes(
    run: Annotated[str, Argument(help="The earlier run's id.")],
    new: Annotated[
        str | None, Argument(help="The later run's. By default the earlier one is updated.")
    ] = None,
    customer: Annotated[str | None, Option(help="Split the change in this customer's list.")] = None,
    as_json: options.Json = False,
) -> None:
    """Say which rules moved between two runs, and which items rose and fell."""
    from whyrec.training.stored_runs import open_purchase_run

    earlier = open_purchase_run(run)
    found = whyrec.changes(earlier, open_purchase_run(new) if new else whyrec.update(earlier), customer)
    tables = {name: table for name, table in vars(found).items() if table is not None}
    if as_json:
        show({name: table.to_dict("records") for name, table in tables.items()}, True)
        return
    for table in tables.values():
        show(table[:24], False)
        print()
