"""A score's Shapley values, gathered into a few plain sentences."""

from functools import lru_cache

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.purchases.explain.attribution import Attribution, background_of
from whyrec.purchases.features import facts
from whyrec.purchases.features.attributes import spoken
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.market import ITEM_FACTS
from whyrec.purchases.models.recommender import Recommender

_SAMPLED_ITEMS = 100
# An ALS factor's value means nothing to a reader, so each group of them is one reason.
_TASTES = {
    "customer": "the taste learned from all their purchases",
    "purchase": "the taste learned from their latest purchases",
}


def average_score(recommender: Recommender, day: int, seed: int) -> float:
    """The background customers' mean score over items spread evenly through the catalogue."""
    features = recommender.features
    places = np.unique(np.linspace(0, len(features.catalogue) - 1, _SAMPLED_ITEMS).astype(int))
    return float(
        recommender.model.score(features.inputs(background_of(features.data, day, seed), places)).mean()
    )


def plain_reasons(
    recommender: Recommender, history: Histories, place: int, result: Attribution, average: float
) -> list[tuple[str, float]]:
    """(reason, contribution) for one customer, most favourable first. They add up to score minus `average`.

    Attributes that tell one story are summed. What is true of the item for everyone has no Shapley value,
    since the background is for the same item, so it is credited with the base value's distance from average.
    """
    features, row, values = recommender.features, result.table[0], result.values[0]
    lift = result.base - average
    reasons = [(f"it scores {'above' if lift > 0 else 'below'} the average item for most customers", lift)]
    first_plain = 0
    if features.has_facts:
        first_plain = len(features.facts.attributes)
        first_fit = len(facts.HISTORY_FACTS) + len(ITEM_FACTS)
        sales = features.market(history.day).facts[facts.RECENT_SALES - len(facts.HISTORY_FACTS)]
        rank = f"it is number {1 + (sales > sales[place]).sum():,} of {len(sales):,} in recent sales"
        reasons = [
            (rank if sales[place] else "it has not sold in the last 14 days", lift),
            (_habit(result), values[: facts.AFFINITY].sum()),
            (_companions(recommender, history, place, values[facts.AFFINITY]), values[facts.AFFINITY]),
            (_visits(result), values[facts.AFFINITY + 1 : first_fit].sum()),
        ]
        item = _described(features.data, features.catalogue[place])
        for index, (name, value), size in zip(range(first_fit, first_plain), item, features.facts.sizes):
            reasons.append((_fit(spoken(str(name)), value, row[index], bool(size)), values[index]))
    tastes = dict.fromkeys(_TASTES, 0.0)
    for index in (first_plain + np.flatnonzero(values[first_plain:])).tolist():
        if (about := result.attributes[index]).latent:
            tastes[about.group] += values[index]
        else:
            reasons.append((about.statement(row[index]), values[index]))
    reasons += [
        (f"it {'suits' if pull > 0 else 'does not suit'} {_TASTES[group]}", pull)
        for group, pull in tastes.items()
    ]
    return sorted((reason for reason in reasons if reason[1]), key=lambda reason: -reason[1])


@lru_cache(maxsize=64)
def _described(data: PurchaseData, item: int) -> list[tuple[str, object]]:
    return list(data.item_attributes.iloc[item].items())


def _shown(result: Attribution, index: int) -> str:
    return result.attributes[index].show(result.table[0, index])


def _habit(result: Attribution) -> str:
    times, ago = result.table[0, facts.TIMES_BOUGHT], _shown(result, facts.LAST_BOUGHT)
    if times < 2:
        return f"they bought it once, {ago} ago" if times else "they have never bought it"
    return f"they have bought it {times:,.0f} times, last {ago} ago"


def _visits(result: Attribution) -> str:
    if not result.table[0, facts.VISITS]:
        return "they are a new customer"
    return f"they have made {_shown(result, facts.VISITS)}, the last {_shown(result, facts.LAST_VISIT)} ago"


def _companions(recommender: Recommender, history: Histories, place: int, contribution: float) -> str:
    features = recommender.features
    market = features.market(history.day)
    known = market.source_of[history.items] >= 0
    pulls = market.affinity[market.source_of[history.items[known]], place] * facts.affinity_fade(
        history.ages[known]
    )
    if contribution <= 0 or not (pulls > 0).any():
        return "little that they bought goes with it"
    companion = features.data.items["name"].iat[history.items[known][pulls.argmax()]]
    return f"it is often bought by those who bought “{companion}”, as they did"


def _fit(name: str, value: object, fact: float, is_category: bool) -> str:
    if pd.isna(value) or np.isnan(fact):
        return f"its {name} cannot be compared with their purchases"
    if is_category:
        return f"its {name} is “{value}”, as in {fact:.0f}% of their purchases"
    side = "near" if abs(fact) < 15 else "above" if fact > 0 else "below"
    return f"its {name} ({value:g}) is {side} their usual"
