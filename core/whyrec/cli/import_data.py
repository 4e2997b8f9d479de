"""The `whyrec import` commands, which store a user's files as a dataset."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import whyrec
from whyrec.cli import options
from whyrec.cli.options import confirm_if_interactive, parse_pairs
from whyrec.cli.store import Charges, DryRun, Guests, KeepOutliers
from whyrec.cli.terminal import as_flags, dataset_record, progress_bar, show
from whyrec.errors import DataError

commands = typer.Typer(help="Store your own data as a dataset.", no_args_is_help=True, rich_markup_mode=None)
_TEXT_ENCODER = "A SigLIP or CLIP model's name, or its folder. By default SigLIP, if the encoder is a name."
Vocabulary = Annotated[Path | None, Option(help="A table of phrases, in place of whyrec's.")]


def _announce_download(text_encoder: str | None, advice: str = "") -> None:
    from whyrec.photos.words.text_encoder import download_size

    if text_encoder and (size := download_size(text_encoder)):
        typer.echo(f"Words need {text_encoder}: a download of {size}, the first time.{advice}", err=True)


def _may_replace(name: str, replace: bool) -> bool:
    """Check a dataset's name, and return whether to replace it: by --replace, or by asking if it is taken."""
    from whyrec.store.dataset_saving import check_name

    check_name(name)
    return replace or (
        name in whyrec.dataset_names() and confirm_if_interactive(f"Dataset {name!r} exists. Replace it?")
    )


def _print_summary(info: Any, as_json: bool, dry_run: bool = False) -> None:
    if as_json:
        show(dataset_record(info), True)
        return
    reading = info.reading
    lines = [("dataset", f"{info.name} (a dry run: nothing was stored)" if dry_run else info.name)]
    lines += info.counts.items()
    if reading:
        lines += [("dates", f"{reading.first} to {reading.last}"), ("rows read", reading.rows)]
        lines += [(f"other lines: {what}", count) for what, count in reading.other_lines.items()]
        for role, name in reading.columns.items():
            lines.append((f"column for {role}", f"{name!r}. {reading.why[role]}"))
    for reason, count in info.left_out.items():
        lines.append((f"left out: rows {reason}", count))
        lines += [("", example) for example in (reading.examples.get(reason, ()) if reading else ())]
    lines += [(f"kept: {what}", count) for what, count in info.notes.items()]
    lines += info.settings.items()
    lines += [("warning", warning) for warning in (reading.worded_warnings(as_flags) if reading else ())]
    show(lines, False)


@commands.command()
def photos(
    name: str,
    table: Annotated[Path, Argument(help="A table with user, item, photo and optionally split.")],
    images: Annotated[Path | None, Option(help="A folder or zip. By default the table's folder.")] = None,
    embeddings: Annotated[Path | None, Option(help="A .npy file with a row for each photo.")] = None,
    column: options.Columns = None,
    encoding: Annotated[str, Option(help=options.ENCODING_HELP)] = "utf-8",
    encoder: Annotated[str, Option(help="A timm model's name, or its folder.")] = "resnet50.a1_in1k",
    text_encoder: Annotated[str, Option(help=_TEXT_ENCODER)] = "auto",
    no_words: Annotated[bool, Option("--no-text-encoder", help="Do not describe photos in words.")] = False,
    vocabulary: Vocabulary = None,
    words: Annotated[tuple[str, str], Option(help="What pages call a user and an item.")] = ("user", "item"),
    device: options.Device = "auto",
    replace: options.Replace = False,
    as_json: options.Json = False,
) -> None:
    """Import users' photos of items."""
    from whyrec.photos.import_photos import chosen_text_encoder

    reader = chosen_text_encoder(None if no_words else text_encoder, encoder, embeddings)
    _announce_download(reader, " --no-text-encoder leaves words out.")
    given: dict[str, Any] = {"images": images, "encoding": encoding, "encoder": encoder, "words": words}
    given |= {"device": device, "replace": _may_replace(name, replace)}
    given |= {"text_encoder": reader, "vocabulary": vocabulary}
    with progress_bar() as progress:
        info = whyrec.import_photos(name, table, embeddings, parse_pairs(column), progress=progress, **given)
    _print_summary(info, as_json)


