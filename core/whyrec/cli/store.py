"""The commands that list what is stored, and delete it."""

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

import whyrec
from whyrec.cli.options import Json, confirm_if_interactive
from whyrec.cli.terminal import dataset_record, show
from whyrec.errors import SettingError, unknown


def runs(as_json: Json = False) -> None:
    """List the stored runs."""
    table = whyrec.list_runs()
    figures = ("mauc", "map@12", "low", "high", "customers", "buy-again", "popularity")
    brief = [name for name in ("id", "dataset", "seed", *figures, "seconds") if name in table]
    if "counts" in table and (table["counts"].dropna() != "all purchases").any():
        brief.append("counts")
    if (table["problem"] != "").any():
        brief.append("problem")
    if "customers" in table and not as_json:
        table["customers"] = table["customers"].map("{:,.0f}".format, na_action="ignore")
    show(table if as_json else table[brief], as_json)


def datasets(as_json: Json = False) -> None:
    """List the datasets."""
    import pandas as pd

    table = pd.DataFrame(map(dataset_record, whyrec.list_datasets()))
    sizes = [", ".join(f"{count:,} {name}" for name, count in counts.items()) for counts in table["counts"]]
    show(table if as_json else table[["name", "kind"]].assign(size=sizes, note=table["caveat"]), as_json)


def delete(
    name: Annotated[str, Argument(help="A run's id, or an imported dataset.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a run, or a dataset with its runs, scenarios, races and studies."""
    from whyrec.store.runs import run_ids

    if name not in (known := [*run_ids(), *whyrec.dataset_names()]):
        raise unknown("run or dataset", name, known)
    remove: Callable[[str], None]
    if name in run_ids():
        what, remove = f"run {name} with its scenarios", whyrec.delete_run
    else:
        what, remove = f"dataset {name!r} with its runs, scenarios, races and studies", whyrec.delete_dataset
    if not (yes or confirm_if_interactive(f"Delete {what}?")):
        raise SettingError(f"This would delete {what}. Pass --yes to go ahead.")
    remove(name)
    show({"deleted": name}, False)
