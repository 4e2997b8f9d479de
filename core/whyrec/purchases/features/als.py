"""Alternating least squares: item factors fitted once, and customers folded in afterwards."""

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

FACTORS = 5
CONFIDENCE = 10.0
REGULARISATION = 1.0
# A sample this large settles five factors, and the rest would only take minutes.
_MOST_CUSTOMERS = 200_000


def fit_item_factors(bought: sparse.csr_array, seed: int) -> np.ndarray:
    """Fit ALS on 0/1 `bought` [customers, items], and return the item factors, float32 [items, 5]."""
    from implicit.cpu.als import AlternatingLeastSquares

    if bought.shape[0] > _MOST_CUSTOMERS:
        bought = bought[np.sort(np.random.default_rng(seed).permutation(bought.shape[0])[:_MOST_CUSTOMERS])]
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(FACTORS, REGULARISATION, CONFIDENCE, random_state=seed, num_threads=1)
        model.fit(sparse.csr_matrix(bought), show_progress=False)
    return np.asarray(model.item_factors, np.float32)


class FoldIn:
    """A solver of customers' ALS factors with the item factors Y fixed: (Y'CY + lambda I) x = Y'Cp."""

    def __init__(self, factors: np.ndarray) -> None:
        self.factors = factors.astype(float)
        self.outer = (self.factors[:, :, None] * self.factors[:, None, :]).reshape(len(factors), -1)
        self.base = self.outer.sum(axis=0).reshape(FACTORS, FACTORS) + REGULARISATION * np.eye(FACTORS)

    def __call__(self, bought: sparse.csr_array) -> np.ndarray:
        """Return the factors [customers, 5] of the customers in 0/1 `bought` [customers, items]."""
        left = self.base + (CONFIDENCE - 1) * (bought @ self.outer).reshape(-1, FACTORS, FACTORS)
        return np.linalg.solve(left, CONFIDENCE * (bought @ self.factors)[..., None])[..., 0]
