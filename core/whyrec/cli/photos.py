"""The `whyrec photos` commands, which ask a photo model in words. Their model is taste by default."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from whyrec.cli.options import Dataset, Json
from whyrec.cli.terminal import show
from whyrec.cli.train_and_rank import train_or_open

commands = typer.Typer(help="Ask why a photo, in words.", no_args_is_help=True, rich_markup_mode=None)
Model = Annotated[str, Option(help="A photo model.")]
Words = Annotated[list[str] | None, Option(metavar="WORDS", help="A phrase or any text. It can be repeated.")]
_LISTED = 3


def _default_run(dataset: str, model: str) -> Any:
    return train_or_open(dataset, model, 0, "auto", None, "photos")


def _print_table(table: Any, as_json: bool) -> None:
    """Print a table. As text, a cell that holds a list gives only its start."""

    def cell(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return ", ".join(value[:_LISTED]) + (f" and {len(value) - _LISTED} more" if value[_LISTED:] else "")

    show(table if as_json else table.map(cell), as_json)


@commands.command()
def describe(dataset: Dataset, user: str, model: Model = "taste", as_json: Json = False) -> None:
    """Say what sets a user's photos apart."""
    _print_table(_default_run(dataset, model).describe(user), as_json)


@commands.command()
def reasons(dataset: Dataset, user: str, photo: str, model: Model = "taste", as_json: Json = False) -> None:
    """Split a photo's lead among a few reasons and a remainder."""
    _print_table(_default_run(dataset, model).reasons(user, photo), as_json)


@commands.command()
def influence(dataset: Dataset, user: str, photo: str, model: Model = "taste", as_json: Json = False) -> None:
    """See how a photo's place moves without each of the user's own."""
    _print_table(_default_run(dataset, model).influence(user, photo), as_json)


@commands.command()
def concepts(dataset: Dataset, model: Model = "taste", as_json: Json = False) -> None:
    """List the looks that recur among a dataset's photos."""
    _print_table(_default_run(dataset, model).concepts(), as_json)


@commands.command()
def wish(
    dataset: Dataset,
    likes: Words = None,
    dislikes: Words = None,
    user: Annotated[str | None, Option(help="Whose ranking to steer.")] = None,
    item: Annotated[str | None, Option(help="Rank this item's photos.")] = None,
    model: Model = "taste",
    as_json: Json = False,
) -> None:
    """Give each item's best photo for a wish, or one item's ranking."""
    run, request = _default_run(dataset, model), {"likes": likes, "dislikes": dislikes, "user": user}
    _print_table(run.feed(request) if item is None else run.rank(request, item), as_json)


@commands.command()
def audience(
    dataset: Dataset,
    item: str,
    candidate: Annotated[Path | None, Option(help="An image file: see whom it would win.")] = None,
    model: Model = "taste",
    as_json: Json = False,
) -> None:
    """See which of an item's photos win whom."""
    run = _default_run(dataset, model)
    _print_table(run.audience(item) if candidate is None else run.try_photo(candidate, item), as_json)


@commands.command()
def shortlist(dataset: Dataset, item: str, model: Model = "taste", as_json: Json = False) -> None:
    """Find the few photos of an item that serve nearly everyone."""
    _print_table(_default_run(dataset, model).shortlist(item), as_json)
