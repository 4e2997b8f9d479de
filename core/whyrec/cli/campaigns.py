"""Lists to send, and the weekly routine."""

import sys
import tomllib
from collections import defaultdict
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whyrec
from whyrec.arguments import check
from whyrec.cli.options import (
    AsOf,
    Columns,
    Dataset,
    DayFirst,
    Device,
    Encoding,
    Json,
    Keep,
    Model,
    Scheduler,
    Seed,
    Settings,
    keywords,
    pairs,
)
from whyrec.cli.remedies import as_flags
from whyrec.cli.terminal import progress_bar, show
from whyrec.cli.train_and_rank import trained
from whyrec.errors import DataError, SettingError

Exclude = Annotated[
    list[str] | None, Option(metavar="ATTRIBUTE=VALUE", help="Never list these. The attribute may be item.")
]
AtMost = Annotated[
    list[str] | None, Option(metavar="ATTRIBUTE=N", help="The most items in a list that share a value.")
]
NewAtLeast = Annotated[int | None, Option(help="The least number of items that are new to the customer.")]
NotBoughtIn = Annotated[int | None, Option(metavar="DAYS", help="Leave out what they bought so lately.")]
Stock = Annotated[
    Path | None, Option(help="A table of items and their stock. Only those in stock are listed.")
]
Output = Annotated[Path, Option("--output", "-o", help="The .csv or .parquet file to write.")]
Templates = Annotated[Path | None, Option(help="A TOML file with other wording for the reasons.")]
Wide = Annotated[bool, Option("--wide", help="One row for each customer, for a mail merge.")]
Voice = Annotated[str, Option(help="Write the reasons for the shopper, or for an analyst.")]
Sales = Annotated[list[Path], Argument(help="The new sales.")]
Items = Annotated[Path | None, Option(help="Attributes of new items, or new values.")]
Customers = Annotated[Path | None, Option(help="Attributes of new customers, or new values.")]
Lines = Annotated[Path | None, Option(help="The orders' lines, where the sales have only the orders.")]


def _amended(
    policy: Any,
    exclude: list[str] | None = None,
    at_most: list[str] | None = None,
    new_at_least: int | None = None,
    not_bought_in: int | None = None,
    stock: Path | None = None,
) -> Any:
    excluded = defaultdict(list, {name: list(values) for name, values in policy.exclude.items()})
    for text in exclude or []:
        for name, value in pairs([text]).items():
            excluded[name].append(value)
    caps = {name: int(most) if most.isdecimal() else most for name, most in pairs(at_most).items()}
    given = {"new_at_least": new_at_least, "not_bought_in": not_bought_in, "stock": stock}
    given = {name: value for name, value in given.items() if value is not None}
    return replace(policy, exclude=excluded, at_most=policy.at_most | caps, **given)


def _wording(path: Path | None) -> dict[str, str] | None:
    from whyrec.purchases.campaigns.shopper_templates import TemplateByKind, Templates

    try:
        given = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
    except ValueError as error:
        raise SettingError(
            f'{path} must be UTF-8 text with lines such as once = "Hello again": {error}.'
        ) from None
    check(str(path), given, TemplateByKind)
    Templates(given)
    return given or None


def policy(
    dataset: Dataset,
    exclude: Exclude = None,
    at_most: AtMost = None,
    new_at_least: NewAtLeast = None,
    not_bought_in: NotBoughtIn = None,
    stock: Stock = None,
    clear: Annotated[bool, Option("--clear", help="Start from an empty policy.")] = False,
    as_json: Json = False,
) -> None:
    """Print a dataset's saved policy, after adding to it whatever the options say."""
    saved = whyrec.open_policy(dataset)
    new = _amended(whyrec.Policy() if clear else saved, exclude, at_most, new_at_least, not_bought_in, stock)
    if new != saved:
        whyrec.save_policy(dataset, new)
    stocked = "any" if new.in_stock is None else f"{len(new.in_stock):,} items"
    show(vars(new) if as_json else vars(new) | {"in_stock": stocked}, as_json)


def lists(
    dataset: Dataset,
    model: Model,
    output: Output,
    top: int = 12,
    voice: Voice = "shopper",
    templates: Templates = None,
    wide: Wide = False,
    exclude: Exclude = None,
    at_most: AtMost = None,
    new_at_least: NewAtLeast = None,
    not_bought_in: NotBoughtIn = None,
    stock: Stock = None,
    as_of: AsOf = None,
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
    scheduler: Scheduler = None,
) -> None:
    """Write everyone's lists, under the saved policy and these options.

    Unless --set says otherwise, the model is final and ranks the whole catalogue.
    """
    from whyrec.store.exports import check_export
    from whyrec.training.weekly import FOR_SENDING

    check_export(output)
    rules = _amended(whyrec.open_policy(dataset), exclude, at_most, new_at_least, not_bought_in, stock)
    options = {"top": top, "voice": voice, "templates": _wording(templates), "wide": wide, "policy": rules}
    usual = [f"{name}={value}" for name, value in FOR_SENDING.items()]
    run = trained(dataset, model, seed, device, [*usual, *(settings or [])], "purchases")
    with progress_bar() as progress:
        run.write_lists(output, progress=progress, as_of=as_of, scheduler=scheduler, **options)
    show({"run": run.id, "lists": output}, False)