@commands.command()
def words(
    dataset: str,
    text_encoder: Annotated[str | None, Option(help="A SigLIP or CLIP model's name, or its folder.")] = None,
    vocabulary: Vocabulary = None,
    name: Annotated[str | None, Option(help="Store the result under this new name.")] = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Add words to a stored dataset of photos, or give it another vocabulary."""
    from whyrec.photos.words.text_encoder import DEFAULT_TEXT_ENCODER

    _announce_download(text_encoder or whyrec.dataset_info(dataset).text_encoder or DEFAULT_TEXT_ENCODER)
    with progress_bar() as progress:
        info = whyrec.add_words(
            dataset, text_encoder, vocabulary, name=name, device=device, progress=progress
        )
    _print_summary(info, as_json)


@commands.command()
def purchases(
    name: str,
    table: Annotated[list[Path], Argument(help="Sales, in one or more files, folders or zips.")],
    lines: Annotated[Path | None, Option(help="The orders' lines, where TABLE has only the orders.")] = None,
    items: Annotated[Path | None, Option(help="A table of item attributes.")] = None,
    customers: Annotated[Path | None, Option(help="A table of customer attributes.")] = None,
    column: options.Columns = None,
    dayfirst: options.DayFirst = None,
    keep: options.Keep = None,
    guests: Guests = None,
    charges: Charges = None,
    keep_outliers: KeepOutliers = False,
    like: Annotated[str | None, Option(metavar="DATASET", help="Read the files as for this one.")] = None,
    encoding: options.Encoding = None,
    window: Annotated[
        str | None, Option(metavar="DAYS|auto", help="A window's length; 30 by default.")
    ] = None,
    history: Annotated[
        int | None, Option(help="Latest purchases in the paper's input; 10 by default.")
    ] = None,
    replace: options.Replace = False,
    dry_run: DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Import customers' purchases."""
    given: dict[str, Any] = {"encoding": encoding, "window": window, "history": history, "like": like}
    given |= {"lines": lines, "keep": keep or None, "guests": guests, "keep_outliers": keep_outliers}
    given |= {
        "charges": charges or None,
        "dry_run": dry_run,
        "replace": dry_run or _may_replace(name, replace),
    }
    info = whyrec.import_purchases(name, table, items, customers, parse_pairs(column), dayfirst, **given)
    _print_summary(info, as_json, dry_run)


@commands.command()
def hm(
    name: str,
    folder: Annotated[
        Path, Argument(help="It holds transactions_train.csv, articles.csv and customers.csv.")
    ],
    replace: options.Replace = False,
    dry_run: DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Import H&M's data, which the Tsetlin paper uses."""
    info = whyrec.import_hm(name, folder, replace=dry_run or _may_replace(name, replace), dry_run=dry_run)
    _print_summary(info, as_json, dry_run)


@commands.command()
def brie(
    name: str,
    folder: Annotated[Path, Argument(help="A city's folder, such as data/gijon.")],
    trust_pickle: Annotated[bool, Option("--trust-pickle", help="Let its files run code.")] = False,
    replace: options.Replace = False,
    as_json: options.Json = False,
) -> None:
    """Import one of the BRIE authors' cities, with their splits."""
    from whyrec.importers.paper_datasets import read_city
    from whyrec.store.paths import scratch_folder

    if not trust_pickle:
        raise DataError(
            "These files are pickles, which can run any code. Pass --trust-pickle if you trust their source."
        )
    replace, words = _may_replace(name, replace), ("diner", "restaurant")
    table, vectors = read_city(folder)
    # They hold no pixels, so no file may pass for one of their photos.
    with scratch_folder() as nothing:
        info = whyrec.import_photos(name, table, vectors, images=nothing, words=words, replace=replace)
    _print_summary(info, as_json)
