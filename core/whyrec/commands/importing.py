"""`whyrec import`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import whyrec
from whyrec.commands.options import Columns, Device, Json, Replace, confirmed, pairs
from whyrec.commands.terminal import progress_bar, show
from whyrec.errors import DataError

commands = typer.Typer(help="Store your own data as a dataset.", no_args_is_help=True, rich_markup_mode=None)
Encoding = Annotated[str, Option(help="The encoding of text files, such as cp1252.")]


def _may_replace(name: str, replace: bool) -> bool:
    from whyrec.data.library import check_name, dataset_names

    check_name(name)
    return replace or (name in dataset_names() and confirmed(f"Dataset {name!r} exists. Replace it?"))


def _summarise(info: Any, as_json: bool) -> None:
    left_out = {f"left out: rows {reason}": count for reason, count in info.left_out.items()}
    kept = {f"kept: {what}": count for what, count in info.notes.items()}
    note = {"note": info.caveat} if info.caveat else {}
    lines = {"dataset": info.name, **info.counts, **left_out, **kept, **info.settings, **note}
    show(asdict(info) if as_json else lines, as_json)


@commands.command()
def photos(
    name: str,
    table: Annotated[Path, Argument(help="A table with user, item, photo and optionally split.")],
    images: Annotated[Path | None, Option(help="A folder or zip. By default the table's folder.")] = None,
    embeddings: Annotated[Path | None, Option(help="A .npy file with a row for each photo.")] = None,
    column: Columns = None,
    encoding: Encoding = "utf-8",
    encoder: Annotated[str, Option(help="A timm model's name, or its folder.")] = "resnet50.a1_in1k",
    words: Annotated[tuple[str, str], Option(help="What pages call a user and an item.")] = ("user", "item"),
    device: Device = "auto",
    replace: Replace = False,
    as_json: Json = False,
) -> None:
    """Import users' photos of items."""
    options: dict[str, Any] = {"images": images, "encoding": encoding, "encoder": encoder, "words": words}
    options |= {"device": device, "replace": _may_replace(name, replace)}
    with progress_bar() as progress:
        info = whyrec.import_photos(name, table, embeddings, pairs(column), progress=progress, **options)
    _summarise(info, as_json)


@commands.command()
def purchases(
    name: str,
    table: Annotated[Path, Argument(help="CSV, TSV, gzip, Excel or Parquet, with customer, item and date.")],
    items: Annotated[Path | None, Option(help="A table of item attributes.")] = None,
    customers: Annotated[Path | None, Option(help="A table of customer attributes.")] = None,
    column: Columns = None,
    dayfirst: Annotated[
        bool | None, Option("--dayfirst/--monthfirst", help="How to read 01/02/2024.")
    ] = None,
    encoding: Encoding = "utf-8",
    window: Annotated[
        str | None, Option(metavar="DAYS|auto", help="A window's length; 30 by default.")
    ] = None,
    history: Annotated[
        int | None, Option(help="Latest purchases in the paper's input; 10 by default.")
    ] = None,
    replace: Replace = False,
    as_json: Json = False,
) -> None:
    """Import customers' purchases."""
    options: dict[str, Any] = {"encoding": encoding, "window": window, "history": history}
    options["replace"] = _may_replace(name, replace)
    _summarise(
        whyrec.import_purchases(name, table, items, customers, pairs(column), dayfirst, **options), as_json
    )


@commands.command()
def hm(
    name: str,
    folder: Annotated[
        Path, Argument(help="It holds transactions_train.csv, articles.csv and customers.csv.")
    ],
    replace: Replace = False,
    as_json: Json = False,
) -> None:
    """Import H&M's data, which the Tsetlin paper uses."""
    _summarise(whyrec.import_hm(name, folder, replace=_may_replace(name, replace)), as_json)


@commands.command()
def brie(
    name: str,
    folder: Annotated[Path, Argument(help="A city's folder, such as data/gijon.")],
    trust_pickle: Annotated[bool, Option("--trust-pickle", help="Let its files run code.")] = False,
    replace: Replace = False,
    as_json: Json = False,
) -> None:
    """Import one of the BRIE authors' cities, with their splits."""
    from whyrec.data.reading.papers import read_city
    from whyrec.storage.home import scratch_folder

    if not trust_pickle:
        raise DataError(
            "These files are pickles, which can run any code. Pass --trust-pickle if you trust their source."
        )
    replace, words = _may_replace(name, replace), ("diner", "restaurant")
    table, vectors = read_city(folder)
    # They hold no pixels, so no file may pass for one of their photos.
    with scratch_folder() as nothing:
        info = whyrec.import_photos(name, table, vectors, images=nothing, words=words, replace=replace)
    _summarise(info, as_json)
