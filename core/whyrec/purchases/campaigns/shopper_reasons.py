"""One sentence for each item of a list, written to the shopper, from templates that a shop can replace.

It tells what counted most for the item, if the purchases bear the words out. It says nothing about who the
customer is, and names nothing that the policy excludes, or that the shopper sent back.

"repeat" needs purchases on two days, "goes_with" a rule that names a product of theirs, and "same_kind"
another purchase with that value. A kind that ends in "_now" counts the last 14 days' sales. "rising" needs
1.5 times the item's usual sales in those days.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
import pandas as pd

from whyrec.arguments import Expected
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError, unknown
from whyrec.purchases.campaigns.allowed_items import unlistable_items
from whyrec.purchases.campaigns.policy import Policy
from whyrec.purchases.campaigns.shopper_exclusions import SENT_BACK, never_offered
from whyrec.purchases.features.attributes import spoken
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.category_facts import Traits
from whyrec.purchases.models.base import PurchaseModel

DEFAULTS = {
    "repeat": "You have ordered this {times}",
    "once": "You have ordered this before",
    "goes_with": "Goes with the {product} that you bought",
    "same_kind": "From our “{value}” range, which you have bought from before",
    "best_seller": "One of our best sellers",
    "best_seller_now": "One of our best sellers this fortnight",
    "popular": "Popular with our customers",
    "popular_now": "Popular with our customers this fortnight",
    "rising": "Selling faster than usual",
    "other": "From our range",
}
_FIELDS = {"repeat": ("times", "count"), "goes_with": ("product",), "same_kind": ("value", "attribute")}
_FIELD = re.compile(r"\{([^{}]*)\}")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")

TemplateByKind = Annotated[
    Mapping[str, str], Expected("a dict that gives a sentence for some kinds of reason", Mapping[Any, str])
]
# Against the shop's sales, what is particular to the shopper counts this many times as much.
_PERSONAL, _KIND = 10, 2
# A best seller is in the top twentieth of the items that have sold, and a popular one in the top quarter.
_BEST, _POPULAR = 1 / 20, 1 / 4
_FORTNIGHT = 14


def in_words(count: int) -> str:
    """Spell a count of up to ten, and give any other in digits."""
    return _NUMBERS[count - 1] if count <= len(_NUMBERS) else f"{count:,}"


def with_defaults(given: Mapping[str, str]) -> dict[str, str]:
    """Return every kind's template, where a shop has given only some."""
    # A shop that has translated or turned off one kind must not get its sibling in English.
    siblings = {f"{kind}_now": "" for kind in given if f"{kind}_now" in DEFAULTS}
    return DEFAULTS | siblings | dict(given)


class Templates:
    """The sentence for each kind of shopper's reason. An empty template turns its kind off."""

    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        for kind, words in (given or {}).items():
            if kind not in DEFAULTS:
                raise unknown("template", kind, DEFAULTS)
            known = ("name", *_FIELDS.get(kind, ()))
            if strays := [name for name in _FIELD.findall(words) if name not in known]:
                offered = ", ".join(f"{{{name}}}" for name in known)
                raise SettingError(f"Template {kind!r} has no field {{{strays[0]}}}. It can use {offered}.")
        # Text and fields' names, in turns.
        self._parts = {kind: _FIELD.split(words) for kind, words in with_defaults(given or {}).items()}

    def has(self, kind: str) -> bool:
        """Return whether a kind of reason is turned on."""
        return any(self._parts[kind])

    def say(self, kind: str, **fields: str) -> str:
        """Fill in one kind's template."""
        parts = self._parts[kind].copy()
        parts[1::2] = [fields[name] for name in parts[1::2]]
        return "".join(parts)

    def repeat(self, count: int, name: str) -> str:
        """Word the reason for an item that the shopper has ordered several times."""
        times = "twice" if count == 2 else f"{in_words(count)} times"
        return self.say("repeat", name=name, times=times, count=str(count))


def sales_standing(data: PurchaseData, day: int) -> np.ndarray:
    """Return each item's standing in all the sales before `day`, and in their last fortnight, [2, items].

    A standing is its rank over the number of items that have ever sold, or infinity if it did not sell then.
    Items that sold equally share their mean rank, so one sale in a quiet fortnight makes no best seller.
    """
    day = min(day, data.last_day + 1)
    sold = np.array([data.sales(first, day) for first in (data.first_day, day - _FORTNIGHT)])
    ranks = pd.DataFrame(sold).rank(axis=1, ascending=False).to_numpy()
    return np.where(sold > 0, ranks / max(1, np.count_nonzero(sold[0])), np.inf)


