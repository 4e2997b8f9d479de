"""The commands that measure models and the machine: race, study and doctor."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import whyrec
from whyrec.cli.options import Country, Dataset, Device, Json, Scheduler, Seed, Settings, parse_settings
from whyrec.cli.terminal import check_csv_path, csv_writer, progress_bar, show, show_findings


def race(
    dataset: Dataset,
    models: Annotated[
        list[str] | None, Argument(help="By default, those that the dashboard compares.")
    ] = None,
    repeats: Annotated[int, Option(help="Runs of each model, with seeds from 0.")] = 1,
    country: Country = "World average",
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Train models afresh, and say what each cost and bought. The dashboard can replay it."""
    from whyrec.experiments.default_models import RACE_MODELS
    from whyrec.experiments.embedding_cost import stored_embedding_cost
    from whyrec.experiments.series import open_series
    from whyrec.metering.carbon import grams_per_kwh
    from whyrec.metering.usage import describe_metering
    from whyrec.render.costs import cost_table, embedding_note

    price, info = grams_per_kwh(country), whyrec.dataset_info(dataset)
    with progress_bar() as progress:
        ended = whyrec.race(dataset, models or RACE_MODELS[info.kind], repeats, device, progress=progress)
    results = list(filter(None, open_series(ended.id).results()))
    embedding = stored_embedding_cost(info)
    before = embedding_note(results, embedding) if info.kind == "photos" else ""
    metering = describe_metering([result.manifest for result in results])
    note = " ".join(filter(None, [before, metering, info.caveat]))
    if as_json:
        rows = ended.table.assign(co2_grams=ended.table["kwh"] * price).to_dict("records")
        show({"id": ended.id, "verdict": ended.verdict, "table": rows, "note": note}, True)
    else:
        show(cost_table(results, price, embedding), False)
        print("", *ended.verdict, note, sep="\n")


def doctor(as_json: Json = False) -> None:
    """Say what this machine will do and why, with the command for anything that is missing."""
    from whyrec.experiments.doctor import doctor

    findings = doctor()
    if as_json:
        show(findings, True)
    else:
        show_findings(findings)


def study(
    name: Annotated[str, Argument(help="training, inference, factors or catalogue.")],
    dataset: Annotated[str | None, Option(help="By default flowers, or giftshop for catalogue.")] = None,
    csv: Annotated[
        Path | None, Option(help="Also write the table to this file.", callback=check_csv_path)
    ] = None,
    settings: Settings = None,
    country: Country = "World average",
    scheduler: Scheduler = None,
    seed: Seed = 0,
    device: Device = "auto",
    as_json: Json = False,
) -> None:
    """Reproduce one of the papers' efficiency studies. Started again, it carries on."""
    with progress_bar() as progress:
        given = parse_settings(settings, whyrec.study)
        table = whyrec.study(
            name, dataset, seed, device, country=country, scheduler=scheduler, progress=progress, **given
        )
    show(table, as_json)
    if csv:
        with csv_writer(csv) as write:
            write(table)
