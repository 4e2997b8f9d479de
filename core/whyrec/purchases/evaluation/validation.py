"""Validation figures beside the baselines' own, and the warnings that follow from them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from whyrec.data.time_windows import PredictionTask, Window
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.evaluation.baselines import BASELINES, baseline_cases
from whyrec.purchases.evaluation.metrics import LIST_LENGTH, evaluate_lists, evaluate_window
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import require_clauses
from whyrec.purchases.models.ranking import best

_CAP_PREFIX = "rules="
_COMPARED_CUSTOMERS = 500
_CLEAR_RATIO = 1.05


def _average_precisions(model: PurchaseModel, window: Window) -> pd.Series:
    """Return each customer's AP@12 in a held-out window, without the work that other metrics need."""
    if not len(window.customers):
        return pd.Series(dtype=float)
    histories = Histories.before(model.features.data, window.customers, window.start)
    lists = best(model, histories, LIST_LENGTH, False)
    return evaluate_lists(model.features.catalogue, window, histories, lists, lists[:0])["map@12"]


def quality(model: PurchaseModel, window: Window) -> float:
    """Return a model's MAP@12 in a held-out window."""
    return float(_average_precisions(model, window).mean())


def validation_scores(
    model: PurchaseModel, own: float, task: PredictionTask, window: Window
) -> dict[str, float]:
    """Return the validation MAP@12 of the model (given as `own`), its shorter models and the baselines.

    With shorter models there are also the number of "customers", and the "margin" of their widest interval.
    """
    capped = {f"{_CAP_PREFIX}{cap}": _average_precisions(one, window) for cap, one in model.shorter.items()}
    baselines = {name: cases["map@12"] for name, cases in baseline_cases(task, window).items()}
    found = {"map@12": own} | {name: float(scores.mean()) for name, scores in (capped | baselines).items()}
    if len(window.customers) > 1 and capped:
        found |= {
            "customers": len(window.customers),
            "margin": 1.96 * max(one.sem() for one in capped.values()),
        }
    return found


def rule_path(model: PurchaseModel, validation: Mapping[str, float]) -> pd.DataFrame:
    """Return [rules, kept, map@12]: each cap on shared rules, how many it kept, and its validation MAP."""
    # A cap beyond the last that the validation fit needed gives that fit's whole model.
    rows = [
        (cap, len(shared.weights), validation.get(f"{_CAP_PREFIX}{cap}", validation.get("map@12", np.nan)))
        for cap, shorter in model.shorter.items()
        if (shared := require_clauses(shorter).shared)
    ]
    return pd.DataFrame(rows, columns=["rules", "kept", "map@12"])


def baseline_warnings(label: str, validation: Mapping[str, float]) -> list[str]:
    """Return a warning for each baseline that beat the model called `label` in validation."""
    own = validation.get("map@12", np.nan)
    return [
        f"In the validation window {label} was behind {baseline.label}: "
        f"MAP@12 {own:.3f} against {theirs:.3f}."
        for baseline in BASELINES
        if round(theirs := validation.get(baseline.name, np.nan), 3) > round(own, 3)
    ]


def compare_with_more_rules(
    kept: PurchaseModel, wider: PurchaseModel, task: PredictionTask
) -> dict[str, float]:
    """Compare an updated model's MAP@12 on the newest window with that of one with more rules.

    "least gap" is the lower end of the 95% interval of the difference.
    """
    window = task.held_out(kept.features.catalogue, _COMPARED_CUSTOMERS)
    own, other = (evaluate_window(model, window)["map@12"] for model in (kept, wider))
    gap = bootstrap_mean(other - own, own.index.to_series())
    return {"kept": own.mean(), "fresh": other.mean(), "least gap": gap["low"]} if len(own) else {}


def retrain_warnings(validation: Mapping[str, float]) -> list[str]:
    """Return a warning if a fresh training would be clearly better than the update, or else none."""
    if validation.get("least gap", 0) <= 0 or validation["fresh"] < _CLEAR_RATIO * validation["kept"]:
        return []
    return [
        f"A fresh training would be clearly better. With new rules, MAP@12 on the newest window rises from "
        f"{validation['kept']:.3f} to about {validation['fresh']:.3f}."
    ]
