"""A fitted purchase model, addressed by its dataset's own ids."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import Customer, as_list
from whyrec.data.dates import as_date, day_number, day_text
from whyrec.data.time_windows import Window
from whyrec.errors import SettingError, UnknownNameError
from whyrec.purchases.campaigns.goes_with import GoesWith
from whyrec.purchases.campaigns.prospects import PurchaseChanceModel
from whyrec.purchases.evaluation.metrics import evaluate_window
from whyrec.purchases.explain.analyst_sentences import reasons_table
from whyrec.purchases.explain.attribution import Attribution
from whyrec.purchases.explain.clauses.evidence import Evidence
from whyrec.purchases.explain.clauses.item_clauses import ItemClauses
from whyrec.purchases.explain.clauses.tastes import ShopTastes
from whyrec.purchases.explain.explainer import Explainer
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.cascade import Cascade
from whyrec.purchases.models.clause_model import ClauseModel, require_clauses
from whyrec.purchases.what_if.customer_record import CustomerRecord, as_histories

Customers = Customer | Iterable[Customer]


class Recommender:
    """Turns ids into places and dates into days for a fitted model, and caches what several calls share."""

    def __init__(self, model: PurchaseModel, seed: int) -> None:
        self.model, self.features, self.data = model, model.features, model.features.data
        self.catalogue: pd.Index = self.data.items.index[self.features.catalogue]
        self.explainer: Explainer = model.explainer(seed)
        self._clauses: Callable[[int], ItemClauses] = lru_cache(32)(
            lambda place: ItemClauses(require_clauses(model), place)
        )
        self._evidence: Callable[[int], Evidence] = lru_cache(8)(
            lambda place: Evidence(self._clauses(place), self.test_window)
        )
        self._tastes: Callable[[int], ShopTastes] = lru_cache(2)(
            lambda day: ShopTastes(self.with_tastes, day)
        )
        self._goes_with: Callable[[int], GoesWith] = lru_cache(2)(
            lambda day: GoesWith(self.data, self._offered, day)
        )

    def day(self, as_of: Any) -> int:
        """Return the day number before which purchases count. By default it is the day after the last."""
        return self.data.last_day + 1 if as_of is None else day_number(as_date(as_of))

    def place(self, item: object) -> int:
        """Return an item's position in the catalogue, or raise if the run does not rank it."""
        if str(item) not in self.catalogue:
            self.data.item(item)
            raise UnknownNameError(
                f"Item {item!r} is not among the {len(self.catalogue):,} that this run ranks. Train with "
                "catalogue='all'."
            )
        return self.catalogue.get_loc(str(item))

    def numbers(self, customers: Iterable[object]) -> np.ndarray:
        """Return some customers' positions in the dataset."""
        return np.array([self.data.customer(customer) for customer in customers], int)

    def record(self, customer: Customer, as_of: Any) -> CustomerRecord:
        """Return a customer, given by id or as a dict, as a record that can be edited."""
        if isinstance(customer, Mapping):
            return CustomerRecord.parse(self.features, customer, self.day(as_of), whole=as_of is None)
        return CustomerRecord.from_dataset(self.features, self.data.customer(customer), self.day(as_of))

    def histories(self, customers: Customers, as_of: Any) -> Histories:
        """Return what some customers, given by id or as dicts, had bought before a date."""
        groups = self.histories_by_day(as_list("customers", customers, Customer), as_of)
        if len(groups) > 1:
            raise SettingError(
                "These customers would be scored on different days, since a record goes past the data's end. "
                f"Pass as_of='{day_text(groups[-1][1].day)}' to score them all on that day."
            )
        return groups[0][1]

    def histories_by_day(self, people: Sequence[Customer], as_of: Any) -> list[tuple[np.ndarray, Histories]]:
        """Group customers by their day of scoring, earliest first, as their rows and their histories."""
        if not any(isinstance(one, Mapping) for one in people):
            return [
                (np.arange(len(people)), Histories.before(self.data, self.numbers(people), self.day(as_of)))
            ]
        records = [self.record(one, as_of) for one in people]
        days = np.array([record.day for record in records])
        groups = (np.flatnonzero(days == day) for day in np.unique(days))
        return [(rows, as_histories([records[row] for row in rows])) for rows in groups]

    def goes_with(self, as_of: Any) -> GoesWith:
        return self._goes_with(self.day(as_of))

    @property
    def with_tastes(self) -> ClauseModel:
        """The model, if it is of a kind that learns tastes."""
        if "tastes.listed" not in self.features.arrays:
            raise SettingError(f"This run of {self.model.name!r} has no tastes. Train 'tsetlin' to get some.")
        return require_clauses(self.model)

    def tastes(self, as_of: Any) -> ShopTastes:
        return self._tastes(self.day(as_of))

    def attribution(self, customers: Customers, item: str, as_of: Any) -> Attribution:
        place, histories = self.place(item), self.histories(customers, as_of)
        if not len(histories):
            raise SettingError("Name at least one customer to explain.")
        return self.explainer.attribution(histories, place)

    def reasons(self, customer: Customer, items: Sequence[str], as_of: Any) -> list[pd.DataFrame]:
        """Return the table [reason, contribution] for each item."""
        history, places = self.histories(customer, as_of), np.array([self.place(item) for item in items], int)
        return list(map(reasons_table, self.explainer.explain(history, places)))

    def clauses(self, item: str) -> ItemClauses:
        return self._clauses(self.place(item))

    def evidence(self, item: str) -> Evidence:
        return self._evidence(self.place(item))

    @property
    def _offered(self) -> np.ndarray:
        """The items that a block may hold. A whole catalogue gains those first sold after training."""
        if self.model.settings.catalogue != "all":
            return self.features.catalogue
        known = self.data.items_known_before(self.model.learned_task.start)
        return np.union1d(self.features.catalogue, np.arange(known, len(self.data.items)))

    @cached_property
    def cascade(self) -> Cascade:
        return Cascade(require_clauses(self.model))

    @cached_property
    def chances(self) -> PurchaseChanceModel:
        """The calibration from scores to chances, fitted on the last windows that the model learned from."""
        self.model.require_edits()
        return PurchaseChanceModel(self.model, self.model.learned_task.earlier())

    @cached_property
    def validation_window(self) -> Window:
        """A sample of the window before the test window."""
        # Only a model that scores the history which it is handed can be taken back to an earlier day.
        self.model.require_edits()
        return self.model.task.earlier().sample(self.features.catalogue)

    @cached_property
    def validation_cases(self) -> pd.DataFrame:
        return evaluate_window(self.model, self.validation_window)

    @cached_property
    def test_window(self) -> Window:
        return self.model.test_window()
