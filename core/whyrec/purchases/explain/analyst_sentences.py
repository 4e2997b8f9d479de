"""The wording of every reason that an analyst reads. Shoppers' are in `campaigns/shopper_reasons.py`."""

from collections.abc import Iterable

import pandas as pd

from whyrec.purchases.explain import reasons
from whyrec.purchases.explain.reasons import Cause, Conditions, Credit, Explanation, HeadStart, Purchase
from whyrec.purchases.features.attributes import spoken
from whyrec.purchases.features.readable.threshold_features import Count, Recency, ThresholdFeature

REMAINDER = "everything else"
_AVERAGE_ITEM = "the score of an average item, to start from"
# A sentence names a second fact if that earned this share of what the first did.
_SECOND = 0.1
_IN_A_LIST = 3
_TASTES = {
    "customer": "the taste learned from all their purchases",
    "purchase": "the taste learned from their latest purchases",
}


def reasons_table(explanation: Explanation) -> pd.DataFrame:
    """Word an explanation's main reasons as the table [reason, contribution]."""
    main = explanation.main_reasons()
    rows = [(sentence(cause, points, explanation.is_contrast), points) for cause, points in main]
    return pd.DataFrame(rows, columns=["reason", "contribution"])


def in_favour(rows: Iterable[tuple[str, float]]) -> list[str]:
    """Keep, of the rows of a `reasons_table`, the sentences that speak for the item."""
    return [words for words, points in rows if points > 0 and words not in (REMAINDER, _AVERAGE_ITEM)]


def list_line(explanation: Explanation) -> str:
    """Word what speaks for an item as one line, for a list."""
    start, start_points = explanation.reasons[0] if explanation.reasons else (None, 0)
    if start != HeadStart(empty_history=True):
        main = explanation.main_reasons()
        rows = [(sentence(cause, points), points) for cause, points in main if points > 0]
        return "; ".join(in_favour(rows)[:_IN_A_LIST])
    strongest = sorted(explanation.reasons, key=lambda reason: -reason[1])
    lifting = [cause for cause, points in strongest if isinstance(cause, Purchase) and points > 1e-9][:2]
    if not lifting:
        return sentence(HeadStart(empty_history=True), start_points) if start_points > 0 else ""
    joint = ", and " if any(one.is_this_item for one in lifting) else " and "
    bought = joint.join("it before" if one.is_this_item else f"“{one.name}”" for one in lifting)
    return f"because they bought {bought}{'' if explanation.exact else ' (approximate)'}"


def sentence(cause: Cause, points: float, is_contrast: bool = False) -> str:
    """Word one reason. In a contrast, positive points favour the first item."""
    is_for = points > 0
    side = "it" if is_for else "the other"
    match cause:
        case Conditions():
            return _conditions_sentence(cause)
        case reasons.WholeRule(name, text):
            return f"rule {name} ({text})"
        case reasons.NewArrival(name):
            return f"{f'“{name}”' if name else 'it'} is a new arrival that is like some best sellers"
        case reasons.Differences(facts):
            return "; ".join(
                f"{fact.name[0].lower()}{fact.name[1:]}: {fact.show(first)} against {fact.show(second)}"
                for fact, first, second in facts
            )
        case reasons.AttributeValue(attribute, value):
            return attribute.statement(value) + (f", which suits {side} better" if is_contrast else "")
        case reasons.LatentTaste(group):
            return f"it {'suits' if is_for else 'does not suit'} {_TASTES[group]}"
        case reasons.LatestPurchases(attribute, value):
            noun = "timing" if attribute.unit == " days" else attribute.family.partition(": ")[2]
            main = "" if pd.isna(value) else f" ({attribute.show(value)}, most of all)"
            return f"the {noun} of their latest purchases counts {'for' if is_for else 'against'} it{main}"
        case reasons.AverageItem():
            return _AVERAGE_ITEM
        case Purchase(name, times, is_this_item):
            words = f"they bought “{name}”"
            if is_this_item:
                words = "they bought it once before" if times == 1 else f"they have bought it {times:,} times"
            if is_contrast:
                return f"{words}, which favours {side}"
            return words if is_for else f"{words}, which counts against it"
        case HeadStart(empty_history=True) if is_contrast:
            return f"it starts {'ahead of' if is_for else 'behind'} the other, whatever they bought"
        case HeadStart(empty_history=True):
            return f"it starts {'above' if is_for else 'below'} the average item, whatever they bought"
        case HeadStart() if is_contrast:
            return f"it scores {'higher' if is_for else 'lower'} than the other for most customers"
        case HeadStart():
            return f"it scores {'above' if is_for else 'below'} the average item for most customers"
    return REMAINDER


def _conditions_sentence(cause: Conditions) -> str:
    """Word the conditions of one topic: the products that go with the item, or one or two facts."""
    first, *others = cause.credits
    if cause.sign > 0 and getattr(first.condition.about, "topic", "") == "companions":
        words = _goes_with_sentence(cause.credits)
    elif cause.sign > 0 and first.condition.about.group == "taste":
        this = f"“{cause.item}”" if cause.item else "this"
        link = f"and {this} is another" if cause.trait else f"whose buyers often go on to {this}"
        words = f"{first.condition.about.statement(first.value)}, {link}"
        if others:
            words += f" ({len(others)} more of their tastes {'lead' if others[1:] else 'leads'} to it)"
    else:
        words = _fact_sentence(first, cause)
        if second := _second_fact(first, others):
            subject, _, rest = _fact_sentence(second, cause).partition(" ")
            words += f", and {rest}" if words.startswith(f"{subject} ") else f", and {subject} {rest}"
    return f"“{cause.item}”{words[2:]}" if cause.item and words.startswith("it ") else words


def _goes_with_sentence(credits: list[Credit]) -> str:
    names = [credit.condition.about.what for credit in credits if isinstance(credit.condition.about, Recency)]
    listed = " and ".join(names) if len(names) <= 2 else f"{names[0]}, {names[1]} and {len(names) - 2} more"
    return f"it goes with {listed}, which they bought"


def _second_fact(first: Credit, others: list[Credit]) -> Credit | None:
    """Choose the fact that adds most to the first one's sentence, if any adds enough."""
    # When they last bought it says more than a second count does.
    for credit in sorted(others, key=lambda credit: not isinstance(credit.condition.about, Recency)):
        about = credit.condition.about
        # Once they are known to have bought it, a count of one adds nothing.
        repeats_the_first = isinstance(about, Count) and credit.value == 1
        same_kind = type(about) is type(first.condition.about) and about.group == "item"
        counts = isinstance(about, Recency) or abs(credit.points) >= _SECOND * abs(first.points)
        if counts and credit.points and not repeats_the_first and not same_kind:
            return credit
    return None


def _fact_sentence(credit: Credit, cause: Conditions) -> str:
    """Word one fact: as good news with its value, or else as the range that the rules asked for."""
    about = credit.condition.about
    if cause.sign < 0:
        is_ranged = isinstance(about, ThresholdFeature)
        return about.within(credit.low, credit.high) if is_ranged else credit.condition.text
    if not isinstance(about, ThresholdFeature) or about.group == "trait":
        return f"it does well where, as here, {credit.condition.text}"
    words = about.reason_sentence(credit.value, credit.low, credit.high)
    if about.topic == "trait":
        column = spoken(about.key.partition(":")[2])
        words = words.replace(f"its {column}", f"its {column} (“{cause.trait}”)", 1)
    return words
