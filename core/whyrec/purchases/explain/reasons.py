"""An explanation as data: a score, split among causes. `analyst_sentences.py` puts it into words."""

from dataclasses import dataclass, field

import numpy as np

from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.features.encoding import Condition

LINES = 5


@dataclass
class Credit:
    """The points that one attribute's `value` earned, and the narrowest range that its rules asked for."""

    condition: Condition
    value: float
    points: float = 0.0
    low: float = -np.inf
    high: float = np.inf


@dataclass(frozen=True)
class Conditions:
    """Conditions on one topic, from fired rules of one `sign`. The one that earned most comes first.

    `trait` is the item's own value, where they are about one of its attributes, or whether it is one of a
    taste's products. In a contrast, `item` names the item whose rules they are.
    """

    credits: list[Credit]
    sign: int
    trait: object = None
    item: str = ""


@dataclass(frozen=True)
class WholeRule:
    """A fired rule with no condition that is news of its own sign, as when an edit has turned it round."""

    name: str
    text: str


@dataclass(frozen=True)
class NewArrival:
    """An unsold item's head start, for being like some that sell. A contrast names the `item`."""

    item: str = ""


@dataclass(frozen=True)
class AttributeValue:
    """The value that one of the model's inputs has for this customer."""

    attribute: Attribute
    value: float


@dataclass(frozen=True)
class Differences:
    """Facts that differ between two items, each as (fact, the first item's value, the second's)."""

    facts: list[tuple[Attribute, float, float]]


@dataclass(frozen=True)
class LatentTaste:
    """All the ALS factors of the "customer", or of their latest "purchase"s. One alone means nothing."""

    group: str


@dataclass(frozen=True)
class LatestPurchases:
    """One attribute of all the customer's latest purchases, with the `value` that counted most."""

    attribute: Attribute
    value: float


@dataclass(frozen=True)
class AverageItem:
    """The score of the average item for the average customer, from which the other reasons count."""


@dataclass(frozen=True)
class Purchase:
    """An item that the customer bought so many `times`, which may be the very one that is explained."""

    name: str
    times: int
    is_this_item: bool = False


@dataclass(frozen=True)
class HeadStart:
    """An item's lead over the average item, or over the other, whoever the customer is.

    It is measured on a customer with an `empty_history`, or else on a sample of customers.
    """

    empty_history: bool


@dataclass(frozen=True)
class Remainder:
    """What the reasons that are given leave of the score."""


Cause = (
    Conditions
    | WholeRule
    | NewArrival
    | AttributeValue
    | Differences
    | LatentTaste
    | LatestPurchases
    | AverageItem
    | Purchase
    | HeadStart
    | Remainder
)
Reason = tuple[Cause, float]


@dataclass(frozen=True)
class Explanation:
    """A score, or for a contrast the gap between two, and the points that each cause gave it."""

    reasons: list[Reason]
    total: float
    is_contrast: bool = False
    exact: bool = True

    def main_reasons(self) -> list[Reason]:
        """Return the five weightiest reasons, most favourable first, and then any remainder."""
        weightiest = sorted((one for one in self.reasons if one[1]), key=lambda one: -abs(one[1]))[:LINES]
        main = sorted(((cause, float(points)) for cause, points in weightiest), key=lambda one: -one[1])
        remainder = float(self.total) - sum(points for _, points in main)
        return [*main, (Remainder(), remainder)] if abs(remainder) > 1e-9 or not main else main


@dataclass
class SellingPoints:
    """The points in favour of each pair of a customer and an item, by what a shopper could be told.

    `habit` is for having bought the item itself. `goes_with` is for other products that they bought, of which
    the item `product` is the strongest that may be named. `kinds` has an array for each attribute of the
    items. `sales` and `rising` are for the item's sales.
    """

    habit: np.ndarray
    goes_with: np.ndarray
    product: np.ndarray
    sales: np.ndarray
    rising: np.ndarray
    kinds: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def zeros(cls, pairs: int) -> "SellingPoints":
        habit, goes_with, sales, rising = np.zeros((4, pairs))
        return cls(habit, goes_with, np.zeros(pairs, int), sales, rising)
