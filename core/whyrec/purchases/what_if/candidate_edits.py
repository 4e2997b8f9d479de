"""The single edits that a counterfactual search may combine. "Smallest" always means among these."""

from collections.abc import Collection, Sequence
from itertools import count

import numpy as np

from whyrec.data.dates import day_text
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import unknown
from whyrec.purchases.explain import influences
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.features.readable.basket import RECENT_DAYS
from whyrec.purchases.features.readable.threshold_features import NEVER
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import ClauseModel, require_clauses
from whyrec.purchases.what_if.customer_edits import Edit
from whyrec.purchases.what_if.customer_record import CustomerRecord, as_histories, decode_value

NEW_PURCHASES, PAST_PURCHASES, ITSELF = "new purchases", "past purchases", "the item itself"
MOST_EDITS = 6
_RELATED_ITEMS = 8
_REMOVALS = 30
_CHANGES = 60


def lockable(data: PurchaseData) -> list[str]:
    """Return the names of all that a search can be told to leave unchanged."""
    attributes = [*data.customers.columns, *data.item_attributes.columns]
    return list(dict.fromkeys([*attributes, NEW_PURCHASES, PAST_PURCHASES, ITSELF]))


def single_edits(
    model: PurchaseModel, record: CustomerRecord, place: int, rivals: Sequence[int], locked: Collection[str]
) -> list[Edit]:
    """Return the edits that could lift the item at `place` above `rivals`, the gentlest kinds first."""
    for name in locked:
        if name not in lockable(record.data):
            raise unknown("thing to lock", name, lockable(record.data))
    edits = _attribute_changes(record)
    if PAST_PURCHASES not in locked:
        edits = _purchase_changes(model, record, place) + edits
    if NEW_PURCHASES not in locked:
        edits += _added_purchases(model, record, place)
    if PAST_PURCHASES not in locked:
        edits += _removed_or_moved_purchases(record, place, rivals)
        if not isinstance(model, ClauseModel):
            edits += _forget_hindering_items(model, record, place, rivals)
    if ITSELF in locked:
        itself = record.data.items.index[record.features.catalogue[place]]
        edits = [edit for edit in edits if edit.item != itself]
    return [edit for edit in dict.fromkeys(edits) if not edit.name or edit.name not in locked]


def _distinct_values(record: CustomerRecord, attribute: int, kind: object) -> list[str | float | None]:
    """Return the values of a customer's attribute that the model can tell apart.

    There is one for each bit of its encoding, and for a number also one below them all.
    """
    encoding = record.features.profile_encoding
    mine = encoding.source == attribute
    codes = [float(str(code)) for code in encoding.low[mine]]
    if codes and np.isinf(encoding.high[mine][0]):
        codes.insert(0, float(f"{codes[0] - (abs(codes[0]) / 10 or 1):.2g}"))
    return [decode_value(kind, code) for code in codes]


def _attribute_changes(record: CustomerRecord) -> list[Edit]:
    """Return an edit for each other value that each of the customer's attributes could take."""
    if not record.features.has_profile:
        return []
    kinds = record.data.customers.dtypes.items()
    return [
        Edit("set", name=name, value=value)
        for index, (name, kind) in enumerate(kinds)
        for value in _distinct_values(record, index, kind)
        if value != decode_value(kind, record.attributes[index])
    ]


def _purchase_changes(model: PurchaseModel, record: CustomerRecord, place: int) -> list[Edit]:
    """Return edits that give a recent purchase one of the item's attributes, or one that its clauses test."""
    features, kinds = record.features, record.data.item_attributes.dtypes
    slots = min(features.slots, len(record.items))
    if not model.features.attributes:
        return []
    wanted = features.item_traits[features.catalogue[place]]
    changes = [
        (slot, column, wanted[column]) for slot in range(1, min(slots, 3) + 1) for column in range(len(kinds))
    ]
    if features.has_paper and isinstance(model, ClauseModel) and (own := model.own_bank(place)):
        encoding, attributes = features.profile_encoding, features.profile.attributes
        first = {attribute.slot: index for index, attribute in reversed(list(enumerate(attributes)))}
        weights = np.abs(own.weights).repeat(np.diff(own.starts))
        stakes = np.bincount(own.literals % own.features, weights, own.features)
        for feature in np.argsort(-stakes, kind="stable")[: np.count_nonzero(stakes)]:
            slot = attributes[encoding.source[feature]].slot
            if 0 < slot <= slots and (column := encoding.source[feature] - first[slot]) < len(kinds):
                changes.append((slot, column, float(str(encoding.low[feature]))))
    edits: list[Edit] = []
    for slot, column, code in changes:
        if not np.isnan(code) and record.traits[-slot, column] != code and len(edits) < _CHANGES:
            value = decode_value(kinds.iloc[column], code)
            edits.append(Edit("change", *record.purchase(-slot), kinds.index[column], value))
    return edits


