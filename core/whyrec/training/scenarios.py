"""Saved what-if scenarios: scenarios/<id>.json, where the id is a hash of the content."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import InstanceOf

from whyrec.arguments import Expected, Id, as_list, check, public
from whyrec.data.dates import day_text
from whyrec.data.fingerprint import fingerprint
from whyrec.errors import unknown
from whyrec.purchases.run import PurchaseRun
from whyrec.purchases.what_if.clause_edits import CheckedClauseEdit, ClauseEdit
from whyrec.purchases.what_if.customer_edits import CheckedEdit, Edit
from whyrec.store.datasets import dataset_lock
from whyrec.store.files import read_json, reading, write_json
from whyrec.store.paths import folder, home
from whyrec.training.stored_runs import open_purchase_run, run_folder


@dataclass(frozen=True)
class Scenario:
    """Edits to one customer of a stored run, and to the run's clauses.

    Parameters
    ----------
    run : str
        The run's id.
    customer : str
        The customer's id.
    as_of : str, optional
        Only purchases before this day, as YYYY-MM-DD, are used.
    edits : tuple of Edit
        Changes to the customer, in order.
    clause_edits : tuple of ClauseEdit
        Changes to the clauses, in order.
    """

    run: str
    customer: str
    as_of: str | None = None
    edits: tuple[Edit, ...] = ()
    clause_edits: tuple[ClauseEdit, ...] = ()


def applied(scenario: Scenario, run: PurchaseRun) -> tuple[dict[str, Any], PurchaseRun]:
    """The customer's record and the scenario's run, each after its edits. It raises if one cannot be made."""
    record = run.record(scenario.customer, scenario.edits, scenario.as_of)
    return record, run.preview(scenario.clause_edits) if scenario.clause_edits else run


@public
def save_scenario(scenario: Annotated[Scenario, Expected("a whyrec.Scenario", InstanceOf[Scenario])]) -> str:
    """Check that a scenario's edits apply, and store it. It lasts as long as its run.

    Parameters
    ----------
    scenario : Scenario

    Returns
    -------
    str
        Its id, for `open_scenario`. The dashboard opens it at /what_if?scenario=ID.
    """
    check("A scenario's run", scenario.run, Id)
    check("A scenario's customer", scenario.customer, Id)
    run, customer = open_purchase_run(scenario.run), str(scenario.customer)
    edits = as_list("edits", scenario.edits, CheckedEdit)
    clause_edits = as_list("clause_edits", scenario.clause_edits, CheckedClauseEdit)
    as_of = None if scenario.as_of is None else day_text(run.recommender.day(scenario.as_of))
    checked = Scenario(run.id, customer, as_of, tuple(edits), tuple(clause_edits))
    applied(checked, run)
    content = json.loads(json.dumps(asdict(checked), default=_plain))
    scenario_id = _id(content)
    with dataset_lock(run.config.dataset):
        # The run may have been deleted since it was opened.
        run_folder(run.id)
        write_json(folder("scenarios") / f"{scenario_id}.json", content)
    return scenario_id


def _plain(value: object) -> object:
    """An edit may hold a NumPy number, or a date, which it reads from text as well."""
    return value.item() if isinstance(value, np.number) else str(value)


def scenario_files() -> list[Path]:
    return sorted(home().glob("scenarios/*.json"))


@public
def open_scenario(scenario_id: Id) -> Scenario:
    """Read a saved scenario.

    Parameters
    ----------
    scenario_id : str
        As `save_scenario` gave it.

    Returns
    -------
    Scenario
    """
    if scenario_id not in (ids := [path.stem for path in scenario_files()]):
        raise unknown("scenario", scenario_id, ids)
    with reading(path := folder("scenarios") / f"{scenario_id}.json"):
        if _id(content := read_json(path)) != scenario_id:
            raise ValueError(content)
        edits = tuple(Edit(**edit) for edit in content.pop("edits"))
        clause_edits = tuple(ClauseEdit(**edit) for edit in content.pop("clause_edits"))
        return Scenario(**content, edits=edits, clause_edits=clause_edits)


def _id(content: dict[str, object]) -> str:
    return fingerprint(json.dumps(content, sort_keys=True).encode())[:12]
