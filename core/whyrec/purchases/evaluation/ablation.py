"""The test figures of a points model without each of its parts."""

import numpy as np
import pandas as pd

from whyrec.errors import SettingError
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.evaluation.metrics import evaluate_test
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import ClauseModel, require_clauses

WHOLE = "nothing"
METRICS = ("map@12", "first_time_map@12")
# The part that a shared rule belongs to, by the topic of its news.
_PARTS = {"habit": "habits", "sales": "sales", "trait": "categories"}


def ablation(model: PurchaseModel, cases: pd.DataFrame) -> pd.DataFrame:
    """Return the table of `PurchaseRun.ablation`, for a model and its own test `cases`."""
    if not model.features.has_basket:
        raise SettingError(f"{model.name!r} has no plain rules to leave out. Use 'tsetlin' or 'card'.")
    tested = {WHOLE: cases} | {
        part: evaluate_test(rest) for part, rest in _without_each_part(require_clauses(model)).items()
    }
    rows = []
    for part, found in tested.items():
        row: dict[str, object] = {"part": part} | {metric: found[metric].mean() for metric in METRICS}
        for metric in METRICS:
            own = bootstrap_mean(found[metric], found["customer"])
            gain = bootstrap_mean(cases[metric] - found[metric], found["customer"])
            row |= {f"{metric}_{end}": own[end] for end in ("low", "high")}
            row |= {f"{metric}_customers": own["cases"], f"{metric}_gain": gain["value"]}
            row |= {f"{metric}_gain_{end}": gain[end] for end in ("low", "high")}
        rows.append(row)
    return pd.DataFrame(rows)


def _without_each_part(model: ClauseModel) -> dict[str, ClauseModel]:
    """Return the model with each part's rules muted in turn. The other rules keep their points."""
    features, own, shared, arrays = model.features, model.own, model.shared, {}
    if own and features.has_tastes:
        asks = features.profile_encoding.source[own.literals[own.starts[:-1]] % own.features]
        arrays["tastes"] = own.reweighted(own.weights * (asks < features.basket.first_taste)).to_arrays("own")
    elif own:
        arrays["product rules"] = own.reweighted(np.zeros_like(own.weights)).to_arrays("own")
    if shared:
        topics = np.full(len(shared.weights), "", object)
        for clause in ItemClauses(model, 0).clauses:
            if clause.bank == "shared" and clause.conditions:
                topics[clause.index] = getattr((clause.news or clause.conditions)[0].about, "topic", "")
        for topic in filter(set(topics).__contains__, _PARTS):
            arrays[_PARTS[topic]] = shared.reweighted(shared.weights * (topics != topic)).to_arrays("shared")
    return {part: type(model)(model.settings, model.arrays | some, features) for part, some in arrays.items()}
