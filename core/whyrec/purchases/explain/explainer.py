"""The `Explainer` protocol: what can be asked about any purchase model's scores."""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from whyrec.purchases.explain.attribution import Attribution
from whyrec.purchases.explain.influences import ORDERS, Influences
from whyrec.purchases.explain.reasons import Explanation, SellingPoints
from whyrec.purchases.features.histories import Histories


@dataclass(frozen=True)
class Exactness:
    """Which of an explainer's answers are exact, and so come at once. The others are sampled."""

    reasons: bool
    attribution: bool
    influences: bool


class Explainer(Protocol):
    """Explains one model's scores. Items are places in its catalogue, and `history` holds one customer."""

    @property
    def basis(self) -> Literal["rules", "attributes", "purchases"]:
        """What its reasons name: the rules that fired, the model's inputs, or the customer's purchases."""

    @property
    def exact(self) -> Exactness: ...

    def explain(self, history: Histories, places: np.ndarray) -> list[Explanation]:
        """Split one customer's score for each of some items into reasons."""

    def explain_lists(self, histories: Histories, rows: np.ndarray, places: np.ndarray) -> list[Explanation]:
        """Explain many pairs of a customer in `rows`, which ascend, and an item in `places`."""

    def contrast(self, history: Histories, first: int, second: int) -> Explanation:
        """Split the gap between two items' scores into the reasons that differ."""

    def selling_points(
        self, histories: Histories, rows: np.ndarray, places: np.ndarray, nameable: np.ndarray
    ) -> SellingPoints:
        """Total what counted in favour of many pairs, by the kinds of thing that a shopper can be told.

        `nameable` masks the dataset's items that may be named.
        """

    def attribution(self, histories: Histories, place: int) -> Attribution:
        """Return the Shapley values of an item's score, against a sample of customers on the same day."""

    def attribution_to_purchases(self, histories: Histories, place: int) -> Attribution:
        """Return some customers' `influences` on one item as one table, with a column for each purchase."""

    def influences(self, history: Histories, places: np.ndarray, orders: int = ORDERS) -> Influences:
        """Split some items' scores among the customer's purchases, from so many `orders` if sampled."""

    def quick_influences(self, history: Histories, places: np.ndarray) -> np.ndarray:
        """Estimate `influences` [items bought, places] without sampling."""
