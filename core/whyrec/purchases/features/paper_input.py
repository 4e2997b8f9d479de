"""The paper's input: a customer's attributes and ALS factors, then those of their latest purchases."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.attributes import Attribute, attribute_values, categories_of, spoken
from whyrec.purchases.features.histories import Histories

FACTORS = 5
CONFIDENCE = 10.0
REGULARISATION = 1.0
# A sample this large settles five factors, and the rest would only take minutes.
_MOST_CUSTOMERS = 200_000
LEVELS = tuple(step / 6 for step in range(1, 6))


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


def slot_name(slot: int) -> str:
    """Return the name of the nth latest purchase, such as "2nd latest purchase"."""
    if slot == 1:
        return "Latest purchase"
    is_teen = 10 < slot % 100 < 14
    suffix = "th" if is_teen else {1: "st", 2: "nd", 3: "rd"}.get(slot % 10, "th")
    return f"{slot}{suffix} latest purchase"


class PaperInput:
    """The paper's profile of a customer, with `slots` latest purchases.

    `factors` is [items known when ALS was fitted, 5]. Later items count as having no sales.
    """

    def __init__(self, data: PurchaseData, factors: np.ndarray, slots: int) -> None:
        self.slots = slots
        padded = np.zeros((len(data.items), FACTORS), np.float32)
        padded[: len(factors)] = factors
        self.fold_in = FoldIn(padded)
        items = data.item_attributes
        self.item_values = np.hstack([attribute_values(items), padded])

        tops = data.items["name"].iloc[factors.argmax(axis=0)]
        styles = [f"taste {number} (like {name})" for number, name in enumerate(tops, 1)]
        self.attributes = [
            Attribute(
                f"Customer: {spoken(name)}",
                "customer",
                absent="it is unknown" if column.hasnans else "",
                categories=categories_of(column),
            )
            for name, column in data.customers.items()
        ]
        self.attributes += [Attribute(f"Customer: {style}", "customer", latent=True) for style in styles]
        columns = [(spoken(name), categories_of(column)) for name, column in items.items()]
        columns += [(style, None) for style in styles]
        for slot in range(1, slots + 1):
            prefix = slot_name(slot)
            about = partial(Attribute, group="purchase", absent="it is missing", slot=slot)
            self.attributes += [
                about(f"{prefix}: {name}", categories=categories, latent=name in styles)
                for name, categories in columns
            ]
            age = about(f"{prefix}: days ago", phrase=f"{prefix} was {{}} ago", unit=" days", whole=True)
            self.attributes.append(replace(age, absent=f"they have no {prefix.lower()}"))

    def values(self, histories: Histories) -> np.ndarray:
        """Return the profiles, float32 [attributes, customers], with NaN in a short history's empty slots."""
        rows = histories.bounds[1:, None] - 1 - np.arange(self.slots)
        filled = rows >= histories.bounds[:-1, None]
        slots = np.full((*rows.shape, self.item_values.shape[1] + 1), np.nan, np.float32)
        slots[filled] = np.c_[self.item_values[histories.items[rows[filled]]], histories.ages[rows[filled]]]
        if histories.traits is not None:
            slots[filled, : histories.traits.shape[1]] = histories.traits[rows[filled]]
        factors = self.fold_in(histories.matrix(len(self.item_values)))
        return np.hstack([histories.attributes, factors, slots.reshape(len(rows), -1)], dtype=np.float32).T
