"""A trained purchase model, addressed by the dataset's own ids."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from whyrec.arguments import as_list, check_count, is_one
from whyrec.data.library import open_dataset
from whyrec.data.purchase_data import PurchaseData, day_date, day_number
from whyrec.errors import SettingError, UnknownNameError
from whyrec.purchases.evaluation import metrics
from whyrec.purchases.explain.attribution import Attribution, attribute
from whyrec.purchases.explain.clauses import ItemClauses
from whyrec.purchases.explain.evidence import Evidence
from whyrec.purchases.explain.overview import Overview
from whyrec.purchases.explain.reasons import average_score, plain_reasons
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features
from whyrec.purchases.features.protocol import Task, Window
from whyrec.purchases.lists import tables as lists
from whyrec.purchases.models.recommender import Recommender
from whyrec.purchases.models.rules.cascade import Cascade
from whyrec.purchases.models.rules.clause_model import ClauseModel
from whyrec.purchases.what_if import clause_edits, counterfactuals
from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.purchases.what_if.records import Edit, Record, as_date, as_histories
from whyrec.runs.run import Run

if TYPE_CHECKING:
    import shap

Customer = str | int | Mapping[str, Any]


class PurchaseRun(Run):
    """A customer is an id, or a record: {"attributes": {name: value}, "purchases": [(item, date), ...]}.

    `as_of` is a date. Only purchases before it are used, and None means all of them.
    """

    @cached_property
    def data(self) -> PurchaseData:
        return cast(PurchaseData, open_dataset(self.recipe.dataset))

    @cached_property
    def recommender(self) -> Recommender:
        features = Features(self.data, self.recipe.settings.history, self._arrays("context"))
        return Recommender(
            self.recipe.model_class(self.recipe.settings, self._arrays("model"), features), features
        )

    @cached_property
    def catalogue(self) -> pd.Index:
        """The items that this run ranks, best seller first."""
        return self.data.items.index[self.recommender.features.catalogue]

    @property
    def test_start(self) -> pd.Timestamp:
        """The first day of the test window: the `as_of` from which the model has not seen what follows."""
        return day_date(Task.test(self.data, self.recipe.settings).start)

    def recommend(
        self,
        customers: Customer | Iterable[Customer],
        top: int = 12,
        as_of: Any = None,
        *,
        exclude_bought: bool = False,
        cascade: bool = False,
    ) -> pd.DataFrame:
        """[customer, item, score], best first for each customer. The nth customer, if a record, is "new n".

        `cascade` finds a Tsetlin model's same list by applying its heaviest clauses first.
        """
        top, names, histories = check_count("top", top), *self.histories(customers, as_of)
        if not names:
            return pd.DataFrame({"customer": [], "item": [], "score": []})
        best = (self._cascade if cascade else self.recommender).top(histories, top, exclude_bought)
        return pd.DataFrame(
            {
                "customer": pd.Index(names)[best["row"]],
                "item": self.catalogue[best["place"]],
                "score": best["score"].astype(float),
            }
        )

    def explain(
        self, customer: Customer | Iterable[Customer], item: str, as_of: Any = None
    ) -> "shap.Explanation":
        """Shapley values by attribute: base value + values = the score. Several customers give a row each.

        They are exact for the Tsetlin models and sampled for the others. The background is 100 customers.
        """
        explanation = self.attributions(customer, [item], as_of)[0].to_shap()
        return explanation[0] if is_one(customer) else explanation

    def reasons(self, customer: Customer, item: str, as_of: Any = None) -> pd.DataFrame:
        """[reason, contribution]: the values of `explain` gathered into sentences, most favourable first.

        They add up to the score's distance from that of an average customer and item.
        """
        return self.reasons_for_each(customer, [item], as_of)[0]

    def reasons_for_each(self, customer: Customer, items: Sequence[str], as_of: Any) -> list[pd.DataFrame]:
        history = self.histories([customer], as_of)[1]
        average = average_score(self.recommender, history.day, self.seed)
        results = self.attributions([customer], items, as_of)
        return [
            pd.DataFrame(
                plain_reasons(self.recommender, history, self.place(item), result, average),
                columns=["reason", "contribution"],
            )
            for item, result in zip(items, results)
        ]

    def lists(
        self,
        customers: str | int | Iterable[str | int] | None = None,
        top: int = 12,
        as_of: Any = None,
        *,
        exclude_bought: bool = False,
    ) -> Iterator[pd.DataFrame]:
        """[customer, rank, item, name, score, reasons], some thousands of customers at a time.

        By default it covers every customer. Only the Tsetlin models give reasons: the main three.
        """
        day, numbers = self.day(as_of), np.arange(len(self.data.customers))
        if customers is not None:
            ids = as_list(customers)
            if any(isinstance(one, Mapping) for one in ids):
                raise SettingError("lists takes customers' ids. For a record, use recommend and reasons.")
            numbers = np.array(list(map(self.data.customer, ids)), int)
        return lists.with_reasons(
            self.recommender, numbers, check_count("top", top), day, exclude_bought, self.seed
        )

    def clauses(self, item: str, customer: Customer | None = None, as_of: Any = None) -> pd.DataFrame:
        """[clause, bank, weight, conditions, text] for a Tsetlin model's item.

        With a customer there are `fires` and `failing` (the conditions that they do not meet), and the
        weights of the clauses that fire add up to the score.
        """
        reading = self.item_clauses(item)
        if customer is None:
            return reading.table()
        history = self.histories([customer], as_of)[1]
        failing = [[condition.text for condition in conditions] for conditions in reading.failing(history)]
        return reading.table().assign(fires=reading.fired(history)[:, 0], failing=failing)

    def evidence(self, item: str) -> Evidence:
        """How each of the item's clauses fared in the test window, which the model never saw."""
        return self._evidence(self.place(item))

    @cached_property
    def overview(self) -> Overview:
        """The paper's views of a whole model."""
        return Overview(self.recommender.model, self.cases)

    def record(
        self, customer: Customer, edits: Edit | Iterable[Edit] = (), as_of: Any = None
    ) -> dict[str, Any]:
        """A customer as a record, after `edits`. Pass it wherever a customer goes."""
        return self.as_record(customer, as_of).edited(as_list(edits, Edit)).to_dict()

    def counterfactuals(
        self,
        customer: Customer,
        item: str,
        top: int = 1,
        as_of: Any = None,
        *,
        locked: Collection[str] = (),
        count: int = 3,
    ) -> counterfactuals.Answer:
        """Up to `count` different smallest sets of edits that put the item in the customer's top `top`.

        `locked` names attributes that must not change, or "new purchases" or "past purchases".
        """
        record, place = self.as_record(customer, as_of), self.place(item)
        return counterfactuals.reach(
            self.recommender, record, place, check_count("top", top), locked, check_count("count", count)
        )

    def ties(
        self, customer: Customer, top: int = 12, as_of: Any = None, *, locked: Collection[str] = ()
    ) -> pd.DataFrame:
        """[rank, upper, lower, gap, edit] for neighbours in the list that tie or nearly do, closest first.

        `edit` is a single edit that puts `lower` ahead, or None where none was found.
        """
        table = counterfactuals.ties(
            self.recommender, self.as_record(customer, as_of), check_count("top", top), locked
        )
        return table.assign(**{side: self.catalogue[table[side].astype(int)] for side in ("upper", "lower")})

    def preview(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> "PurchaseRun":
        """This run with some clauses muted or reweighted, in memory only. It has no metrics of its own."""
        model = clause_edits.apply(self.clause_model, as_list(edits, ClauseEdit), self.place)
        trial = PurchaseRun(self.path, self.manifest | {"metrics": {}})
        trial.recommender = Recommender(model, model.features)
        return trial

    def effect(self, edits: ClauseEdit | Iterable[ClauseEdit]) -> dict[str, float]:
        """Validation MAP@12 `before` and `after` the edits, and how many `customers`' top 12 `changed`.

        The final model also learned from the validation window, so this leans in favour of no edit.
        """
        window, before = self._validation
        after = self.preview(edits).recommender.judge(window)
        changed = sum(not np.array_equal(*tops) for tops in zip(before["top"], after["top"]))
        return {
            "before": float(before["map@12"].mean()),
            "after": float(after["map@12"].mean()),
            "customers": len(before),
            "changed": changed,
        }

    def evaluate(self) -> pd.DataFrame:
        """[value, low, high, cases] for each metric that is a mean, with 95% intervals over customers."""
        return metrics.report(self.cases)

    def day(self, as_of: Any) -> int:
        return self.data.last_day + 1 if as_of is None else day_number(as_date(as_of))

    def histories(self, customers: Customer | Iterable[Customer], as_of: Any) -> tuple[list[str], Histories]:
        data, day = self.data, self.day(as_of)
        people = as_list(customers)
        names = [f"new {n}" if isinstance(one, Mapping) else str(one) for n, one in enumerate(people, 1)]
        if not any(isinstance(one, Mapping) for one in people):
            return names, Histories.of(data, np.array([data.customer(name) for name in names], int), day)
        return names, as_histories([self.as_record(one, as_of) for one in people])

    def as_record(self, customer: Customer, as_of: Any) -> Record:
        features, day = self.recommender.features, self.day(as_of)
        if isinstance(customer, Mapping):
            return Record.parse(features, customer, day, whole=as_of is None)
        return Record.of(features, self.data.customer(customer), day)

    def attributions(
        self, customers: Customer | Iterable[Customer], items: Iterable[str], as_of: Any
    ) -> list[Attribution]:
        places = np.array([self.place(item) for item in items], int)
        names, histories = self.histories(customers, as_of)
        if not names:
            raise SettingError("Name at least one customer to explain.")
        return attribute(self.recommender, histories, places, self.seed)

    def item_clauses(self, item: str) -> ItemClauses:
        return self._clauses(self.place(item))

    def place(self, item: str) -> int:
        if str(item) not in self.catalogue:
            self.data.item(item)
            raise UnknownNameError(
                f"Item {item!r} is not among the {len(self.catalogue):,} that this run ranks. Train with "
                "catalogue='all'."
            )
        return self.catalogue.get_loc(str(item))

    @property
    def clause_model(self) -> ClauseModel:
        if not isinstance(self.recommender.model, ClauseModel):
            raise SettingError(f"{self.model!r} has no clauses. Use 'tsetlin' or 'tsetlin-paper'.")
        return self.recommender.model

    @cached_property
    def _clauses(self) -> Callable[[int], ItemClauses]:
        return lru_cache(32)(partial(ItemClauses, self.clause_model))

    @cached_property
    def _evidence(self) -> Callable[[int], Evidence]:
        window = Task.test(self.data, self.recipe.settings).held_out(self.recommender.features.catalogue)
        return lru_cache(8)(lambda place: Evidence(self._clauses(place), window))

    @cached_property
    def _validation(self) -> tuple[Window, pd.DataFrame]:
        window = (
            Task.test(self.data, self.recipe.settings).earlier().sample(self.recommender.features.catalogue)
        )
        return window, self.recommender.judge(window)

    @cached_property
    def _cascade(self) -> Cascade:
        return Cascade(self.clause_model)
