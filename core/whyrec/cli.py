"""The `whyrec` command. It mirrors the library."""

import io
import sys

import typer

from whyrec.commands import explaining, importing, lab, lists, models, photos, plugging, sharing, store
from whyrec.errors import WhyrecError

app = typer.Typer(
    help="See why a recommendation was made, and what the model cost.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback()(plugging.load)
importing.commands.command()(plugging.lists)
app.add_typer(importing.commands, name="import")
app.add_typer(photos.commands, name="photos")
for command in (
    sharing.dashboard,
    models.train,
    models.tune,
    models.rank,
    models.recommend,
    *(lists.lists, lists.policy, lists.append, lists.weekly, lists.changes),
    *(lists.prospects, lists.audit, lists.sql),
    explaining.reasons,
    explaining.explain,
    explaining.influences,
    explaining.card,
    plugging.check,
    plugging.compare,
    lab.race,
    lab.study,
    lab.doctor,
    sharing.report,
    sharing.prepare,
    store.datasets,
    store.runs,
    store.delete,
):
    app.command()(plugging.with_plugins(command))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except (WhyrecError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
