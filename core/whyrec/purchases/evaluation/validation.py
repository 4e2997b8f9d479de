"""How a model did in the validation window, beside the obvious ways to make a list."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from whyrec.data.time_windows import PredictionTask, Window
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.evaluation.metrics import evaluate_window
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.buy_again import BuyAgain
from whyrec.purchases.models.popularity import Popularity

OBVIOUS = (BuyAgain, Popularity)
_THEIR_FACTS = ("times_bought", "sales_in_14_days", "sales_so_far")
_CAP = "rules="
_ENOUGH = 500
_CLEARLY = 1.05


def quality(model: PurchaseModel, window: Window) -> float:
    return float(evaluate_window(model, window)["map@12"].mean())


def figures(model: PurchaseModel, own: float, task: PredictionTask, window: Window) -> dict[str, float]:
    """MAP@12 of the model, which is `own`, of each of its shorter ones, and of each obvious one."""
    found = {"map@12": own}
    found |= {f"{_CAP}{cap}": quality(shorter, window) for cap, shorter in model.shorter.items()}
    features = Features.fit(task, "facts", _THEIR_FACTS, 0)
    return found | {
        rival.name: quality(rival(rival.schema.parse({}), {}, features), window) for rival in OBVIOUS
    }


def path(model: PurchaseModel, validation: Mapping[str, float]) -> pd.DataFrame:
    """[rules, kept, map@12] for each of a model's shorter ones."""
    # A cap beyond the last that the validation fit needed gives that fit's whole model.
    rows = [
        (cap, len(shared.weights), validation.get(f"{_CAP}{cap}", validation.get("map@12", np.nan)))
        for cap, shorter in model.shorter.items()
        if (shared := shorter.clause_model.shared)
    ]
    return pd.DataFrame(rows, columns=["rules", "kept", "map@12"])


def behind(label: str, validation: Mapping[str, float]) -> list[str]:
    """A sentence for each obvious model that did better."""
    own = validation.get("map@12", np.nan)
    return [
        f"In the validation window {label} was behind {rival.label}: MAP@12 {own:.3f} against {theirs:.3f}."
        for rival in OBVIOUS
        if round(theirs := validation.get(rival.name, np.nan), 3) > round(own, 3)
    ]


def against_fresh(kept: PurchaseModel, wider: PurchaseModel, task: PredictionTask) -> dict[str, float]:
    """MAP@12 of an updated model and of a stand-in for a fresh one, with the least that the gap may be."""
    window = task.window(task.start, kept.features.catalogue, _ENOUGH)
    own, other = (evaluate_window(model, window)["map@12"] for model in (kept, wider))
    gap = bootstrap_mean(other - own, own.index.to_series())
    return {"kept": own.mean(), "fresh": other.mean(), "least gap": gap["low"]} if len(own) else {}


def outgrown(validation: Mapping[str, float]) -> list[str]:
    """A sentence, if a fresh training would be clearly better than an update."""
    if validation.get("least gap", 0) <= 0 or validation["fresh"] < _CLEARLY * validation["kept"]:
        return []
    return [
        f"A fresh training would be clearly better. With new rules, MAP@12 on the newest window rises from "
        f"{validation['kept']:.3f} to about {validation['fresh']:.3f}."
    ]
