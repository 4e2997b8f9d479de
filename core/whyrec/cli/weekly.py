"""The commands of the weekly routine: weekly, current and changes."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import whyrec
from whyrec.cli import options
from whyrec.cli.campaigns import amend_policy, open_policy_suppressing, read_templates
from whyrec.cli.options import parse_settings
from whyrec.cli.store import Customers, Items, KeepOutliers, Lines, Sales, append_and_warn, append_counts
from whyrec.cli.terminal import progress_bar, show
from whyrec.errors import DataError


def weekly(
    dataset: options.Dataset,
    sales: Sales,
    output: options.Output,
    model: Annotated[str | None, Option(help="Change to this model. The first is card.")] = None,
    run: Annotated[str | None, Option(metavar="ID", help="Change to this run, with its edits.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Train new rules, and follow them from now on.")] = False,
    max_age: Annotated[
        int | None, Option(metavar="DAYS", min=0, help="Fail if the last purchase is older. Usually 14.")
    ] = None,
    stock: options.Stock = None,
    suppress: options.Suppress = None,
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
    keep_outliers: KeepOutliers = False,
    encoding: options.Encoding = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Do the week: add the sales, update the current run, and write the lists under the saved policy.

    It is safe to run again. The exit status is 0 only if the lists were written.
    """
    from whyrec.data.dates import day_text
    from whyrec.metering.recorder import reporting_to
    from whyrec.purchases.campaigns.batch_lists import check_layout
    from whyrec.purchases.campaigns.saved_policy import open_shop
    from whyrec.purchases.campaigns.sending.freshness import stale_export, stale_sales
    from whyrec.purchases.campaigns.sending.lift import outlook
    from whyrec.runs.run import quality_words
    from whyrec.store.exports import check_export
    from whyrec.training.weekly import WeeklyJob

    # Whatever can be refused is refused before the dataset changes.
    tables = {"items": items, "customers": customers, "lines": lines}
    check_export(output, [*sales, *tables.values(), stock, templates, *map(Path, suppress or ())])
    job = WeeklyJob(dataset, model, parse_settings(settings, whyrec.train), run, fresh)
    rules, wording = (
        amend_policy(open_policy_suppressing(dataset, suppress), stock=stock),
        read_templates(templates),
    )
    check_layout(top, voice, wording, rules)

    before = whyrec.dataset_info(dataset)
    reading = {"dayfirst": dayfirst, "encoding": encoding, "keep_outliers": keep_outliers, **tables}
    info = append_and_warn(dataset, sales, column, keep, **reading)
    data = open_shop(dataset)
    if stale := stale_sales(data, max_age) or (
        info.fingerprint == before.fingerprint and stale_export(info, data, max_age)
    ):
        raise DataError(f"{stale} No lists were written. To send them all the same, raise --max-age.")
    layout = {"top": top, "voice": voice, "templates": wording, "wide": wide, "policy": rules}
    with progress_bar() as progress, job.sending(reporting_to(progress)) as new:
        new.write_lists(output, progress=progress, **layout)
    for warning in new.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    name = "held-out twin's map@12" if new.config.is_final else "map@12"
    twin = {name: new.quality, "figures": new.figures} if as_json else {name: quality_words(new)}
    groups = whyrec.recipients(dataset, rules)["group"].value_counts(sort=False).to_dict()
    summary = append_counts(info) | {
        "last purchase": day_text(data.last_day),
        "run": new.id,
        **twin,
        **groups,
    }
    show(summary | ({"lift": outlook(dataset)} if rules.control else {}) | {"lists": str(output)}, as_json)


def current(
    dataset: options.Dataset,
    run: Annotated[str | None, Argument(help="The id of the run to send lists from, from now on.")] = None,
    as_json: options.Json = False,
) -> None:
    """Print the run that weekly, lists, sql and the Lists page use, or choose another."""
    from whyrec.store.runs import read_current
    from whyrec.training.weekly import open_run_on

    if run:
        whyrec.set_current_run(open_run_on(dataset, run))
    found = whyrec.current_run(dataset)
    earlier = [one for one in reversed(read_current(dataset).history) if not found or one != found.id]
    record = {"run": found and found.id, "model": found and found.label}
    show(record | {"earlier": earlier if as_json else ", ".join(earlier) or None}, as_json)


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
