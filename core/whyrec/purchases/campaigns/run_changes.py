"""What differs between a run and a later one on the same dataset."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError
from whyrec.purchases.evaluation.metrics import LIST_LENGTH
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.models import ranking
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import require_clauses
from whyrec.purchases.models.points.feature_mapping import map_features, without_vanished
from whyrec.purchases.models.points.points_model import PointsModel
from whyrec.purchases.models.points.update_points import map_model
from whyrec.purchases.what_if.customer_record import CustomerRecord, as_histories

CAUSES = ("own_purchases", "shop_sales", "model")
_CUSTOMERS = 1000


@dataclass(frozen=True)
class Changes:
    """What differs between two runs, as `whyrec.changes` returns it. The largest changes come first.

    Attributes:
        rules: `[clause, text, before, after, change]` for each shared rule whose points moved. A model
            without plain rules has no rows.
        items: `[item, name, before, after, change]`: the share of up to 1,000 top 12s that hold the item.
        customer: `[item, name, rank_before, rank_after, before, after, own_purchases, shop_sales, model]` for
            each item in either of their top 12s, in the new list's order. The last three add up to the change
            in score. It is None if no customer was named.
    """

    rules: pd.DataFrame
    items: pd.DataFrame
    customer: pd.DataFrame | None


def lasting_model(model: PointsModel, data: PurchaseData) -> PointsModel:
    """Return a model without its own rules about the products and values that `data` no longer has."""
    features, arrays = without_vanished(model.features, model.arrays, data)
    return type(model)(model.settings, arrays, features)


def _largest_first(table: pd.DataFrame) -> pd.DataFrame:
    """Add the column `change`, and keep the rows that changed, the largest change first."""
    table = table.assign(change=table["after"] - table["before"])
    changed = table[table["change"] != 0]
    return changed.sort_values("change", key=abs, ascending=False, kind="stable", ignore_index=True)


def rule_changes(old: PurchaseModel, new: PurchaseModel) -> pd.DataFrame:
    """Return the shared rules whose points differ between two models.

    Rules are matched by their words, so two separate trainings can be compared too.
    """
    rows: dict[str, dict[str, object]] = {}
    for side, model in (("before", old), ("after", new)):
        for clause in ItemClauses(require_clauses(model), 0).clauses if model.features.has_basket else ():
            if clause.bank == "shared":
                rows.setdefault(clause.text, {"before": 0.0, "after": 0.0}).update(
                    {"clause": clause.name, "text": clause.text, side: clause.weight}
                )
    return _largest_first(pd.DataFrame(rows.values(), columns=["clause", "text", "before", "after"]))


def _catalogue_ids(model: PurchaseModel) -> pd.Index:
    return model.features.data.items.index[model.features.catalogue]


def _latest_histories(model: PurchaseModel, customers: pd.Index) -> Histories:
    """Return the histories of some customers, by id, at the end of the model's data."""
    data = model.features.data
    return Histories.before(data, data.customers.index.get_indexer(customers), data.last_day + 1)


def _item_names(old: PurchaseModel, new: PurchaseModel, items: pd.Index) -> np.ndarray:
    """Return the items' names, from the newer dataset where it has them."""
    earlier, later = (model.features.data.items["name"].reindex(items) for model in (old, new))
    return later.fillna(earlier).to_numpy()


def item_share_changes(old: PurchaseModel, new: PurchaseModel) -> pd.DataFrame:
    """Return how the share of top 12s that hold each item differs between two models.

    Both rank for the same customers, each as they stood when that model's data ended.
    """
    people = old.features.data.customers.index.intersection(new.features.data.customers.index)
    if people.empty:
        raise SettingError("These runs have no customer in common, so their lists cannot be compared.")
    people = people[np.random.default_rng(0).permutation(len(people))[:_CUSTOMERS]]
    counts = {}
    for side, model in (("before", old), ("after", new)):
        best = ranking.best(model, _latest_histories(model, people), LIST_LENGTH, False)
        counts[side] = _catalogue_ids(model)[best["place"]].value_counts()
    table = pd.DataFrame(counts).fillna(0).rename_axis("item") / len(people)
    table.insert(0, "name", _item_names(old, new, table.index))
    return _largest_first(table.reset_index())


def customer_changes(old: PurchaseModel, new: PurchaseModel, customer: str) -> pd.DataFrame:
    """Split the change in one customer's scores among their purchases, the shop's sales and the model.

    One thing changes at a time: their history, which also ages; then the shop's sales; then the points. An
    item that the old data did not have is scored there as one that never sold. A customer who is new since
    then starts from an empty history.
    """
    if not isinstance(old, PointsModel) or type(old) is not type(new):
        raise SettingError(
            "One customer's change can be split only between two runs of 'card', or of 'tsetlin'."
        )
    earlier, data = old.features.data, new.features.data
    number, day = data.customer(customer), data.last_day + 1
    ranked = _catalogue_ids(new).append(_catalogue_ids(old)).unique()
    items = ranked.intersection(data.items.index, sort=False)
    lasting = lasting_model(old, data)
    features = map_features(lasting.features, data, data.items.index.get_indexer(items))
    kept = map_model(lasting, features)

    def scores(model: PurchaseModel, histories: Histories) -> pd.Series:
        """Score the model's catalogue for one customer, by item id."""
        return pd.Series(model.score(model.features.inputs(histories))[0], _catalogue_ids(model), float)

    now = Histories.before(data, np.array([number]), day)
    if customer in earlier.customers.index:
        then = _latest_histories(old, pd.Index([customer]))
    else:
        then = as_histories([CustomerRecord.parse(old.features, {}, earlier.last_day + 1, whole=True)])
    before = scores(old, then)
    # The old model and the new history, with the shop's sales stopped on the old run's last day.
    stopped = Features(data, features.slots, features.arrays, earlier.last_day)
    steps = [scores(map_model(lasting, stopped), now), scores(kept, now), after := scores(new, now)]
    then_in_new_data = Histories.before(data, np.array([number]), earlier.last_day + 1)
    start = before.combine_first(scores(kept, then_in_new_data))

    ranks = [side.rank(method="first", ascending=False) for side in (before, after)]
    table = pd.DataFrame({"rank_before": ranks[0], "rank_after": ranks[1], "before": start, "after": after})
    for cause, first, second in zip(CAUSES, [start, *steps], steps):
        table[cause] = second - first
    is_listed = (table["rank_before"] <= LIST_LENGTH) | (table["rank_after"] <= LIST_LENGTH)
    table = table[is_listed].sort_values("rank_after")
    table.insert(0, "name", _item_names(old, new, table.index))
    return table.astype({"rank_before": "Int64", "rank_after": "Int64"}).rename_axis("item").reset_index()