def append(
    dataset: Dataset,
    sales: Sales,
    items: Items = None,
    customers: Customers = None,
    lines: Lines = None,
    column: Columns = None,
    dayfirst: DayFirst = None,
    keep: Keep = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Add a later export to a dataset. Purchases that it has already are not added again."""
    show(
        _appended(
            dataset,
            sales,
            column,
            keep,
            items=items,
            customers=customers,
            lines=lines,
            dayfirst=dayfirst,
            encoding=encoding,
        ),
        as_json,
    )


def _appended(
    dataset: str, sales: list[Path], column: list[str] | None, keep: list[str] | None, **options: Any
) -> dict[str, Any]:
    from whyrec.store.datasets import dataset_info

    before = dataset_info(dataset).counts
    info = whyrec.append_purchases(dataset, sales, columns=pairs(column), keep=keep or None, **options)
    for warning in info.reading.worded_warnings(as_flags) if info.reading else ():
        print(f"Warning: {warning}", file=sys.stderr)
    added = {f"new {name}": count - before[name] for name, count in info.counts.items()}
    return added | {f"rows {reason}": count for reason, count in info.left_out.items()}


def weekly(
    dataset: Dataset,
    sales: Sales,
    output: Output,
    model: Annotated[str, Option(help="Its last run is updated, or the first is trained.")] = "card",
    run: Annotated[str | None, Option(metavar="ID", help="Follow this run, with its edits, instead.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Train new rules, and follow them from now on.")] = False,
    max_age: Annotated[int | None, Option(metavar="DAYS", help="Fail if the last purchase is older.")] = None,
    stock: Stock = None,
    top: int = 12,
    voice: Voice = "shopper",
    templates: Templates = None,
    wide: Wide = False,
    items: Items = None,
    customers: Customers = None,
    lines: Lines = None,
    column: Columns = None,
    dayfirst: DayFirst = None,
    keep: Keep = None,
    encoding: Encoding = None,
    settings: Settings = None,
    as_json: Json = False,
) -> None:
    """Do the week: add the sales, update the model, and write the lists under the saved policy.

    It is safe to run again. The exit status is 0 only if the lists were written.
    """
    from whyrec.data.dates import day_date
    from whyrec.metering.recorder import reporting_to
    from whyrec.store.datasets import dataset_info, open_purchases
    from whyrec.store.exports import check_export
    from whyrec.training.stored_runs import open_purchase_run
    from whyrec.training.weekly import produce_weekly_run, weekly_config

    # Whatever can be refused is refused before the dataset changes.
    check_export(output)
    rules = _amended(whyrec.open_policy(dataset), stock=stock)
    options = {"top": top, "voice": voice, "templates": _wording(templates), "wide": wide, "policy": rules}
    followed, given = open_purchase_run(run) if run else None, keywords(settings, whyrec.train)
    if followed and (followed.dataset != dataset or fresh or given):
        raise SettingError(f"--run must name a run on {dataset!r}, and cannot go with --fresh or --set.")
    weekly_config(dataset, model, given)

    summary = _appended(
        dataset,
        sales,
        column,
        keep,
        items=items,
        customers=customers,
        lines=lines,
        dayfirst=dayfirst,
        encoding=encoding,
    )
    last = day_date(open_purchases(dataset_info(dataset)).last_day).date()
    if max_age is not None and (date.today() - last).days > max_age:
        raise DataError(f"The last purchase is of {last}, over {max_age} days ago. No lists were written.")
    with progress_bar() as progress:
        new = produce_weekly_run(
            weekly_config(dataset, model, given), reporting_to(progress), followed, fresh
        )
        new.write_lists(output, progress=progress, **options)
    for warning in new.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    twin = {"held-out twin's map@12" if new.config.is_final else "map@12": new.quality}
    show(summary | {"last purchase": str(last), "run": new.id, **twin, "lists": str(output)}, as_json)


def changes(
    run: Annotated[str, Argument(help="The earlier run's id.")],
    new: Annotated[
        str | None, Argument(help="The later run's. By default the earlier one is updated.")
    ] = None,
    customer: Annotated[str | None, Option(help="Split the change in this customer's list.")] = None,
    as_json: Json = False,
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


def prospects(
    dataset: Dataset,
    model: Model,
    item: str,
    top: int = 100,
    settings: Settings = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """List who is most likely to buy an item. This predicts purchases, not the effect of an email."""
    show(trained(dataset, model, seed, "auto", settings, "purchases").prospects(item, top), as_json)


def audit(
    dataset: Dataset,
    model: Model,
    attribute: Annotated[
        str, Argument(help="Of the customers, or buyers for new, light and heavy.")
    ] = "buyers",
    settings: Settings = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Print the test quality for each group of customers."""
    show(trained(dataset, model, seed, "auto", settings, "purchases").audit(attribute), as_json)


def sql(
    dataset: Dataset,
    model: Annotated[str, Argument(help="card or tsetlin.")] = "card",
    dialect: Annotated[str, Option(help="One of SQLGlot's, such as postgres.")] = "duckdb",
    as_of: AsOf = None,
    settings: Settings = None,
    seed: Seed = 0,
) -> None:
    """Print a model as one SQL query."""
    print(trained(dataset, model, seed, "auto", settings, "purchases").to_sql(dialect, as_of))
