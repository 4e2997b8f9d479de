"""The commands for a recommender of one's own: its code by `--plugin`, or only its lists."""

import dataclasses
import os
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import whyrec
from whyrec.cli import options
from whyrec.cli.options import parse_pairs, parse_settings
from whyrec.cli.terminal import show
from whyrec.cli.train_and_rank import figure_lines, imported_lists, train_or_open

Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="A Python file that registers models of your own. It is run."),
]


def load(plugin: Plugins = None) -> None:
    """Load them here, so that a fault shows at once, and name them to any dashboard or worker."""
    for file in plugin or ():
        from whyrec.plugins.discovery import PURCHASE_MODELS, VARIABLE

        PURCHASE_MODELS.load_file(file)
        files = [os.environ.get(VARIABLE, ""), str(file.expanduser().resolve())]
        os.environ[VARIABLE] = os.pathsep.join(filter(None, files))


def with_plugin_option(command: Callable[..., None]) -> Callable[..., None]:

    @wraps(command)
    def run(*, plugin: list[Path] | None, **arguments: Any) -> None:
        load(plugin)
        command(**arguments)

    shape = signature(command)
    added = Parameter("plugin", Parameter.KEYWORD_ONLY, default=None, annotation=Plugins)
    vars(run)["__signature__"] = shape.replace(parameters=[*shape.parameters.values(), added])
    run.__annotations__ = command.__annotations__ | {"plugin": Plugins}
    return run


def check(
    model: Annotated[str, Argument(help="The name that its plugin registers.")],
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Try a purchase model on the checks that whyrec's own pass."""
    show(whyrec.check_model(model, **parse_settings(settings, whyrec.check_model)), as_json)


def lists(
    dataset: options.Dataset,
    name: Annotated[str, Argument(help="What the leaderboard calls them.")],
    table: Annotated[list[Path], Argument(help="A table with customer, item, and rank or score.")],
    as_of: Annotated[
        str | None, Option(metavar="YYYY-MM-DD", help="Required. They saw only purchases before this day.")
    ] = None,
    column: options.Columns = None,
    encoding: Annotated[str, Option(help=options.ENCODING_HELP)] = "utf-8",
    replace: Annotated[bool, Option("--replace", help="Replace other lists of the same name.")] = False,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Judge the lists that another recommender made, and store them as a run."""
    given = parse_settings(settings, whyrec.import_lists)
    given |= {"as_of": as_of, "encoding": encoding, "replace": replace}
    run = whyrec.import_lists(dataset, name, table, columns=parse_pairs(column), **given)
    if as_json:
        record = {"id": run.id, "metrics": run.metrics, "figures": run.figures}
        show(record | run.imported | {"warnings": run.warnings}, True)
        return
    lines = [("run", run.id), *figure_lines(run).items(), ("cost", "not measured")]
    lines += [(f"column for {role}", column) for role, column in run.imported["columns"].items()]
    show([*lines, *run.imported["counts"].items(), *(("warning", words) for words in run.warnings)], False)


def compare(
    dataset: options.Dataset,
    current: Annotated[str, Argument(help="A model, imported lists, or a run's id.")],
    candidate: Annotated[str, Argument(help="What might replace it.")] = "card",
    seed: options.Seed = 0,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Say what would be lost or gained by switching from one recommender to another."""
    from whyrec.store.runs import run_ids
    from whyrec.training.driver import produce_run

    stored = [
        whyrec.open_run(name) if name in run_ids() else imported_lists(dataset, name)
        for name in (current, candidate)
    ]
    # Imported lists stay on the sales that they were judged on, so a model meets them there.
    version = next((run.config.dataset for run in stored if run and run.config.is_imported), None)
    runs: list[Any] = [
        run
        or (
            produce_run(dataclasses.replace(whyrec.run_config(dataset, name, seed), dataset=version), device)
            if version and version.name == dataset
            else train_or_open(dataset, name, seed, device, None, "purchases")
        )
        for run, name in zip(stored, (current, candidate))
    ]
    found = whyrec.compare(*runs)
    if as_json:
        tables = {"groups": found.groups.to_dict("records"), "customers": found.customers.to_dict("records")}
        show({"verdict": found.verdict, "gap": found.gap, "overlap": found.overlap, **tables}, True)
    else:
        show([("", sentence) for sentence in found.verdict], False)
        show(found.groups, False)
