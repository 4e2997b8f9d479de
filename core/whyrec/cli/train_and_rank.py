"""The commands that train a model and ask it for a ranking: train, tune, rank and recommend."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whyrec
from whyrec.cli.options import AsOf, Dataset, Device, Json, Model, Scheduler, Seed, Settings, parse_settings
from whyrec.cli.terminal import csv_writer, progress_bar, show
from whyrec.errors import SettingError


def imported_lists(dataset: str, name: str) -> Any:
    """Open the newest imported lists of this name, or return None if the dataset has none."""
    from whyrec.plugins.import_lists import imported_run_ids

    found = imported_run_ids(whyrec.dataset_info(dataset), name, any_version=True)
    return whyrec.open_run(found[0]) if found else None


def train_or_open(
    dataset: str,
    model: str,
    seed: int,
    device: str,
    settings: list[str] | None,
    kind: str | None = None,
    **options: Any,
) -> Any:
    """Return a model's stored run, or its imported lists, training it first if there is neither.

    `settings` are the --set options. With `kind`, a dataset of the other kind is refused.
    """
    if kind and (held := whyrec.dataset_info(dataset).kind) != kind:
        commands = "rank" if held == "photos" else "recommend or explain"
        raise SettingError(f"{dataset!r} holds {held}. Use whyrec {commands}.")
    if kind and not settings and (lists := imported_lists(dataset, model)):
        return lists
    given = parse_settings(settings, whyrec.train)
    with progress_bar() as progress:
        return whyrec.train(dataset, model, seed, device, progress=progress, **options, **given)


def figure_lines(run: Any) -> dict[str, str]:
    """Word a purchase run's main test figures, under the purchases that each counts."""
    from whyrec.runs.figures import MAIN_METRICS, figure_words

    days = f"The last {run.config.protocol.window} days, which "
    lines = {"tested on": days + ("its held-out twin never saw." if run.config.is_final else "it never saw.")}
    return lines | {
        counted: f"MAP@12 is {figure_words(run.figures[metric])}." for metric, counted in MAIN_METRICS.items()
    }


def train(
    dataset: Dataset,
    model: Model,
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
    force: Annotated[bool, Option("--force", help="Train again even if the run is stored.")] = False,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Train a model, and print how it tested and what it cost. --json has every metric."""
    run = train_or_open(dataset, model, seed, device, settings, force=force, scheduler=scheduler)
    energy, caveat = run.manifest.energy.model_dump(), run.config.dataset.caveat
    if as_json:
        record = {"id": run.id, "settings": run.settings, "metrics": run.metrics, "figures": run.figures}
        record |= {"cost": run.cost, "energy": energy, "note": caveat}
        show(record | {"warnings": getattr(run, "warnings", [])}, True)
        return
    if run.config.dataset.kind == "photos":
        sources = ", ".join(f"{part} {source}" for part, source in energy.items())
        lines = {**run.metrics, **run.cost, "energy": sources}
    else:
        from whyrec.render.markup import KWH, SECONDS, amount

        used = amount(run.cost["kwh"], KWH) + ("" if run.manifest.is_measured else " (estimated)")
        lines = figure_lines(run) | {"training": f"{amount(run.cost['seconds'], SECONDS)} and {used}."}
    show({"run": run.id} | lines | ({"note": caveat} if caveat else {}), False)


def tune(
    dataset: Dataset,
    model: Annotated[str, Argument(help="brie, elvis or mf-elvis.")],
    trials: int = 25,
    splits: Annotated[int, Option(help="Validation splits to average.")] = 1,
    space: Annotated[str, Option(help="paper or small-data.")] = "paper",
    scheduler: Scheduler = None,
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Search a photo model's settings at random, by validation MAUC."""
    given = parse_settings(settings, whyrec.tune) | {"scheduler": scheduler}
    with progress_bar() as progress:
        table = whyrec.tune(dataset, model, trials, splits, space, seed, device, progress=progress, **given)
    flags = [
        " ".join(f"--set {name}={value}" for name, value in chosen.items()) for chosen in table["settings"]
    ]
    show(table if as_json else table.assign(settings=flags), as_json)


def rank(
    dataset: Dataset,
    model: Model,
    user: str,
    item: str,
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Rank an item's photos for a user."""
    show(train_or_open(dataset, model, seed, device, settings, "photos").rank(user, item), as_json)


def recommend(
    dataset: Dataset,
    model: Model,
    customers: Annotated[list[str] | None, Argument(help="Their ids.")] = None,
    everyone: Annotated[bool, Option("--all", help="Every customer, as CSV unless --json.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="The .csv or .parquet file to write.")
    ] = None,
    top: int = 12,
    as_of: AsOf = None,
    exclude_bought: Annotated[
        bool, Option("--exclude-bought", help="Leave out what they bought before.")
    ] = False,
    policy: Annotated[bool, Option(help="Apply the dataset's saved policy.")] = True,
    voice: Annotated[str, Option(help="Whom reasons are for: analyst, shopper or none.")] = "analyst",
    settings: Settings = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """List customers' top items, under the saved policy. A model with rules gives its reasons."""
    import pandas as pd

    from whyrec.purchases.campaigns.batch_lists import check_layout
    from whyrec.store.exports import check_export

    if bool(customers) == everyone:
        raise SettingError("Name some customers, or pass --all.")
    saved = whyrec.open_policy(dataset)
    rules = saved if policy and saved != whyrec.Policy() else None
    check_layout(top, voice, None, rules)
    if output:
        check_export(output)
    run = train_or_open(dataset, model, seed, device, settings, "purchases")
    layout: dict[str, Any] = {"customers": customers or None, "top": top, "as_of": as_of, "voice": voice}
    layout |= {"exclude_bought": exclude_bought, "policy": rules}
    if output:
        with progress_bar() as progress:
            run.write_lists(output, progress=progress, **layout)
    elif as_json or not everyone:
        show(pd.concat(run.lists(**layout)), as_json)
    else:
        with csv_writer(None) as write:
            for part in run.lists(**layout):
                write(part)
