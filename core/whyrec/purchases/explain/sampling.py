"""Sampling Shapley values with shap."""

from collections.abc import Callable

import numpy as np


def permuted(
    score: Callable[[np.ndarray], np.ndarray],
    background: np.ndarray,
    table: np.ndarray,
    orders: int,
    seed: int,
) -> np.ndarray:
    """Values for each row of `table`, from so many random `orders` of its columns, each walked both ways."""
    import shap

    masker = shap.maskers.Independent(background.astype(float), max_samples=len(background))
    # The explainer seeds NumPy's global generator, which belongs to the caller.
    state = np.random.get_state()
    try:
        explainer = shap.explainers.Permutation(score, masker, seed=seed)
        return explainer(table.astype(float), max_evals=orders * (2 * table.shape[1] + 1), silent=True).values
    finally:
        np.random.set_state(state)
