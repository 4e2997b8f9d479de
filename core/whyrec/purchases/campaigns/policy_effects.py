"""What a policy does: to one customer's list, in words, and to everyone's, in MAP@12."""

import numpy as np
import pandas as pd

from whyrec.data.time_windows import Window
from whyrec.intervals import bootstrap_mean
from whyrec.purchases.campaigns.allowed_items import excluded_by, unchecked_by
from whyrec.purchases.campaigns.batch_lists import barred_in
from whyrec.purchases.campaigns.policy import Policy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter
from whyrec.purchases.campaigns.shopper_exclusions import BOUGHT_ONCE, SENT_BACK
from whyrec.purchases.campaigns.shopper_reasons import in_words
from whyrec.purchases.evaluation.metrics import LIST_LENGTH, average_precision
from whyrec.purchases.features.attributes import spoken
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.ranking import scores_in_batches, top_places

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_NEVER_OFFERED = {SENT_BACK: "they sent it back", BOUGHT_ONCE: "they own it, and people rarely buy it twice"}


def explain_left_out(
    model: PurchaseModel, history: Histories, policy: Policy, top: int, voice: str = "analyst"
) -> pd.DataFrame:
    """Return [rank, item, name, reason] for each item that a policy or a voice takes out of one list."""
    data = model.features.data
    barred = barred_in(voice, data, policy)
    policy_filter = PolicyFilter(policy, data, model.features.catalogue, top, barred=barred)
    never = barred(history).toarray()[0] if barred else np.zeros(len(data.items), int)
    ((_, scores),) = scores_in_batches(model, history)
    (allowed,), (before,) = policy_filter.mask_scores(history, scores)
    chosen = policy_filter.choose(allowed, before)
    excluded, unchecked = excluded_by(policy, data), unchecked_by(policy, data)
    wrong_size = policy_filter.wrong_size(history).toarray()[0]

    def why_left_out(place: int) -> str:
        item = policy_filter.catalogue[place]
        if never[item]:
            return _NEVER_OFFERED[never[item]]
        for name in (name for name, mask in excluded.items() if mask[item]):
            if name in ("item", "name"):
                return "it is excluded"
            return f"its {spoken(name)}, “{data.items[name].iat[item]}”, is excluded"
        for name in (name for name, mask in unchecked.items() if mask[item]):
            return f"it has no {spoken(name)} to check against the exclusions"
        if not policy_filter.in_stock[item]:
            return "it is not in stock"
        if wrong_size[item]:
            return "it is sold out in their size, or their size is not known"
        if allowed[place] == -np.inf:
            return f"they bought it in the last {policy.not_bought_in} days"
        for cap in policy_filter.caps:
            if (code := cap.codes[place]) >= 0 and np.count_nonzero(cap.codes[chosen] == code) == cap.most:
                value = f"{spoken(cap.attribute)} is “{data.items[cap.attribute].iat[item]}”"
                return f"the list already has {in_words(cap.most)} whose {value}"
        return f"they have bought it, and the list keeps room for {in_words(policy.new_at_least)} new to them"

    rows = []
    for rank, place in enumerate(top_places(scores, policy_filter.top)[0].tolist(), 1):
        if place not in chosen and scores[0, place] > -np.inf:
            item = data.items.iloc[policy_filter.catalogue[place]]
            standing = _ORDINALS[rank - 1] if rank <= len(_ORDINALS) else f"number {rank}"
            reason = f"{standing} by score, left out because {why_left_out(place)}"
            rows.append((rank, item.name, item["name"], reason))
    return pd.DataFrame(rows, columns=["rank", "item", "name", "reason"])


def measure_cost(
    model: PurchaseModel, window: Window, baseline: pd.DataFrame, policy: Policy, voice: str = "analyst"
) -> dict[str, float]:
    """Return a window's MAP@12 without and with a policy, and a 95% interval for the change.

    `baseline` is `evaluate_window` for that window, with no policy. In the shopper's voice, both figures are
    of lists without what a shopper is never offered.
    """
    data = model.features.data
    histories = Histories.before(data, window.customers, window.start)

    def precision_under(rules: Policy) -> pd.Series:
        barred = barred_in(voice, data, rules)
        policy_filter = PolicyFilter(rules, data, model.features.catalogue, LIST_LENGTH, barred=barred)
        hits = np.zeros((len(baseline), LIST_LENGTH), bool)
        if len(baseline) and len(best := policy_filter.best(model, histories)):
            rows, places = best["row"].to_numpy(), best["place"].to_numpy()
            hits[rows, best.groupby("row").cumcount()] = window.bought[rows, places] > 0
        return pd.Series(average_precision(hits, baseline["bought"].to_numpy(), LIST_LENGTH))

    before = precision_under(Policy()) if voice == "shopper" else baseline["map@12"]
    after = precision_under(policy)
    gap = bootstrap_mean(after - before, baseline["customer"])
    return {
        "before": float(before.mean()),
        "after": float(after.mean()),
        "low": gap["low"],
        "high": gap["high"],
        "customers": len(baseline),
    }
