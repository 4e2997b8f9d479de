"""The paper's input: a customer's attributes and factors, then those of their latest purchases."""

from dataclasses import replace
from functools import partial

import numpy as np

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.features.als import FACTORS, FoldIn
from whyrec.purchases.features.attributes import Attribute, attribute_values, categories_of, spoken
from whyrec.purchases.features.histories import Histories

LEVELS = tuple(step / 6 for step in range(1, 6))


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
