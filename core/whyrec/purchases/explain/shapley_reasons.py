"""Reasons from Shapley values, for a model whose own terms would mean nothing to a reader."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.explain.attribution import Attribution, background_of
from whyrec.purchases.features.attributes import spoken
from whyrec.purchases.features.facts import DECLARED
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.history_facts import affinity_fade
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.readable.traits import is_placeholder
from whyrec.purchases.models.base import PurchaseModel

_SAMPLED_ITEMS = 100
# An ALS factor's value means nothing to a reader, so each group of them is one reason.
_TASTES = {
    "customer": "the taste learned from all their purchases",
    "purchase": "the taste learned from their latest purchases",
}


Reason = tuple[str, float]
# Some words, and 1 if they are good news for an item, -1 if bad and 0 if neither.
Told = tuple[str, int]


@lru_cache(maxsize=4)
def average_score(model: PurchaseModel, day: int, seed: int) -> float:
    """The background customers' mean score over items spread evenly through the catalogue."""
    features = model.features
    places = np.unique(np.linspace(0, len(features.catalogue) - 1, _SAMPLED_ITEMS).astype(int))
    return float(model.score(features.inputs(background_of(features.data, day, seed), places)).mean())


def lines(
    features: Features, history: Histories, place: int, result: Attribution, average: float
) -> list[Reason]:
    """For one customer. Attributes that tell one story are summed.

    What is true of the item for everyone has no Shapley value, since the background is for the same item.
    It is the base value's distance from `average`, and no one fact is named for it.
    """
    lift = result.base - average
    side = "above" if lift > 0 else "below"
    reasons = [(f"it scores {side} the average item for most customers", lift)]
    if features.has_facts:
        reasons += _by_topic(features, history, place, result)
    return reasons + _from_the_papers_input(features, result)


def _by_topic(features: Features, history: Histories, place: int, result: Attribution) -> list[Reason]:
    """A topic is given only where its words point the way that it moved the score."""
    facts = features.facts.attributes
    known = {fact.key: value for fact, value in zip(facts, result.table[0])}
    pulls: dict[str, float] = defaultdict(float)
    trait_fits = []
    for fact, contribution in zip(facts, result.values[0]):
        pulls[fact.topic] += contribution
        if fact.topic == "trait":
            trait_fits.append((known[fact.key], contribution))

    told: list[tuple[Told, float]] = [
        (_companions(features, history, place, pulls["companions"]), pulls["companions"])
    ]
    if {"times_bought", "days_since_bought"} <= known.keys():
        told.append((_habit(known), pulls["habit"]))
    traits = _described(features.data, features.catalogue[place])
    for (name, value), (fit, contribution) in zip(traits, trait_fits):
        told.append((_fit(spoken(name), value, fit), contribution))
    return [(words, contribution) for (words, news), contribution in told if news * contribution > 0]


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


def _habit(known: dict[str, float]) -> Told:
    times, ago = known["times_bought"], DECLARED["days_since_bought"].show(known["days_since_bought"])
    if times == 0:
        return "they have never bought it", -1
    if times == 1:
        return f"they bought it once, {ago} ago", 1
    return f"they have bought it {times:,.0f} times, last {ago} ago", 1


def _companions(features: Features, history: Histories, place: int, contribution: float) -> Told:
    if contribution <= 0:
        return "little that they bought goes with it", -1
    shop_sales = features.shop_sales(history.day)
    is_source = shop_sales.source_of[history.items] >= 0
    items, ages = history.items[is_source], history.ages[is_source]
    pulls = shop_sales.affinity[shop_sales.source_of[items], place] * affinity_fade(ages)
    if not (pulls > 0).any():
        return "", 0
    companion = features.data.items["name"].iat[items[pulls.argmax()]]
    return f"it is often bought by those who bought “{companion}”, as they did", 1


def _fit(name: str, value: object, fact: float) -> Told:
    if pd.isna(value) or np.isnan(fact) or (isinstance(value, str) and is_placeholder(value)):
        return "", 0
    if isinstance(value, str):
        if fact == 0:
            return f"they have never bought anything with its {name}", -1
        return f"its {name} is “{value}”, as in {fact:.0f}% of their purchases", int(fact >= 1)
    if abs(fact) < 15:
        return f"its {name} ({value:g}) is near their usual", 1
    return f"its {name} ({value:g}) is far {'above' if fact > 0 else 'below'} their usual", -1
