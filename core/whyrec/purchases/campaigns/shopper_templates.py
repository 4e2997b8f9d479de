"""The wording of shoppers' reasons, which a shop can replace."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from whyrec.arguments import Expected
from whyrec.errors import SettingError, unknown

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
