"""The commands that ask a purchase model why: reasons, influences, tastes, card and so on."""

from typing import Annotated

from typer import Option

from whyrec.cli.options import AsOf, Dataset, Device, Json, Model, Seed, Settings
from whyrec.cli.terminal import show
from whyrec.cli.train_and_rank import train_or_open


def reasons(
    dataset: Dataset,
    model: Model,
    customer: str,
    item: str,
    against: Annotated[str | None, Option(help="Another item: say why this and not that.")] = None,
    as_of: AsOf = None,
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Give a few reasons that add up to an item's score, or to its lead over another."""
    run = train_or_open(dataset, model, seed, device, settings, "purchases")
    if against is None:
        show(run.reasons(customer, item, as_of), as_json)
    else:
        show(run.contrast(customer, item, against, as_of), as_json)


def influences(
    dataset: Dataset,
    model: Model,
    customer: str,
    item: str,
    as_of: AsOf = None,
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Say which of a customer's own purchases lifted an item."""
    run = train_or_open(dataset, model, seed, device, settings, "purchases")
    table = run.influences(customer, item, as_of)
    if as_json:
        show(table.attrs | {"influences": table.to_dict("records")}, True)
    else:
        how = "exact" if table.attrs["exact"] else "approximate"
        show({"score with no purchases": table.attrs["base"], "values": how}, False)
        show(table, False)


def card(dataset: Dataset, settings: Settings = None, seed: Seed = 0, as_json: Json = False) -> None:
    """Print the points of the one-page card."""
    show(train_or_open(dataset, "card", seed, "auto", settings, "purchases").card(), as_json)


def tastes(
    dataset: Dataset,
    customer: Annotated[
        str | None, Option(help="List only this customer's, with their own purchases.")
    ] = None,
    as_of: AsOf = None,
    settings: Settings = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """List the tastes that the Tsetlin machine has learned."""
    table = train_or_open(dataset, "tsetlin", seed, "auto", settings, "purchases").tastes(customer, as_of)
    counts = {name: table[name].map(len) for name in ("products", "because") if name in table}
    show(table if as_json else table.assign(**counts), as_json)


def ablation(
    dataset: Dataset, model: Model, settings: Settings = None, seed: Seed = 0, as_json: Json = False
) -> None:
    """Give a points model's test figures without each of its parts."""
    table = train_or_open(dataset, model, seed, "auto", settings, "purchases").ablation()
    show(table if as_json else table.set_index("part").T.reset_index(names="without"), as_json)


def explain(
    dataset: Dataset,
    model: Model,
    customer: str,
    item: str,
    as_of: AsOf = None,
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Split an item's score for a customer into Shapley values."""
    run = train_or_open(dataset, model, seed, device, settings, "purchases")
    result = run.recommender.attribution(customer, item, as_of)
    summary = {"score": float(result.scores[0]), "base_value": result.base, "exact": result.exact}
    if as_json:
        show(summary | {"reasons": result.reasons().to_dict("records")}, True)
    else:
        show(summary, False)
        show(result.reasons()[["reason", "contribution"]], False)
