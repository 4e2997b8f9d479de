"""A policy at work on one catalogue: from a customer's scores to their list."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numba import njit
from scipy import optimize, sparse

from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError, quote_names
from whyrec.purchases.campaigns import allowed_items
from whyrec.purchases.campaigns.policy import Policy, check_length
from whyrec.purchases.features.attributes import spoken
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models import ranking
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.shared_order import has_shared_order

# A list is nearly always found among this many times its length.
_SHORTLIST = 5
# The most places that are shortlisted at once, over all customers.
_SHORTLISTED = 1 << 21

# From customers' histories to a matrix [customers, the dataset's items], nonzero for what is barred.
Barred = Callable[[Histories], sparse.csr_array]


@dataclass(frozen=True)
class Cap:
    """A limit on how many items in one list may share a value of an attribute.

    `codes` numbers the catalogue items' values, with -1 for none.
    """

    attribute: str
    most: int
    codes: np.ndarray


class PolicyFilter:
    """A policy applied to one catalogue, for lists of `top` items. Making one raises if it cannot be met.

    Attributes:
        allowed: A mask of the catalogue's items that may be listed.
        in_stock: A mask of the dataset's items that are in stock.
        longest: The length of the list of a customer with no history.
    """

    def __init__(
        self,
        policy: Policy,
        data: PurchaseData,
        catalogue: np.ndarray,
        top: int,
        only_new: bool = False,
        barred: Barred | None = None,
    ) -> None:
        self.policy, self.data, self.catalogue = policy, data, catalogue
        self.top, self.only_new, self.barred = top, only_new, barred
        self.in_stock = ~allowed_items.out_of_stock(policy, data)
        self.allowed = (self.in_stock & ~allowed_items.ruled_out(policy, data))[catalogue]
        self._sizes = allowed_items.SoldOutSizes(policy, data) if policy.sizes else None
        self.caps = [
            Cap(name, most, allowed_items.value_codes(data, name, catalogue))
            for name, most in policy.at_most.items()
        ]
        self._codes = np.array([cap.codes for cap in self.caps], np.int64).reshape(-1, len(catalogue))
        self._most = np.array([min(cap.most, len(catalogue)) for cap in self.caps], np.int64)
        check_length(policy, top)
        if not self.allowed.any():
            raise SettingError(
                f"The policy cannot be met: it excludes all {len(catalogue):,} items that this run ranks. "
                "Exclude fewer, or rank a larger catalogue."
            )
        self.longest = min(top, int(self.allowed.sum()))
        self.longest = len(self.choose(np.where(self.allowed, 0.0, -np.inf), np.zeros(len(catalogue), bool)))
        if self.longest < policy.new_at_least:
            raise SettingError(
                f"The policy cannot be met: it asks for {policy.new_at_least} new items, and allows lists of "
                f"only {self.longest}. Raise a cap, exclude less, or ask for fewer."
            )

    @property
    def shortfall(self) -> str:
        """A warning if the policy keeps every list shorter than `top`, and otherwise empty text."""
        if self.longest == min(self.top, len(self.catalogue)):
            return ""
        advice = "Raise a cap, or exclude less."
        return f"The policy allows lists of only {self.longest}, not {self.top}. {advice}"

    @property
    def warnings(self) -> list[str]:
        """Sentences that name the items which stay out because they cannot be checked, and any shortfall."""
        found, ids = [], self.data.items.index
        for name, mask in allowed_items.unchecked_by(self.policy, self.data).items():
            if len(items := self.catalogue[(mask & self.in_stock)[self.catalogue]]):
                found.append(
                    f"Items with no {spoken(name)} cannot be checked against the exclusions, and stay out: "
                    f"{quote_names(ids[items])}. Give them one in a table of items."
                )
        if self._sizes and len(items := np.intersect1d(self._sizes.unchecked, self.catalogue[self.allowed])):
            found.append(
                f"Items that are sold out in some sizes stay out of customers' lists, since the sales do not "
                f"say who takes which: {quote_names(ids[items])}. Import sales with a size column."
            )
        return [*found, self.shortfall] if self.shortfall else found

    def log_warnings(self) -> None:
        for warning in self.warnings:
            logging.getLogger("whyrec").warning(warning)

    def wrong_size(self, histories: Histories) -> sparse.csr_array:
        """Return a mask [customers, the dataset's items] of what may be sold out in their size."""
        if not self._sizes:
            return sparse.csr_array((len(histories), len(self.data.items)), dtype=bool)
        numbers = np.full(len(histories), -1) if histories.numbers is None else histories.numbers
        return self._sizes.barred(numbers, histories.day)

    def best(self, model: PurchaseModel, histories: Histories) -> pd.DataFrame:
        """Return each customer's best list under the policy, as [row, place, score]."""
        parts, waiting = [], np.arange(len(histories))
        size = self.top * (_SHORTLIST if self.caps or self.policy.new_at_least else 1)
        while has_shared_order(model) and len(waiting) and size < _SHORTLIST * len(self.catalogue):
            step = max(1, _SHORTLISTED // size)
            for rows in np.split(waiting, range(step, len(waiting), step)):
                full = self._from_shortlists(model, _some_of(histories, rows), size)
                parts.append(full.assign(row=rows[full["row"]]))
                waiting = np.setdiff1d(waiting, parts[-1]["row"].unique(), assume_unique=True)
            size *= 8
        if len(waiting):
            rest = self._from_all_scores(model, _some_of(histories, waiting))
            parts.append(rest.assign(row=waiting[rest["row"]]))
        return pd.concat(parts).sort_values("row", kind="stable", ignore_index=True)

    def _from_shortlists(self, model: PurchaseModel, histories: Histories, size: int) -> pd.DataFrame:
        """Return the lists of those customers whose best `size` items hold a full one."""
        best = ranking.best(model, histories, size, False, self._barred(histories), self.allowed)
        rows, places = best["row"].to_numpy(copy=True), best["place"].to_numpy(copy=True)
        if not len(rows):
            return best
        is_repeat = model.features.bought_before(histories).sorted_indices()[rows, places] > 0
        bounds = np.searchsorted(rows, np.arange(len(histories) + 1))
        repeats = self.longest - self.policy.new_at_least
        taken = _take_in_turn(bounds, places, is_repeat, self._codes, self._most, self.longest, repeats)
        return best[taken & (np.bincount(rows, taken) == self.longest)[rows]]

    def _from_all_scores(self, model: PurchaseModel, histories: Histories) -> pd.DataFrame:
        """Return each customer's list, from the scores of the whole catalogue."""
        owners, places, scores, barred = [], [], [], self._barred(histories)
        for rows, batch in ranking.scores_in_batches(model, histories):
            batch, before = self._mask(histories.slice(rows.start, rows.stop), batch, barred[rows])
            for row, (own, had) in enumerate(zip(batch, before), rows.start):
                chosen = self.choose(own, had)
                owners += [row] * len(chosen)
                places += chosen
                scores.append(own[chosen])
        table = pd.DataFrame({"row": owners, "place": places}, dtype=np.int64)
        return table.assign(score=np.concatenate(scores))

    def mask_scores(self, histories: Histories, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores with -inf for what each customer may not be offered, and a mask of past buys."""
        return self._mask(histories, scores, self._barred(histories))

    def _mask(
        self, histories: Histories, scores: np.ndarray, barred: sparse.csr_array
    ) -> tuple[np.ndarray, np.ndarray]:
        before = np.zeros((len(histories), len(self.data.items)), bool)
        before[histories.customer_of, histories.items] = True
        return np.where(self.allowed & ~barred.toarray(), scores, -np.inf), before.take(
            self.catalogue, axis=1
        )

    def _barred(self, histories: Histories) -> sparse.csr_array:
        """Return a mask [customers, catalogue] of what single customers may not be offered."""
        barred = self.wrong_size(histories)
        if self.only_new or self.policy.not_bought_in:
            recent = histories if self.only_new else histories.within(self.policy.not_bought_in)
            barred = barred + (recent.counts(len(self.data.items)) != 0)
        if self.barred:
            barred = barred + (self.barred(histories) != 0)
        return barred[:, self.catalogue]

    def choose(self, scores: np.ndarray, before: np.ndarray) -> list[int]:
        """Return the places of one customer's list, best first, from their rows of `mask_scores`."""
        if wanted := self.policy.new_at_least:
            wanted = min(wanted, int(np.count_nonzero((scores > -np.inf) & ~before)))
        size = _SHORTLIST * self.top
        while True:
            order = ranking.top_places(scores[None], size)[0]
            order = order[scores[order] > -np.inf]
            chosen = self._choose_greedily(order, before, self.longest - wanted)
            if len(chosen) == self.longest or len(order) < size or size >= len(scores):
                break
            size *= 8
        # With a single limit, taking the best in turn cannot go wrong.
        if len(chosen) == self.longest or len(self.caps) + bool(wanted) < 2 or len(chosen) == len(order):
            return chosen
        return self._choose_exactly(order, before, wanted)

    def _choose_greedily(self, order: np.ndarray, before: np.ndarray, repeats: int) -> list[int]:
        """Take each place in `order` that breaks no cap, with at most `repeats` of those bought `before`."""
        bounds = np.array([0, len(order)])
        taken = _take_in_turn(bounds, order, before[order], self._codes, self._most, self.longest, repeats)
        return order[taken].tolist()

    def _choose_exactly(self, order: np.ndarray, before: np.ndarray, wanted: int) -> list[int]:
        """Choose a list by integer programming, for when a greedy choice blocks later ones.

        Having the `wanted` number of new items counts most, then the list's length, then its ranks.
        """
        kinds = pd.DataFrame([before[order].astype(int), *(cap.codes[order] for cap in self.caps)]).T
        order = order[kinds.groupby(list(kinds)).cumcount().to_numpy() < self.top]
        count = len(order)
        # The last variable is how many of the wanted new items the list has.
        rows, most = [np.r_[np.ones(count), 0], np.r_[before[order] - 1.0, 1]], [self.top, 0]
        for cap in self.caps:
            codes = cap.codes[order]
            for code in np.flatnonzero(np.bincount(codes[codes >= 0]) > cap.most):
                rows.append(np.r_[codes == code, 0])
                most.append(cap.most)
        worth = np.r_[self.top + 1 - np.arange(count) / count, (self.top + 1) ** 2]
        taken = optimize.milp(
            -worth,
            constraints=optimize.LinearConstraint(np.array(rows), ub=most),
            integrality=np.ones(count + 1),
            bounds=optimize.Bounds(0, np.r_[np.ones(count), wanted]),
            options={"mip_rel_gap": 0},
        ).x
        return order[taken[:count] > 0.5].tolist()


@njit(nogil=True, cache=True)
def _take_in_turn(
    bounds: np.ndarray,
    places: np.ndarray,
    is_repeat: np.ndarray,
    codes: np.ndarray,
    most: np.ndarray,
    length: int,
    repeats: int,
) -> np.ndarray:
    """Mask what lists of `length` take, in turn, from each customer's places[bounds[i]:bounds[i + 1]].

    A list holds at most so many `repeats`, and at most most[c] items that share a value of codes[c].
    """
    taken = np.zeros(len(places), np.bool_)
    # The last column is for the code -1, which no cap limits.
    counts = np.zeros((len(codes), codes.shape[1] + 1), np.int64)
    for customer in range(len(bounds) - 1):
        room, room_for_repeats = length, repeats
        for entry in range(bounds[customer], bounds[customer + 1]):
            fits = room > 0 and (room_for_repeats > 0 or not is_repeat[entry])
            for cap in range(len(codes)):
                code = codes[cap, places[entry]]
                fits &= code < 0 or counts[cap, code] < most[cap]
            if fits:
                taken[entry], room, room_for_repeats = True, room - 1, room_for_repeats - is_repeat[entry]
                for cap in range(len(codes)):
                    counts[cap, codes[cap, places[entry]]] += 1
        for entry in range(bounds[customer], bounds[customer + 1]):
            for cap in range(len(codes)):
                counts[cap, codes[cap, places[entry]]] = 0
    return taken


def _some_of(histories: Histories, rows: np.ndarray) -> Histories:
    """Return the histories of the customers in `rows`, which ascend."""
    kept, bounds = np.isin(histories.customer_of, rows), np.r_[0, np.diff(histories.bounds)[rows].cumsum()]
    return replace(
        histories,
        attributes=histories.attributes[rows],
        bounds=bounds,
        items=histories.items[kept],
        ages=histories.ages[kept],
        traits=None if histories.traits is None else histories.traits[kept],
        numbers=None if histories.numbers is None else histories.numbers[rows],
    )


def make_chooser(
    model: PurchaseModel, top: int, only_new: bool, policy: Policy | None, barred: Barred | None = None
) -> Callable[[Histories], pd.DataFrame]:
    """Return a function from customers' histories to their lists, as [row, place, score].

    No list holds what `barred` gives for its customer. The policy's warnings are logged.
    """
    catalogue = model.features.catalogue
    if policy is None:
        return lambda histories: ranking.best(
            model, histories, top, only_new, barred(histories)[:, catalogue] if barred else None
        )
    policy_filter = PolicyFilter(policy, model.features.data, catalogue, top, only_new, barred)
    policy_filter.log_warnings()
    return partial(policy_filter.best, model)