def related_items(model: PurchaseModel, place: int, day: int) -> np.ndarray:
    """Return the items whose purchase most lifts the item at `place`, best first, or else best sellers."""
    if model.features.has_basket:
        return _rewarded_products(model, place)
    if not isinstance(model, ClauseModel):
        return influences.best_single_purchases(model, place, day)
    if not model.features.has_facts:
        return model.features.catalogue
    shop_sales = model.features.shop_sales(day)
    sources = np.flatnonzero(shop_sales.source_of >= 0)
    return sources[np.argsort(-shop_sales.affinity[shop_sales.source_of[sources], place], kind="stable")]


def _added_purchases(model: PurchaseModel, record: CustomerRecord, place: int) -> list[Edit]:
    """Return edits that add a purchase: of a related item yesterday, or of the item on a recent day."""
    ids, target = record.data.items.index, record.features.catalogue[place]
    companions = related_items(model, place, record.day)
    if model.features.has_tastes:
        # A taste counts different products.
        companions = companions[~np.isin(companions, record.items)]
    days = _days_to_try(model, record, place)
    wanted = [*((item, 1) for item in companions[:_RELATED_ITEMS]), *((target, ago) for ago in days)]
    bought = set(zip(record.items.tolist(), record.ages.tolist()))
    new = [purchase for purchase in wanted if purchase not in bought]
    return [Edit("add", ids[item], day_text(record.day - ago)) for item, ago in new]


def _days_to_try(model: PurchaseModel, record: CustomerRecord, place: int) -> list[int]:
    """Return how many days ago a purchase of the item at `place` could be added, the latest first.

    There is the last day within each limit that its rules put on the days since it was bought. The latest
    free days then make up enough recent ones for a whole set of edits, because other rules count purchases.
    """
    clauses = ItemClauses(model, place).clauses if isinstance(model, ClauseModel) else []
    limits = {
        limit
        for clause in clauses
        for condition in clause.conditions
        if condition.about.group == "customer and item" and condition.about.unit == " days"
        for limit in condition.range
        if 1 < limit < NEVER
    }
    taken = set(record.ages[record.items == record.features.catalogue[place]].tolist())
    days = {1, *(int(np.ceil(limit)) - 1 for limit in limits)} - taken
    free = (ago for ago in count(1) if ago not in taken and ago not in days)
    missing = MOST_EDITS - sum(ago <= RECENT_DAYS for ago in days)
    return sorted([*days, *(next(free) for _ in range(missing))])


def _rewarded_products(model: PurchaseModel, place: int) -> np.ndarray:
    """Return the products whose purchase an item's own rules reward, best first."""
    basket, encoding = model.features.basket, model.features.profile_encoding
    if (own := require_clauses(model).own_bank(place)) is None:
        return np.zeros(0, int)
    bought = own.literals >= own.features
    things = encoding.source[own.literals[bought] - own.features] - basket.first_antecedent
    points = own.weights.repeat(np.diff(own.starts))[bought]
    is_product = (things >= 0) & (things < len(basket.products))
    items = model.features.data.items
    worth = np.bincount(basket.products[things[is_product]], points[is_product], len(items))
    tastes = encoding.source[own.literals[own.starts[:-1]] % own.features] - basket.first_taste
    worth = worth + basket.tastes.products @ np.bincount(
        tastes[tastes >= 0], own.weights[tastes >= 0], len(basket.tastes)
    )
    worth[model.features.catalogue[place]] = 0
    # Of a taste's many products, the best known come first.
    return np.lexsort((-np.bincount(model.features.data.item_of, minlength=len(items)), -worth))[
        : np.count_nonzero(worth > 0)
    ]


def _forget_hindering_items(
    model: PurchaseModel, record: CustomerRecord, place: int, rivals: Sequence[int]
) -> list[Edit]:
    """Return edits that each forget one of the purchased items that most favour the rivals."""
    if not (others := [rival for rival in rivals if rival != place]):
        return []
    pulls = model.explainer(0).quick_influences(as_histories([record]), np.array([place, *others]))
    harm, ids = pulls[:, 1:].mean(axis=1) - pulls[:, 0], record.data.items.index[np.unique(record.items)]
    worst = np.argsort(-harm, kind="stable")[:_RELATED_ITEMS]
    return [Edit("forget", ids[row]) for row in worst if harm[row] > 0]


def _removed_or_moved_purchases(record: CustomerRecord, place: int, rivals: Sequence[int]) -> list[Edit]:
    """Return edits that move the item's last purchase to yesterday, or remove a recent one or a rival's."""
    features = record.features
    latest = np.arange(len(record.items))[::-1]
    own = latest[record.items[latest] == features.catalogue[place]][:1]
    yesterday = day_text(record.day - 1)
    moves = [Edit("redate", *record.purchase(row), value=yesterday) for row in own if record.ages[row] > 1]
    of_rivals = latest[np.isin(record.items[latest], features.catalogue[list(rivals)])][:_REMOVALS]
    return moves + [Edit("remove", *record.purchase(row)) for row in (*latest[: features.slots], *of_rivals)]
