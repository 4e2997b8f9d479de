"""A fitted purchase model, addressed by its dataset's own ids. Here ids become places, and dates become days.

Nothing here is public. `PurchaseRun` is the public face of it, and pages and commands may also use the rest.
"""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import Customer, as_list
from whyrec.data.dates import as_date, day_number
from whyrec.data.time_windows import Window
from whyrec.errors import SettingError, UnknownNameError
from whyrec.purchases.campaigns.batch_lists import Chooser
from whyrec.purchases.campaigns.policy import Policy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter
from whyrec.purchases.campaigns.prospects import Chances
from whyrec.purchases.evaluation.metrics import evaluate_window
from whyrec.purchases.explain import reasons
from whyrec.purchases.explain.attribution import Attribution, attribute
from whyrec.purchases.explain.bought import influences
from whyrec.purchases.explain.card import sheet
from whyrec.purchases.explain.clauses import ItemClauses
from whyrec.purchases.explain.evidence import Evidence
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models import ranking
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.cascade import Cascade
from whyrec.purchases.what_if.customer_record import CustomerRecord, as_histories

Customers = Customer | Iterable[Customer]

BUY_AGAIN, NEW_TO_THEM = "Buy again", "New to them"
_REASONS = ["reason", "contribution"]


class Recommender:
    def __init__(self, model: PurchaseModel, seed: int) -> None:
        self.model, self.features, self.data, self.seed = model, model.features, model.features.data, seed
        self.catalogue: pd.Index = self.data.items.index[self.features.catalogue]
        self._clauses: Callable[[int], ItemClauses] = lru_cache(32)(
            lambda place: ItemClauses(model.clause_model, place)
        )
        self._evidence: Callable[[int], Evidence] = lru_cache(8)(
            lambda place: Evidence(self._clauses(place), self._test_window)
        )

    def day(self, as_of: Any) -> int:
        return self.data.last_day + 1 if as_of is None else day_number(as_date(as_of))

    def place(self, item: object) -> int:
        """Where an item stands in the catalogue."""
        if str(item) not in self.catalogue:
            self.data.item(item)
            raise UnknownNameError(
                f"Item {item!r} is not among the {len(self.catalogue):,} that this run ranks. Train with "
                "catalogue='all'."
            )
        return self.catalogue.get_loc(str(item))

    def numbers(self, customers: Iterable[object]) -> np.ndarray:
        """Where some customers stand in the dataset."""
        return np.array([self.data.customer(customer) for customer in customers], int)

    def record(self, customer: Customer, as_of: Any) -> CustomerRecord:
        if isinstance(customer, Mapping):
            return CustomerRecord.parse(self.features, customer, self.day(as_of), whole=as_of is None)
        return CustomerRecord.of(self.features, self.data.customer(customer), self.day(as_of))

    def histories(self, customers: Customers, as_of: Any) -> Histories:
        people = as_list("customers", customers, Customer)
        if any(isinstance(one, Mapping) for one in people):
            return as_histories([self.record(one, as_of) for one in people])
        return Histories.of(self.data, self.numbers(people), self.day(as_of))

    def limits(self, policy: Policy, top: int, only_new: bool = False) -> PolicyFilter:
        return PolicyFilter(policy, self.data, self.features.catalogue, top, only_new)

    def chooser(self, top: int, only_new: bool, policy: Policy | None) -> Chooser:
        if policy is None:
            return partial(ranking.best, self.model, k=top, exclude_bought=only_new)
        limits = self.limits(policy, top, only_new)
        if limits.shortfall:
            logging.getLogger("whyrec").warning(limits.shortfall)
        return partial(limits.best, self.model)

    def share_of_sales(self, count: int) -> float:
        """That of the catalogue's first so many items, in the newest window."""
        sold = self.data.sales(self.model.task.start, self.data.last_day + 1)
        return float(sold[self.features.catalogue[:count]].sum() / sold.sum())

    def apart(
        self, customer: Customer, top: int, as_of: Any, among: pd.Series | None = None
    ) -> dict[str, pd.DataFrame]:
        """[item, rank, score] of the best repeats and of the best new items, where there are any.

        `rank` is in the whole list, or in the list `among`.
        """
        history = self.histories(customer, as_of)
        best = ranking.best(self.model, history, len(self.catalogue), exclude_bought=False)
        if among is not None:
            best = best[self.catalogue[best["place"]].isin(among)].reset_index(drop=True)
        table = pd.DataFrame(
            {"item": self.catalogue[best["place"]], "rank": best.index + 1, "score": best["score"]}
        )
        is_repeat = np.isin(best["place"], self.features.bought_before(history).indices)
        lists = {BUY_AGAIN: table[is_repeat][:top], NEW_TO_THEM: table[~is_repeat][:top]}
        return {heading: rows for heading, rows in lists.items() if len(rows)}

    def ranking(self, record: CustomerRecord) -> pd.DataFrame:
        """[item, score] for the whole catalogue, best first."""
        scores = self.model.score(self.features.inputs(as_histories([record])))[0]
        order = np.argsort(-scores, kind="stable")
        return pd.DataFrame({"item": self.catalogue[order], "score": scores[order]})

    def attribution(self, customers: Customers, item: str, as_of: Any) -> Attribution:
        place, histories = self.place(item), self.histories(customers, as_of)
        if not len(histories):
            raise SettingError("Name at least one customer to explain.")
        return attribute(self.model, histories, place, self.seed)

    def reasons(self, customer: Customer, items: Sequence[str], as_of: Any) -> list[pd.DataFrame]:
        """[reason, contribution] for each item."""
        history, places = self.histories(customer, as_of), np.array([self.place(item) for item in items], int)
        found = reasons.of_customer(self.model, history, places, self.seed)
        return [pd.DataFrame(rows, columns=_REASONS) for rows in found]

    def influences(self, customer: Customer, item: str, as_of: Any) -> pd.DataFrame:
        found = influences.of(
            self.model, self.histories(customer, as_of), np.array([self.place(item)]), self.seed
        )
        order = found.strongest(0)
        names = self.data.items["name"].iloc[found.items[order]]
        table = pd.DataFrame(
            {"item": names.index, "name": names.array, "contribution": found.values[order, 0]}
        )
        table.attrs = {"exact": found.exact, "base": float(found.base[0])}
        return table

    def contrast(self, customer: Customer, item: str, other: str, as_of: Any) -> pd.DataFrame:
        history, places = self.histories(customer, as_of), (self.place(item), self.place(other))
        return pd.DataFrame(reasons.contrast(self.model, history, places, self.seed), columns=_REASONS)

    def card(self, customer: Customer, item: str, as_of: Any) -> pd.DataFrame:
        """The card with this customer's bands lit."""
        return sheet(self.model, self.histories(customer, as_of), self.place(item))

    def shared_rules(self, cap: int) -> pd.DataFrame:
        """[clause, weight, text] of the shorter model under a cap."""
        table = ItemClauses(self.model.shorter[cap].clause_model, 0).table()
        return table.loc[table["bank"] == "shared", ["clause", "weight", "text"]]

    def clauses(self, item: str) -> ItemClauses:
        return self._clauses(self.place(item))

    def evidence(self, item: str) -> Evidence:
        return self._evidence(self.place(item))

    @cached_property
    def cascade(self) -> Cascade:
        return Cascade(self.model.clause_model)

    @cached_property
    def chances(self) -> Chances:
        """Fitted on the newest window that the model has learned from, so never on a test window."""
        self.model.require_edits()
        return Chances(self.model, self.model.learned_task.earlier())

    @cached_property
    def validation_window(self) -> Window:
        # Only a model that scores the history which it is handed can be taken back to an earlier day.
        self.model.require_edits()
        return self.model.task.earlier().sample(self.features.catalogue)

    @cached_property
    def validation_cases(self) -> pd.DataFrame:
        return evaluate_window(self.model, self.validation_window)

    @cached_property
    def _test_window(self) -> Window:
        return self.model.test_window()
