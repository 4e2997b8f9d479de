"""Storing another recommender's lists as a run, judged as every model is."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import ColumnByRole, Date, Flag, Name, Text, public
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.dates import as_date, day_date, day_number, day_text
from whyrec.data.fingerprint import fingerprint
from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.errors import DataError, Remedy, SettingError, StoreError, UnknownNameError, quote_names
from whyrec.importers.ranked_lists import RankedLists, read_lists
from whyrec.importers.tables.sources import Sources
from whyrec.metering import usage
from whyrec.metering.recorder import history_table
from whyrec.model import Arrays
from whyrec.photos.models import MODELS as PHOTO_MODELS
from whyrec.plugins.discovery import PURCHASE_MODELS, check_model_name
from whyrec.plugins.missing_plugin import ImportedLists, class_for_origin
from whyrec.purchases.evaluation.baselines import figures_beside_baselines
from whyrec.purchases.evaluation.metrics import LIST_LENGTH, evaluate_window, summarise
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.run import PurchaseRun
from whyrec.runs.config import RunConfig
from whyrec.runs.manifest import read_manifest
from whyrec.runs.saving import Fitted, save_run
from whyrec.store.datasets import dataset_info, open_purchases
from whyrec.store.deletion import delete_run
from whyrec.store.runs import run_folder, run_ids

_NOTHING = usage.Cost(seconds=0, kwh=None)
_NO_USAGE = usage.EnergyUsage(
    device="cpu",
    energy=usage.Sources(),
    hardware=usage.Hardware(),
    cost=usage.TrainingCost(seconds=0, kwh=None, peak_bytes=0),
    feature_cost=_NOTHING,
    test_cost=_NOTHING,
    elapsed=0,
)
_CONTEST = ("catalogue", "window", "test_customers")


@public
def import_lists(
    dataset: Name,
    name: Text,
    table: Sources,
    *,
    as_of: Date = None,
    columns: ColumnByRole | None = None,
    encoding: Text = "utf-8",
    replace: Flag = False,
    **settings: Any,
) -> PurchaseRun:
    """Test the lists of a recommender that cannot be called from Python, and store them as a run.

    A test customer with no list scores 0, and empty places in a list are misses. An item's score is 1 over
    its rank. The run stays on today's version of the dataset, whatever sales are added later.

    Args:
        dataset: The purchases that they are tested on.
        name: What the leaderboard calls them.
        table: A path, a DataFrame or a list of them. It has a row for each customer and item, with a rank or
            a score, or else in order. Or it has a row for each customer, with all their items in one cell.
        as_of: Required. The lists saw only the purchases before this day, which cannot be after the test
            window's first.
        columns: The column for "customer", "item", "rank" or "score", where its name does not say.
        encoding: The encoding of text files.
        replace: Replace other lists of this name.
        **settings: `window` and `test_customers`, to match the runs that they are to be compared with.
            `catalogue` keeps only so many recent best sellers in them.

    Returns:
        A run with metrics, whose every `cost` is None. Its `imported` counts what was missing or unknown.
        Its `warnings` say that too, with MAP@12 among the customers who have a list.

    Examples:
        >>> day = whyrec.train("shop", "popularity").test_start
        >>> figures = whyrec.import_lists("shop", "production", "lists.csv", as_of=day).evaluate()
    """
    info = dataset_info(dataset)
    if info.kind != "purchases":
        raise SettingError(f"{dataset!r} holds photos. Lists are judged on a dataset of purchases.")
    check_model_name(name, [*PHOTO_MODELS, *PURCHASE_MODELS])
    if others := [key for key in settings if key not in _CONTEST]:
        raise SettingError(f"Lists have no setting {others[0]!r}. Choose from {quote_names(_CONTEST)}.")
    task = PredictionTask.test(open_purchases(info), ProtocolSettings.parse(info.settings | settings))
    day = _day_made(as_of, task)
    read = read_lists(table, task.data, columns, encoding)
    config, fitted = _evaluate(name, read, task, day)
    earlier = [run_id for run_id in imported_run_ids(info, name) if run_id != f"{config.key}-cpu"]
    if earlier and not replace:
        taken = f"{dataset!r} has other lists named {name!r}. Choose another name, or "
        raise DataError(taken, Remedy("replace", True), ".")
    path = run_folder(save_run(config, fitted, _NO_USAGE, history_table([])))
    for run_id in earlier:
        delete_run(run_id)
    return PurchaseRun(path, config, read_manifest(path))


def imported_run_ids(info: DatasetInfo, name: str, any_version: bool = False) -> list[str]:
    """List the lists of this name that were judged on this version of a dataset, or on any, newest first."""
    found = []
    for run_id in run_ids(name):
        with suppress(StoreError, UnknownNameError):
            stored = (manifest := read_manifest(run_folder(run_id))).config
            if "as_of" in stored.origin and (
                stored.dataset.name == info.name if any_version else stored.dataset == info
            ):
                found.append((manifest.created, run_id))
    return [run_id for _, run_id in sorted(found, reverse=True)]


def _day_made(as_of: Any, task: PredictionTask) -> int:
    """Return the day on which the lists were made, and raise if they could have seen the test window."""
    start = day_text(task.start)
    if as_of is None:
        begins = f". The test window begins on {start}."
        raise SettingError("Say when the lists were made: ", Remedy("as_of"), begins)
    if (moment := as_date(as_of)) > day_date(task.start):
        raise DataError(
            f"These lists were made after the test window began on {start}, so they have seen the answers "
            "and get no test score. Export the lists as they stood on that day, or add the "
            f"{task.settings.window} days of purchases that followed them."
        )
    return day_number(moment)


def _evaluate(name: str, read: RankedLists, task: PredictionTask, day: int) -> tuple[RunConfig, Fitted]:
    data, settings, window = task.data, task.settings, task.held_out(task.catalogue)
    if not len(window.customers):
        raise DataError("No returning customer bought in the test window, so there is nothing to judge by.")
    places = np.full(len(data.items) + 1, -1)
    places[task.catalogue] = np.arange(len(task.catalogue))
    rows = read.rows[read.rows["customer"] >= 0]
    rows = rows.assign(place=places[rows["item"]])
    arrays = _ranks(rows[rows["place"] >= 0], len(data.customers))
    features = Features(data, settings.history, {"catalogue": task.catalogue})
    model = ImportedLists(settings, arrays, features)
    cases = evaluate_window(model, window)

    has_list = np.isin(window.customers, rows["customer"])
    if not has_list.any():
        raise DataError("No customer who bought in the test window has a list. Export everyone's lists.")
    is_short = cases["top"].map(len)[has_list] < min(LIST_LENGTH, len(task.catalogue))
    counts = {
        "rows": len(read.rows) + sum(read.left_out.values()),
        "customers with a list": rows["customer"].nunique(),
        "test customers": len(cases),
        "test customers with no list": int((~has_list).sum()),
        "test customers with a short list": int(is_short.sum()),
        "unknown customers": len(read.unknown["customer"]),
        "unknown items": len(read.unknown["item"]),
        "items outside the catalogue": rows.loc[(rows["item"] >= 0) & (rows["place"] < 0), "item"].nunique(),
    } | {f"rows {why}": count for why, count in read.left_out.items()}
    origin = {
        "version": fingerprint(read.rows, str(day).encode()),
        "as_of": day_text(day),
        "counts": counts,
        "columns": read.columns,
        "warnings": _warnings(counts, read, task, day, cases["map@12"][has_list].mean()),
    }
    config = RunConfig(data.info, class_for_origin(name, origin, settings.model_dump()), settings, 0)
    metrics, figures = summarise(cases, len(task.catalogue)), figures_beside_baselines(cases, task)
    return config, Fitted(arrays, 0, features.arrays, cases, metrics, figures=figures)


def _ranks(rows: pd.DataFrame, customers: int) -> Arrays:
    """Return each customer's ranks as sparse arrays. With items outside the catalogue gone, ranks move up."""
    return {
        "bounds": np.searchsorted(rows["customer"], np.arange(customers + 1)),
        "places": rows["place"].to_numpy(np.int32),
        "ranks": rows.groupby("customer").cumcount().to_numpy(np.int32) + 1,
    }


def _warnings(
    counts: Mapping[str, int], read: RankedLists, task: PredictionTask, day: int, covered: float
) -> list[str]:
    """Say what was missing from the lists. `covered` is MAP@12 among the customers who have one."""
    found = list(read.warnings)
    if missing := counts["test customers with no list"]:
        found.append(
            f"No list for {missing:,} of the {counts['test customers']:,} test customers, who score 0. On "
            f"the rest, MAP@12 is {covered:.3f}."
        )
    for kind, ids in read.unknown.items():
        if ids:
            found.append(f"Unknown {kind}s, left out: {len(ids):,}, such as {quote_names(ids[:3])}.")
    if outside := counts["items outside the catalogue"]:
        found.append(
            f"Items outside the catalogue of {len(task.catalogue):,}: {outside:,}. They were left out, and "
            "the rest moved up."
        )
    if short := counts["test customers with a short list"]:
        found.append(
            f"Test customers with under {LIST_LENGTH} items in their list: {short:,}. The empty places count "
            "as misses, so export longer lists."
        )
    if (age := task.start - day) > 1:
        found.append(f"The lists were made {age:,} days before the test window, so the models know more.")
    return found
