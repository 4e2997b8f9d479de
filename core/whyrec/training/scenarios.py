"""Saving a what-if scenario on a stored run, and opening it again."""

import json
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import InstanceOf

from whyrec.arguments import Expected, Id, as_list, check, public
from whyrec.data.dates import day_text
from whyrec.purchases.what_if.clause_edits import CheckedClauseEdit, ClauseEdit
from whyrec.purchases.what_if.customer_edits import CheckedEdit, Edit
from whyrec.store.scenarios import read_scenario, write_scenario
from whyrec.training.stored_runs import open_purchase_run


@dataclass(frozen=True)
class Scenario:
    """Edits to one customer of a stored run, and to the run's clauses.

    Attributes:
        run: The run's id.
        customer: The customer's id.
        as_of: Only purchases before this day, as YYYY-MM-DD, are used.
        edits: Changes to the customer, in order.
        clause_edits: Changes to the clauses, in order.
    """

    run: str
    customer: str
    as_of: str | None = None
    edits: tuple[Edit, ...] = ()
    clause_edits: tuple[ClauseEdit, ...] = ()


@public
def save_scenario(scenario: Annotated[Scenario, Expected("a whyrec.Scenario", InstanceOf[Scenario])]) -> str:
    """Check that a scenario's edits apply, and store it. It lasts as long as its run.

    Args:
        scenario: The scenario.

    Returns:
        Its id, for `open_scenario`. The dashboard opens it at /what_if?scenario=ID.
    """
    check("A scenario's run", scenario.run, Id)
    check("A scenario's customer", scenario.customer, Id)
    run, customer = open_purchase_run(scenario.run), str(scenario.customer)
    edits = as_list("edits", scenario.edits, CheckedEdit)
    clause_edits = as_list("clause_edits", scenario.clause_edits, CheckedClauseEdit)
    as_of = None if scenario.as_of is None else day_text(run.recommender.day(scenario.as_of))
    # Each of these raises if an edit cannot be made.
    run.record(customer, edits, as_of)
    if clause_edits:
        run.preview(clause_edits)
    checked = Scenario(run.id, customer, as_of, tuple(edits), tuple(clause_edits))
    return write_scenario(run.config.dataset, json.loads(json.dumps(asdict(checked), default=_json_value)))


def _json_value(value: object) -> object:
    """Convert a NumPy number or a date in an edit to what JSON can hold. An edit reads dates from text."""
    return value.item() if isinstance(value, np.number) else str(value)


@public
def open_scenario(scenario_id: Id) -> Scenario:
    """Read a saved scenario.

    Args:
        scenario_id: As `save_scenario` gave it.

    Returns:
        The scenario.
    """

    def build(edits: list[Any], clause_edits: list[Any], **fields: Any) -> Scenario:
        fields["edits"] = tuple(Edit(**edit) for edit in edits)
        fields["clause_edits"] = tuple(ClauseEdit(**edit) for edit in clause_edits)
        return Scenario(**fields)

    return read_scenario(scenario_id, build)
