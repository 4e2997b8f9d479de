"""A score's Shapley values, gathered into a few plain sentences."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.explain.attribution import Attribution, attribute, background_of
from whyrec.purchases.features.attributes import spoken
from whyrec.purchases.features.facts import DECLARED
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.history_facts import affinity_fade
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models.base import PurchaseModel

_SAMPLED_ITEMS = 100
# An ALS factor's value means nothing to a reader, so each group of them is one reason.
_TASTES = {
    "customer": "the taste learned from all their purchases",
    "purchase": "the taste learned from their latest purchases",
}


Reason = tuple[str, float]


def explain(model: PurchaseModel, history: Histories, places: np.ndarray, seed: int) -> list[list[Reason]]:
    """One customer's `plain_reasons` for each of `places`."""
    average = average_score(model, history.day, seed)
    results = attribute(model, history, places, seed)
    return [plain_reasons(model.features, history, *pair, average) for pair in zip(places, results)]


def average_score(model: PurchaseModel, day: int, seed: int) -> float:
    """The background customers' mean score over items spread evenly through the catalogue."""
    features = model.features
    places = np.unique(np.linspace(0, len(features.catalogue) - 1, _SAMPLED_ITEMS).astype(int))
    return float(model.score(features.inputs(background_of(features.data, day, seed), places)).mean())


def plain_reasons(
    features: Features, history: Histories, place: int, result: Attribution, average: float
) -> list[Reason]:
    """(reason, contribution) for one customer, most favourable first. They add up to score minus `average`.

    Attributes that tell one story are summed. What is true of the item for everyone has no Shapley value,
    since the background is for the same item, so it is credited with the base value's distance from average.
    """
    lift = result.base - average
    if features.has_facts:
        reasons = [(_sales(features, history.day, place), lift), *_by_topic(features, history, place, result)]
    else:
        side = "above" if lift > 0 else "below"
        reasons = [(f"it scores {side} the average item for most customers", lift)]
    reasons += _from_the_papers_input(features, result)
    moving = [(words, contribution) for words, contribution in reasons if contribution]
    return sorted(moving, key=lambda reason: -reason[1])


def _by_topic(features: Features, history: Histories, place: int, result: Attribution) -> list[Reason]:
    facts = features.facts.attributes
    known = {fact.key: value for fact, value in zip(facts, result.table[0])}
    pulls: dict[str, float] = defaultdict(float)
    trait_fits = []
    for fact, contribution in zip(facts, result.values[0]):
        pulls[fact.topic] += contribution
        if fact.topic == "trait":
            trait_fits.append((known[fact.key], contribution))

    reasons = [
        (_habit(known), pulls["habit"]),
        (_companions(features, history, place, pulls["companions"]), pulls["companions"]),
        (_visits(known), pulls["visits"] + pulls["sales"]),
    ]
    traits = _described(features.data, features.catalogue[place])
    for (name, value), (fit, contribution) in zip(traits, trait_fits):
        reasons.append((_fit(spoken(name), value, fit, is_category=isinstance(value, str)), contribution))
    return reasons


def _from_the_papers_input(features: Features, result: Attribution) -> list[Reason]:
    row, values = result.table[0], result.values[0]
    first = len(features.facts.attributes) if features.has_facts else 0
    reasons, tastes = [], dict.fromkeys(_TASTES, 0.0)
    for index in (first + np.flatnonzero(values[first:])).tolist():
        about = result.attributes[index]
        if about.latent:
            tastes[about.group] += values[index]
        else:
            reasons.append((about.statement(row[index]), values[index]))
    for group, pull in tastes.items():
        verb = "suits" if pull > 0 else "does not suit"
        reasons.append((f"it {verb} {_TASTES[group]}", pull))
    return reasons


@lru_cache(maxsize=64)
def _described(data: PurchaseData, item: int) -> list[tuple[str, object]]:
    return list(data.item_attributes.iloc[item].items())


def _shown(known: dict[str, float], key: str) -> str:
    return DECLARED[key].show(known[key])


def _sales(features: Features, day: int, place: int) -> str:
    sales = features.market(day).facts["sales_in_14_days"]
    if not sales[place]:
        return "it has not sold in the last 14 days"
    return f"it is number {1 + (sales > sales[place]).sum():,} of {len(sales):,} in recent sales"


def _habit(known: dict[str, float]) -> str:
    times, ago = known["times_bought"], _shown(known, "days_since_bought")
    if times == 0:
        return "they have never bought it"
    if times == 1:
        return f"they bought it once, {ago} ago"
    return f"they have bought it {times:,.0f} times, last {ago} ago"


def _visits(known: dict[str, float]) -> str:
    if not known["visits"]:
        return "they are a new customer"
    return f"they have made {_shown(known, 'visits')}, the last {_shown(known, 'days_since_visit')} ago"


def _companions(features: Features, history: Histories, place: int, contribution: float) -> str:
    market = features.market(history.day)
    is_source = market.source_of[history.items] >= 0
    items, ages = history.items[is_source], history.ages[is_source]
    pulls = market.affinity[market.source_of[items], place] * affinity_fade(ages)
    if contribution <= 0 or not (pulls > 0).any():
        return "little that they bought goes with it"
    companion = features.data.items["name"].iat[items[pulls.argmax()]]
    return f"it is often bought by those who bought “{companion}”, as they did"


def _fit(name: str, value: object, fact: float, is_category: bool) -> str:
    if pd.isna(value) or np.isnan(fact):
        return f"its {name} cannot be compared with their purchases"
    if is_category:
        return f"its {name} is “{value}”, as in {fact:.0f}% of their purchases"
    side = "above" if fact > 0 else "below"
    if abs(fact) < 15:
        side = "near"
    return f"its {name} ({value:g}) is {side} their usual"
