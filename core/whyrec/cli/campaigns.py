"""The commands for a campaign: its policy, everyone's lists, product blocks, prospects, an audit, and SQL."""

import sys
import tomllib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whyrec
from whyrec.cli import options
from whyrec.cli.options import parse_pairs, parse_settings
from whyrec.cli.terminal import progress_bar, show
from whyrec.cli.train_and_rank import imported_lists, train_or_open
from whyrec.errors import SettingError, unknown

Exclude = Annotated[
    list[str] | None, Option(metavar="ATTRIBUTE=VALUE", help="Never list these. The attribute may be item.")
]
AtMost = Annotated[
    list[str] | None, Option(metavar="ATTRIBUTE=N", help="The most items in a list that share a value.")
]
NewAtLeast = Annotated[int | None, Option(help="The least number of items that are new to the customer.")]
NotBoughtIn = Annotated[int | None, Option(metavar="DAYS", help="Leave out what they bought so lately.")]
SentModel = Annotated[str | None, Argument(help="By default the dataset's current run, or else card.")]


def amend_policy(
    policy: Any,
    exclude: list[str] | None = None,
    at_most: list[str] | None = None,
    new_at_least: int | None = None,
    not_bought_in: int | None = None,
    stock: Path | None = None,
    **others: Any,
) -> Any:
    """Return a `Policy` with the rules of these flags added to it."""
    excluded = defaultdict(list, {name: list(values) for name, values in policy.exclude.items()})
    for text in exclude or []:
        for name, value in parse_pairs([text]).items():
            excluded[name].append(value)
    caps = {name: int(most) if most.isdecimal() else most for name, most in parse_pairs(at_most).items()}
    given = {"new_at_least": new_at_least, "not_bought_in": not_bought_in, "stock": stock} | others
    given = {name: value for name, value in given.items() if value is not None}
    return replace(policy, exclude=excluded, at_most=policy.at_most | caps, **given)


def read_customers(dataset: str, given: list[str] | None) -> set[str]:
    """Return the customers that some options name, each an id or a table. Warn if none is in the dataset."""
    from whyrec.data.ids import find_ids
    from whyrec.importers.customer_ids import read_customer_ids
    from whyrec.importers.tables.sources import TABLES
    from whyrec.purchases.campaigns.saved_policy import open_shop

    found: set[str] = set()
    for text in given or ():
        known = open_shop(dataset).customers.index
        ids = read_customer_ids(text, known) if text.lower().endswith(TABLES) else [text]
        if ids and find_ids(known, ids).empty:
            if "@" in ids[0] and not known.str.contains("@").any():
                raise SettingError(
                    f"{text} names customers by email address, and {dataset!r} knows them by ids such as "
                    f"{known[0]!r}. Give those ids, or import the sales with their emails as the customer."
                )
            print(f"Warning: {unknown('customer', ids[0], known)}", file=sys.stderr)
        found.update(ids)
    return found


def open_policy_suppressing(dataset: str, customers: list[str] | None) -> Any:
    """Return a dataset's saved policy, after adding to it for good the customers that --suppress names."""
    from whyrec.purchases.campaigns.saved_policy import save_suppressed

    saved, added = whyrec.open_policy(dataset), read_customers(dataset, customers)
    return save_suppressed(dataset, added.union(saved.suppress)) if added else saved


def read_templates(path: Path | None) -> dict[str, str] | None:
    """Read and check a TOML file of wording for shoppers' reasons. Return None if there is none."""
    from whyrec.arguments import check
    from whyrec.purchases.campaigns.shopper_reasons import TemplateByKind, Templates

    try:
        given = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
    except ValueError as error:
        example = 'once = "Hello again"'
        raise SettingError(f"{path} must be UTF-8 text with lines such as {example}: {error}.") from None
    check(str(path), given, TemplateByKind)
    Templates(given)
    return given or None


def policy(
    dataset: options.Dataset,
    exclude: Exclude = None,
    at_most: AtMost = None,
    new_at_least: NewAtLeast = None,
    not_bought_in: NotBoughtIn = None,
    stock: options.Stock = None,
    suppress: options.Suppress = None,
    unsuppress: Annotated[
        list[str] | None, Option(metavar="ID|FILE", help="Send these customers lists again.")
    ] = None,
    control: Annotated[
        float | None, Option(metavar="SHARE", help="Hold out this share of the customers, such as 0.1.")
    ] = None,
    offer_owned: Annotated[
        bool | None, Option(help="Offer shoppers what they own, even if people rarely buy it twice.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Keep nothing but the suppressed customers.")] = False,
    as_json: options.Json = False,
) -> None:
    """Print a dataset's saved policy, after adding to it whatever the options say."""
    from whyrec.purchases.campaigns.sending.lift import outlook
    from whyrec.render.markup import count

    saved = open_policy_suppressing(dataset, suppress)
    start, suppressed = (
        whyrec.Policy() if clear else saved,
        set(saved.suppress) - read_customers(dataset, unsuppress),
    )
    others = {"suppress": suppressed, "control": control, "offer_owned": offer_owned}
    new = amend_policy(start, exclude, at_most, new_at_least, not_bought_in, stock, **others)
    if new != saved:
        whyrec.save_policy(dataset, new)
    counts = {
        "in_stock": "any" if new.in_stock is None else count(len(new.in_stock), "item"),
        "sizes": f"some sold out for {count(len(new.sizes), 'item')}" if new.sizes else None,
        "suppress": count(len(new.suppress), "customer"),
    }
    lift = {"lift": outlook(dataset)} if new.control else {}
    show(vars(new) | ({} if as_json else counts) | lift, as_json)


