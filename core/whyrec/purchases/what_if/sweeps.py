"""An item's score and rank for one customer, as one thing varies."""

from typing import Any

import numpy as np
import pandas as pd

from whyrec.errors import unknown
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import ClauseModel, require_clauses
from whyrec.purchases.what_if.clause_edits import ClauseEdit, apply_clause_edits
from whyrec.purchases.what_if.counterfactuals import rank_of
from whyrec.purchases.what_if.customer_edits import Edit
from whyrec.purchases.what_if.customer_record import CustomerRecord, as_histories, decode_value, score_records

DAYS, TIMES = "days since bought", "times bought"
_MOST_DAYS, _MOST_TIMES, _VALUES = 200, 20, 12


def sweep(model: PurchaseModel, record: CustomerRecord, place: int, vary: str) -> pd.DataFrame:
    """Return [value, score, rank, cause, now] for the item at `place`, as the thing called `vary` varies."""
    item_clauses = ItemClauses(model, place) if isinstance(model, ClauseModel) else None
    clauses = [clause.name for clause in item_clauses.clauses] if item_clauses else []
    if vary in (DAYS, TIMES, *record.data.customers.columns):
        records, now = _records_by_value(record, record.features.catalogue[place], vary)
        values, scores = list(records), score_records(model, list(records.values()))
        causes = _step_causes(item_clauses, list(records.values())) if item_clauses else ""
    elif item_clauses and vary in clauses:
        now, causes = item_clauses.named(vary).weight, ""
        values = sorted((now * np.arange(-4, 13) / 4).tolist())
        edits = (ClauseEdit(vary, value, "it") for value in values)
        edited = (apply_clause_edits(require_clauses(model), [edit], lambda _: place) for edit in edits)
        scores = np.vstack([score_records(one, [record]) for one in edited])
    else:
        raise unknown("thing to vary", vary, [DAYS, TIMES, *record.data.customers.columns, *clauses])
    columns = {"value": values, "score": scores[:, place].astype(float), "rank": rank_of(scores, place)}
    return pd.DataFrame(columns | {"cause": causes, "now": [value == now for value in values]})


def _records_by_value(record: CustomerRecord, item: int, vary: str) -> tuple[dict[Any, CustomerRecord], Any]:
    """Return an edited record for each value of `vary`, and the value that the customer has now."""
    ages = np.sort(record.ages[record.items == item])
    if vary == DAYS:
        # All their purchases of it move together, so that their number stays.
        gaps, now = (ages - ages[0], int(ages[0])) if len(ages) else (np.zeros(1), None)
        days = sorted({*range(1, _MOST_DAYS + 1), now or 1})
        return {day: record.with_purchases(item, day + gaps) for day in days}, now
    if vary == TIMES:
        # Further purchases go on their other visits, at first without changing when they last bought it.
        visits = np.setdiff1d(record.ages, ages)
        is_earlier = visits > (ages[0] if len(ages) else 0)
        weeks = record.ages.max(initial=0) + 7 * np.arange(1, _MOST_TIMES + 1)
        chosen = np.r_[ages, visits[is_earlier], visits[~is_earlier], weeks]
        counts = sorted({*range(_MOST_TIMES + 1), len(ages)})
        return {count: record.with_purchases(item, chosen[:count]) for count in counts}, len(ages)
    column = record.data.customers[vary]
    own = decode_value(column.dtype, record.attributes[record.data.customers.columns.get_loc(vary)])
    theirs = [] if own is None else [own]
    if isinstance(column.dtype, pd.CategoricalDtype):
        values = [*theirs, *column.value_counts().index[:_VALUES]]
    else:
        levels = column.quantile(np.linspace(0, 1, 2 * _VALUES + 1), interpolation="nearest")
        values = sorted([*theirs, *levels.dropna().astype(float)])
    return {value: record.apply(Edit("set", name=vary, value=value)) for value in values or [None]}, own


def _step_causes(item_clauses: ItemClauses, records: list[CustomerRecord]) -> list[str]:
    """Name, for each record, the heaviest rule that turns on or off there in the way that the score moves."""
    weights = np.array([clause.weight for clause in item_clauses.clauses])
    turns = np.diff(item_clauses.fired(as_histories(records)).astype(int), axis=1).T
    causes = [""]
    for turn in turns:
        moves = turn * weights
        if not moves.sum():
            causes.append("")
            continue
        index = int(np.argmax(moves * moves.sum()))
        clause, others = item_clauses.clauses[index], np.count_nonzero(moves) - 1
        words = f"{clause.name} {'on' if turn[index] > 0 else 'off'}: {clause.text}"
        causes.append(words + (f" (and {others} more)" if others else ""))
    return causes
