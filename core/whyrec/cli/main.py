"""The `whyrec` command. It mirrors the library."""

import io
import sys

import typer

from whyrec.cli import (
    campaigns,
    dashboard,
    experiments,
    explain,
    import_data,
    photos,
    plugins,
    store,
    train_and_rank,
    weekly,
)
from whyrec.cli.terminal import as_flags
from whyrec.errors import WhyrecError

app = typer.Typer(
    help="See why a recommendation was made, and what the model cost.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback()(plugins.load)
import_data.commands.command()(plugins.lists)
app.add_typer(import_data.commands, name="import")
app.add_typer(photos.commands, name="photos")
for command in (
    dashboard.dashboard,
    train_and_rank.train,
    train_and_rank.tune,
    train_and_rank.rank,
    train_and_rank.recommend,
    campaigns.lists,
    campaigns.goes_with,
    campaigns.policy,
    store.append,
    store.undo_append,
    store.erase_customers,
    weekly.weekly,
    weekly.current,
    weekly.changes,
    campaigns.lift,
    campaigns.prospects,
    campaigns.audit,
    campaigns.sql,
    explain.reasons,
    explain.explain,
    explain.influences,
    explain.tastes,
    explain.ablation,
    explain.card,
    plugins.check,
    plugins.compare,
    experiments.race,
    experiments.study,
    experiments.doctor,
    dashboard.report,
    dashboard.prepare,
    store.datasets,
    store.runs,
    store.rename,
    store.delete,
):
    app.command()(plugins.with_plugin_option(command))


def main() -> None:
    """Run the command, and report a mistake in one line, with exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except (WhyrecError, OSError) as error:
        message = error.message.worded(as_flags) if isinstance(error, WhyrecError) else error
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(1)
