"""Judging imported lists, which end where a model's ranking would go on through the catalogue."""

import numpy as np
import pandas as pd

from whyrec.data.time_windows import Window
from whyrec.purchases.evaluation.metrics import CUTS, evaluate_cases
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.ranking import scores_in_batches


def evaluate_lists(model: PurchaseModel, window: Window) -> pd.DataFrame:
    """Score imported lists on a held-out window. An item that is not listed counts as a miss."""
    histories = Histories.before(model.features.data, window.customers, window.start)
    before, size = model.features.bought_before(histories), len(model.features.catalogue)

    def padded(table: np.ndarray) -> np.ndarray:
        """With items that no one buys, and that rank between the listed ones and the rest."""
        return np.pad(table, ((0, 0), (0, max(CUTS))))

    parts = [
        evaluate_cases(
            padded(scores), padded(window.bought[rows].toarray() > 0), padded(before[rows].toarray() > 0)
        )
        for rows, scores in scores_in_batches(model, histories)
    ]
    cases = pd.concat(parts, ignore_index=True).assign(customer=window.customers)
    return cases.assign(top=[top[top < size] for top in cases["top"]])
