"""A customer's exact top items, without scoring the whole catalogue.

An item that they have not bought, and that none of its own rules reach, scores its base, which is the same
for everyone, plus the personal shared rules: those about the customer, or the categories that they bought. So
only three kinds of item are scored: their own, those that their purchases' rules reach, and the head of the
order by base, down to where the most that personal rules could add is too little.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from whyrec.purchases.features.attributes import Fact
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.readable.basket_rules import as_lists
from whyrec.purchases.features.readable.category_facts import KEY, Traits
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.baselines import Popularity
from whyrec.purchases.models.clause_model import ClauseModel
from whyrec.purchases.models.top_kernel import PersonalRules, find_top
from whyrec.tsetlin.rules import Rules


def _is_fixed(fact: Fact) -> bool:
    """Return whether a fact about an item is the same for all who have never bought it."""
    return fact.group == "item" or fact.topic == "habit"


def _is_category(fact: Fact) -> bool:
    return fact.key.partition(":")[0] == KEY


def has_shared_order(model: PurchaseModel) -> bool:
    """Return whether `SharedOrder` can rank for a model."""
    if isinstance(model, Popularity):
        return all(map(_is_fixed, model.features.facts.attributes))
    if not isinstance(model, ClauseModel) or not model.features.has_basket:
        return False
    facts = model.features.facts.attributes
    return all(_is_fixed(fact) or _is_category(fact) or fact.group == "customer" for fact in facts)


class SharedOrder:
    """A model's catalogue in the order of its base scores on one day, from which top lists are found."""

    def __init__(self, model: PurchaseModel, day: int) -> None:
        self.model, self.features, self.day = model, model.features, day
        none, attributes = np.zeros(0, np.int32), np.full((1, self.features.data.customers.shape[1]), np.nan)
        stranger = Histories(day, attributes.astype(np.float32), np.zeros(2, np.int64), none, none)
        self._inputs = self.features.inputs(stranger)
        self._traits = Traits(self.features.data.item_attributes)
        self._shared = model.shared if isinstance(model, ClauseModel) else None
        facts, values = self.features.facts.attributes, self._inputs.pair_facts

        # Which facts each shared rule reads, [rules, facts].
        encoding, shared = self.features.fact_encoding, self._shared or Rules.from_lists([{}], 1)
        reads = np.zeros((len(shared.weights), len(facts)), bool)
        clause_of = np.arange(len(reads)).repeat(np.diff(shared.starts))
        reads[clause_of, encoding.source[shared.literals % len(encoding)]] = True
        fixed = np.array([_is_fixed(fact) for fact in facts])
        is_personal = reads[:, ~fixed].any(axis=1)
        self._personal, reads = shared.reweighted(shared.weights * is_personal), reads[is_personal]
        if self._shared:
            base = shared.reweighted(shared.weights * ~is_personal).scores(encoding.columns(values))[:, 0]
        else:
            base = self._shared_scores(values, self._inputs.places)
        self._type, self._base = base.dtype, base.astype(float)
        self._order = np.argsort(-self._base, kind="stable")

        rows = [row for row, fact in enumerate(facts) if _is_category(fact) and reads[:, row].any()]
        self._read_traits = [
            list(self._traits.values).index(facts[row].key.partition(":")[2]) for row in rows
        ]
        self._customer_facts = np.array([fact.group == "customer" for fact in facts])
        by_item = self._masks(values, fixed)
        # Beyond the highest threshold, a further purchase changes nothing.
        counts = np.arange(1 + int(encoding.low[np.isin(encoding.source, rows)].max(initial=0)))
        by_count = np.zeros((len(rows), len(counts), by_item.shape[1]), np.uint64)
        for masks, row in zip(by_count, rows):
            masks[:] = self._masks(np.tile(counts, (len(facts), 1)), np.arange(len(facts)) == row)
        # The last column takes the rules that read no category.
        first_read = np.c_[reads[:, rows], np.ones(len(reads), bool)].argmax(axis=1)
        self._rules = PersonalRules(
            self._personal.weights.astype(float),
            by_item,
            by_count,
            _pack(first_read == np.arange(len(rows) + 1)[:, None]),
            np.ascontiguousarray(self._traits.codes[self._read_traits][:, self.features.catalogue].T),
            max(map(len, self._traits.values.values()), default=0),
        )

    def _masks(self, values: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Pack, for each column of `values`, the personal rules that its facts in the mask `among` allow."""
        rules, encoding = self._personal, self.features.fact_encoding
        holds = np.ones((len(rules.weights), values.shape[1]), bool)
        for clause, row in enumerate(holds):
            for negated, feature in zip(*np.divmod(rules.clause(clause), len(encoding))):
                if among[fact := encoding.source[feature]]:
                    row &= (values[fact] >= encoding.low[feature]) != negated
        return _pack(holds.T)

    def _shared_scores(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Score pairs from their facts [facts, pairs], without the items' own rules."""
        if self._shared:
            return self._shared.scores(self.features.fact_encoding.columns(values))[:, 0]
        if isinstance(self.model, ClauseModel):
            return np.zeros(len(places), np.float32)
        return self.model.score(replace(self._inputs, facts=values[:, None], places=places))[0]

    def top(
        self, histories: Histories, k: int, allowed: np.ndarray, barred: sparse.csr_array
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each customer's k best places and their scores, which end in -inf where too few are left.

        `allowed` masks the catalogue, and `barred` [customers, catalogue] takes places from single customers.
        """
        count, facts, sales = len(histories), self.features.facts, self.features.shop_sales(histories.day)
        bounds, owned = as_lists(self.features.bought_before(histories))
        owned_scores = self._shared_scores(facts.values(histories, sales, bounds, owned), owned)
        own_rules = self.model.basket_rules if isinstance(self.model, ClauseModel) else None
        reached = own_rules.points(histories, allowed) if own_rules else sparse.csr_array(barred.shape)
        about_them = facts.values(histories, sales, np.arange(count + 1), np.zeros(count, int))
        places, scores = find_top(
            min(k, len(allowed)),
            self._base,
            self._order[allowed[self._order]],
            self._rules,
            self._masks(about_them, self._customer_facts),
            (histories.bounds.astype(np.int64), self._traits.bought(histories)[self._read_traits]),
            (bounds, owned, owned_scores.astype(float)),
            (*as_lists(reached), reached.data.astype(float)),
            as_lists(barred),
            allowed,
        )
        return places, scores.astype(self._type)


def _pack(bits: np.ndarray) -> np.ndarray:
    """Pack bool [rows, rules] as uint64 [rows, words]."""
    padded = np.ascontiguousarray(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64))))
    return np.packbits(padded, axis=1, bitorder="little").view("<u8")


def shared_order(model: PurchaseModel, day: int) -> SharedOrder:
    """Return a model's order on a day. The latest is kept on the model, so that it is freed with it."""
    known = vars(model).get("_shared_order")
    if known is None or known.day != day:
        known = vars(model)["_shared_order"] = SharedOrder(model, day)
    return known