def lists(
    dataset: options.Dataset,
    output: options.Output,
    model: SentModel = None,
    top: int = 12,
    voice: options.ShopperWording = "shopper",
    templates: options.TemplatesFile = None,
    wide: options.Wide = False,
    exclude: Exclude = None,
    at_most: AtMost = None,
    new_at_least: NewAtLeast = None,
    not_bought_in: NotBoughtIn = None,
    stock: options.Stock = None,
    suppress: options.Suppress = None,
    as_of: options.AsOf = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    scheduler: options.Scheduler = None,
) -> None:
    """Write everyone's lists, under the saved policy and these options.

    Another model than the current run's is final and ranks the whole catalogue, unless --set says otherwise.
    """
    from whyrec.purchases.campaigns.batch_lists import check_layout
    from whyrec.store.exports import check_export
    from whyrec.training.weekly import note_sending

    check_export(output, [stock, templates, *map(Path, suppress or ())])
    saved, wording = open_policy_suppressing(dataset, suppress), read_templates(templates)
    rules = amend_policy(saved, exclude, at_most, new_at_least, not_bought_in, stock)
    check_layout(top, voice, wording, rules)
    layout = {"top": top, "voice": voice, "templates": wording, "wide": wide, "policy": rules}
    run = (model and imported_lists(dataset, model)) or _run_to_send(dataset, model, settings, seed, device)
    with progress_bar() as progress:
        run.write_lists(output, progress=progress, as_of=as_of, scheduler=scheduler, **layout)
    note_sending(run)
    show({"run": run.id, "lists": output}, False)


def _run_to_send(dataset: str, model: str | None, settings: list[str] | None, seed: int, device: str) -> Any:
    """Return the current run on the latest sales, or the one that the arguments ask for instead."""
    from whyrec.metering.recorder import reporting_to
    from whyrec.purchases.campaigns.saved_policy import open_shop
    from whyrec.training.driver import log_warnings
    from whyrec.training.weekly import produce_run_to_send

    open_shop(dataset)
    given = parse_settings(settings, whyrec.train)
    with progress_bar() as progress:
        return log_warnings(produce_run_to_send(dataset, model, given, reporting_to(progress), seed, device))


def lift(
    dataset: options.Dataset,
    since: Annotated[str | None, Option(metavar="YYYY-MM-DD", help="The first day to count.")] = None,
    as_json: options.Json = False,
) -> None:
    """Print what the lists earned for each customer, against the control group, with 95% intervals."""
    table = whyrec.lift(dataset, since)
    if not as_json:
        show({name: table.attrs[name] for name in ("since", "until")} | table.attrs["customers"], False)
    show(table, as_json)


def goes_with(
    dataset: options.Dataset,
    model: options.Model,
    items: Annotated[list[str] | None, Argument(help="One product's id, or those of a basket.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write every product's block to a .csv or .parquet file.")
    ] = None,
    top: int = 6,
    exclude: Exclude = None,
    at_most: AtMost = None,
    stock: options.Stock = None,
    as_of: options.AsOf = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """List what goes with a product or a basket, under the saved policy and these options.

    The model gives only the catalogue, so popularity is the quickest.
    """
    from whyrec.store.exports import check_export

    if bool(items) == bool(output):
        raise SettingError("Name either some items, or a file with --output for every product's block.")
    if output:
        check_export(output, [stock])
    rules = amend_policy(whyrec.open_policy(dataset), exclude, at_most, stock=stock)
    run = train_or_open(dataset, model, seed, "auto", settings, "purchases")
    if items:
        show(run.goes_with(items, top, as_of, policy=rules), as_json)
        return
    with progress_bar() as progress:
        run.write_goes_with(output, top, as_of, policy=rules, progress=progress)
    show({"run": run.id, "blocks": output}, as_json)


def prospects(
    dataset: options.Dataset,
    model: options.Model,
    item: str,
    top: int = 100,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """List who is most likely to buy an item. This predicts purchases, not the effect of an email."""
    show(train_or_open(dataset, model, seed, "auto", settings, "purchases").prospects(item, top), as_json)


def audit(
    dataset: options.Dataset,
    model: options.Model,
    attribute: Annotated[
        str, Argument(help="Of the customers, or buyers for new, light and heavy.")
    ] = "buyers",
    settings: options.Settings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Print the test quality for each group of customers."""
    show(train_or_open(dataset, model, seed, "auto", settings, "purchases").audit(attribute), as_json)


def sql(
    dataset: options.Dataset,
    model: SentModel = None,
    dialect: Annotated[str, Option(help="duckdb, postgres, sqlite or mysql.")] = "duckdb",
    as_of: options.AsOf = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
) -> None:
    """Print a card or tsetlin model as one SQL query. It is the current run, unless another is asked for."""
    from whyrec.training.weekly import MAILING_MODEL, matching_current_run

    given = parse_settings(settings, whyrec.train)
    if "final" in given or matching_current_run(dataset, model, given, seed):
        run = _run_to_send(dataset, model, settings, seed, "auto")
    else:
        run = train_or_open(dataset, model or MAILING_MODEL, seed, "auto", settings, "purchases")
    print(run.to_sql(dialect, as_of))
