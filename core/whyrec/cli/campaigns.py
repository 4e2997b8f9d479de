"""The commands for a campaign: its policy, everyone's lists, product blocks, prospects, an audit, and SQL."""

import tomllib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whyrec
from whyrec.cli import options
from whyrec.cli.options import parse_pairs
from whyrec.cli.terminal import progress_bar, show
from whyrec.cli.train_and_rank import train_or_open
from whyrec.errors import SettingError

Exclude = Annotated[
    list[str] | None, Option(metavar="ATTRIBUTE=VALUE", help="Never list these. The attribute may be item.")
]
AtMost = Annotated[
    list[str] | None, Option(metavar="ATTRIBUTE=N", help="The most items in a list that share a value.")
]
NewAtLeast = Annotated[int | None, Option(help="The least number of items that are new to the customer.")]
NotBoughtIn = Annotated[int | None, Option(metavar="DAYS", help="Leave out what they bought so lately.")]


def amend_policy(
    policy: Any,
    exclude: list[str] | None = None,
    at_most: list[str] | None = None,
    new_at_least: int | None = None,
    not_bought_in: int | None = None,
    stock: Path | None = None,
) -> Any:
    """Return a `Policy` with the rules of these flags added to it."""
    excluded = defaultdict(list, {name: list(values) for name, values in policy.exclude.items()})
    for text in exclude or []:
        for name, value in parse_pairs([text]).items():
            excluded[name].append(value)
    caps = {name: int(most) if most.isdecimal() else most for name, most in parse_pairs(at_most).items()}
    given = {"new_at_least": new_at_least, "not_bought_in": not_bought_in, "stock": stock}
    given = {name: value for name, value in given.items() if value is not None}
    return replace(policy, exclude=excluded, at_most=policy.at_most | caps, **given)


def read_templates(path: Path | None) -> dict[str, str] | None:
    """Read and check a TOML file of wording for shoppers' reasons. Return None if there is none."""
    from whyrec.arguments import check
    from whyrec.purchases.campaigns.shopper_templates import TemplateByKind, Templates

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
    clear: Annotated[bool, Option("--clear", help="Start from an empty policy.")] = False,
    as_json: options.Json = False,
) -> None:
    """Print a dataset's saved policy, after adding to it whatever the options say."""
    saved = whyrec.open_policy(dataset)
    start = whyrec.Policy() if clear else saved
    new = amend_policy(start, exclude, at_most, new_at_least, not_bought_in, stock)
    if new != saved:
        whyrec.save_policy(dataset, new)
    stocked = "any" if new.in_stock is None else f"{len(new.in_stock):,} items"
    show(vars(new) if as_json else vars(new) | {"in_stock": stocked}, as_json)


def lists(
    dataset: options.Dataset,
    model: options.Model,
    output: options.Output,
    top: int = 12,
    voice: options.ShopperWording = "shopper",
    templates: options.TemplatesFile = None,
    wide: options.Wide = False,
    exclude: Exclude = None,
    at_most: AtMost = None,
    new_at_least: NewAtLeast = None,
    not_bought_in: NotBoughtIn = None,
    stock: options.Stock = None,
    as_of: options.AsOf = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    scheduler: options.Scheduler = None,
) -> None:
    """Write everyone's lists, under the saved policy and these options.

    Unless --set says otherwise, the model is final and ranks the whole catalogue.
    """
    from whyrec.store.exports import check_export
    from whyrec.training.weekly import FOR_SENDING

    check_export(output)
    rules = amend_policy(whyrec.open_policy(dataset), exclude, at_most, new_at_least, not_bought_in, stock)
    wording = read_templates(templates)
    layout = {"top": top, "voice": voice, "templates": wording, "wide": wide, "policy": rules}
    usual = [f"{name}={value}" for name, value in FOR_SENDING.items()]
    run = train_or_open(dataset, model, seed, device, [*usual, *(settings or [])], "purchases")
    with progress_bar() as progress:
        run.write_lists(output, progress=progress, as_of=as_of, scheduler=scheduler, **layout)
    show({"run": run.id, "lists": output}, False)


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
        check_export(output)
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
    model: Annotated[str, Argument(help="card or tsetlin.")] = "card",
    dialect: Annotated[str, Option(help="duckdb, postgres, sqlite or mysql.")] = "duckdb",
    as_of: options.AsOf = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
) -> None:
    """Print a model as one SQL query."""
    print(train_or_open(dataset, model, seed, "auto", settings, "purchases").to_sql(dialect, as_of))