class ShopperWording:
    """Words each item of a list for the shopper, from the points that the model's explainer gives."""

    def __init__(self, model: PurchaseModel, policy: Policy, templates: Templates) -> None:
        model.require_edits()
        data = model.features.data
        self.model, self.data, self.templates = model, data, templates
        self._names, self._traits = data.items["name"].tolist(), Traits(data.item_attributes)
        words = [word for name, given in policy.exclude.items() if name != "item" for word in given]
        pattern = "|".join(rf"(?<!\w){re.escape(word)}(?!\w)" for word in words) or "(?!)"
        self._mentions = re.compile(pattern, re.IGNORECASE).search
        names = data.items["name"]
        # Variants share a name, and an item with no name has only its id.
        is_hidden = names.isin(names[unlistable_items(policy, data)]) | (names == names.index)
        self._nameable = ~is_hidden.to_numpy() & np.array([not self._mentions(name) for name in self._names])

    def sentences(self, histories: Histories, rows: np.ndarray, places: np.ndarray) -> list[str]:
        """Word a reason for each pair of a customer in `rows`, which ascend, and an item in `places`."""
        histories = self._without_returns(histories)
        items, templates, names = self.model.features.catalogue[places], self.templates, self._names
        found = self.model.explainer(0).selling_points(histories, rows, places, self._nameable)
        times = histories.counts(len(names))[rows, items].astype(int)
        ever, lately = sales_standing(self.data, histories.day)[:, items]
        kinds = [
            ("same_kind", column, _KIND * points * self._bought_others(column, histories, rows, items, times))
            for column, points in found.kinds.items()
        ]
        options = [
            ("other", "", np.full(len(rows), 1e-9)),
            ("repeat", "", _PERSONAL * found.habit * (times > 1)),
            ("once", "", _PERSONAL * found.habit * (times == 1)),
            ("goes_with", "", _PERSONAL * found.goes_with * (found.product != items)),
            *kinds,
            ("best_seller", "", found.sales * (ever <= _BEST)),
            ("best_seller_now", "", found.sales * (lately <= _BEST)),
            ("popular", "", found.sales * (ever <= _POPULAR)),
            ("popular_now", "", found.sales * (lately <= _POPULAR)),
            ("rising", "", found.rising),
        ]
        options = options[:1] + [option for option in options[1:] if templates.has(option[0])]
        best = np.argmax([points for _, _, points in options], axis=0)

        def sentence(option: int, item: int, count: int, product: int) -> str:
            kind, column, _ = options[option]
            if kind == "repeat":
                return templates.repeat(count, names[item])
            if kind == "same_kind":
                value = self._traits.values[column][self._codes(column)[item]]
                return templates.say(kind, name=names[item], value=value, attribute=spoken(column))
            return templates.say(kind, name=names[item], product=names[product])

        # Pairs that differ only in what their sentence does not say are worded once.
        said = np.array([kind for kind, _, _ in options])[best]
        fields = pd.DataFrame(
            np.c_[best, items, times * (said == "repeat"), found.product * (said == "goes_with")]
        )
        groups = fields.groupby(list(fields), sort=False).ngroup()
        worded = np.array(
            [sentence(*one) for one in fields[~groups.duplicated()].to_numpy().tolist()], object
        )
        return worded[groups].tolist()

    def _without_returns(self, histories: Histories) -> Histories:
        """Take out of the histories what each shopper sent back, so that no reason rests on it."""
        if histories.numbers is None or not len(histories.items) or self.data.returns.empty:
            return histories
        kept = never_offered(self.data, histories)[histories.customer_of, histories.items] != SENT_BACK
        bounds = np.r_[0, kept.cumsum()][histories.bounds]
        return Histories(
            histories.day, histories.attributes, bounds, histories.items[kept], histories.ages[kept]
        )

    def _codes(self, column: str) -> np.ndarray:
        """Return each item's code for its value of one attribute, or -1."""
        return self._traits.codes[list(self._traits.values).index(column)]

    def _bought_others(
        self, column: str, histories: Histories, rows: np.ndarray, items: np.ndarray, times: np.ndarray
    ) -> np.ndarray:
        """Mask the pairs whose customer bought another item with the same value, if it can be said."""
        codes, values = self._codes(column), self._traits.values[column]
        sayable = np.array([*(value[:1].isalpha() and not self._mentions(value) for value in values), False])
        # The last column takes the code -1.
        kinds = replace(histories, items=codes[histories.items] % len(sayable))
        return sayable[codes[items]] & (kinds.counts(len(sayable))[rows, codes[items] % len(sayable)] > times)
