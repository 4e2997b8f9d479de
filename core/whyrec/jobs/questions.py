"""What a page asks about a customer's purchases: at once where that is exact, else from the quick worker."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from whyrec.data.fingerprint import fingerprint
from whyrec.jobs import queue
from whyrec.jobs.queue import Job
from whyrec.jobs.requests import result_of
from whyrec.model import Arrays
from whyrec.purchases.explain.attribution import Attribution, by_purchase, of_purchases
from whyrec.purchases.run import PurchaseRun


def _packed(*tables: pd.DataFrame) -> Arrays:
    return {"tables": np.array([json.dumps(table.to_dict("list")) for table in tables], str)}


def _unpacked(answer: Arrays | Job) -> list[pd.DataFrame] | Job:
    return answer if isinstance(answer, Job) else [pd.DataFrame(json.loads(one)) for one in answer["tables"]]


def _purchases(run: PurchaseRun, customers: list[str], item: str, as_of: str | None) -> Arrays:
    recommender = run.recommender
    items, found = by_purchase(
        recommender.model, recommender.histories(customers, as_of), recommender.place(item), run.seed
    )
    return {
        "items": items,
        "table": found.table,
        "values": found.values,
        "about": np.array([found.base, found.exact]),
    }


QUESTIONS: dict[str, Callable[..., Arrays]] = {
    "purchases": _purchases,
    "reasons": lambda run, customer, items, as_of: _packed(*run.recommender.reasons(customer, items, as_of)),
    "contrast": lambda run, customer, item, other, as_of: _packed(run.contrast(customer, item, other, as_of)),
    "faithfulness": lambda run: _packed(run.faithfulness()),
}


def _ask(
    run: PurchaseRun, question: str, at_once: bool, priority: int, again: bool, **given: Any
) -> Arrays | Job:
    run.recommender.model.require_edits()
    if given.get("as_of") is not None:
        given["as_of"] = str(given["as_of"])
    if at_once:
        return QUESTIONS[question](run, **given)
    request = {"task": "answer", "question": question, "run": run.id, "arguments": given}
    # A run that is trained afresh keeps its id, though its plugin may have changed.
    job_id = fingerprint(json.dumps([request, run.manifest.created]).encode())
    return result_of(queue.submit("quick", job_id, request, run.dataset, priority, again))


def _has_exact_reasons(run: PurchaseRun) -> bool:
    return run.recommender.model.has_clauses or run.recommender.model.exact_influences


def request_reasons(
    run: PurchaseRun, customer: str, items: list[str], as_of: Any, again: bool = False
) -> list[pd.DataFrame] | Job:
    given = {"customer": customer, "items": items, "as_of": as_of}
    return _unpacked(_ask(run, "reasons", _has_exact_reasons(run), 0, again, **given))


def request_contrast(
    run: PurchaseRun, customer: str, item: str, other: str, as_of: Any, again: bool = False
) -> list[pd.DataFrame] | Job:
    given = {"customer": customer, "item": item, "other": other, "as_of": as_of}
    return _unpacked(_ask(run, "contrast", _has_exact_reasons(run), 1, again, **given))


def request_faithfulness(run: PurchaseRun, again: bool = False) -> list[pd.DataFrame] | Job:
    return _unpacked(_ask(run, "faithfulness", False, 1000, again))


def request_purchases(
    run: PurchaseRun, customers: list[str], item: str, as_of: Any, again: bool = False
) -> Attribution | Job:
    """The influences of these customers' purchases on one item."""
    at_once = run.recommender.model.exact_influences and len(customers) == 1
    saved = _ask(
        run, "purchases", at_once, len(customers), again, customers=customers, item=item, as_of=as_of
    )
    if isinstance(saved, Job):
        return saved
    base, exact = saved["about"].tolist()
    return Attribution(
        of_purchases(run.data, saved["items"]), saved["table"], saved["values"], base, bool(exact), 0
    )
