"""Saved what-if scenarios: scenarios/<id>.json, where the id is a hash of the content."""

import json
from dataclasses import asdict, dataclass

from whyrec.arguments import as_list
from whyrec.errors import SettingError, unknown
from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.purchases.what_if.records import Edit, day_text
from whyrec.runs.purchase_run import PurchaseRun
from whyrec.runs.store import open_run
from whyrec.storage.files import read_json, reading, write_json
from whyrec.storage.fingerprint import fingerprint
from whyrec.storage.home import folder


@dataclass(frozen=True)
class Scenario:
    """Edits to one customer of a stored run, and to its clauses. `as_of` is YYYY-MM-DD, or None."""

    run: str
    customer: str
    as_of: str | None = None
    edits: tuple[Edit, ...] = ()
    clause_edits: tuple[ClauseEdit, ...] = ()


def save_scenario(scenario: Scenario) -> str:
    """Its id, once its edits are known to apply. The dashboard opens it at /what_if?scenario=ID."""
    run = open_run(scenario.run)
    if not isinstance(run, PurchaseRun):
        raise SettingError(f"Run {run.id!r} ranks photos. A scenario needs a run on purchases.")
    edits, clause_edits = as_list(scenario.edits, Edit), as_list(scenario.clause_edits, ClauseEdit)
    run.record(customer := str(scenario.customer), edits, scenario.as_of)
    if clause_edits:
        run.preview(clause_edits)
    as_of = None if scenario.as_of is None else day_text(run.day(scenario.as_of))
    checked = Scenario(run.id, customer, as_of, tuple(edits), tuple(clause_edits))
    # An edit may hold a date object or a NumPy number, and reads either from its text as well.
    content = json.loads(json.dumps(asdict(checked), default=str))
    scenario_id = _id(content)
    write_json(folder("scenarios") / f"{scenario_id}.json", content)
    return scenario_id


def open_scenario(scenario_id: str) -> Scenario:
    if scenario_id not in (ids := [path.stem for path in folder("scenarios").glob("*.json")]):
        raise unknown("scenario", scenario_id, ids)
    with reading(path := folder("scenarios") / f"{scenario_id}.json"):
        if _id(content := read_json(path)) != scenario_id:
            raise ValueError(content)
        edits = tuple(Edit(**edit) for edit in content.pop("edits"))
        clause_edits = tuple(ClauseEdit(**edit) for edit in content.pop("clause_edits"))
        return Scenario(**content, edits=edits, clause_edits=clause_edits)


def _id(content: dict[str, object]) -> str:
    return fingerprint(json.dumps(content, sort_keys=True).encode())[:12]
