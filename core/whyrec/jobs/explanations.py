"""The jobs that explain a purchase run. Where the answer is exact it comes at once, with no worker."""

import json
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator

from whyrec.jobs.job import Job, Result, StoredRun
from whyrec.metering.recorder import Listener
from whyrec.purchases.explain.attribution import Attribution, purchase_attributes
from whyrec.store.jobs import JobRecord

AsOf = Annotated[str | None, BeforeValidator(lambda day: day if day is None else str(day))]


class _Explain(Job[Result]):
    """A question to a run, whose answer is worked out here if that is quick, and otherwise by the worker."""

    run: StoredRun

    @property
    def dataset_name(self) -> str:
        return self.run.dataset

    @property
    def is_quick(self) -> bool:
        return self.run.recommender.explainer.exact.reasons

    def answer(self) -> Result:
        """Work out the answer, however long that takes."""
        raise NotImplementedError

    def immediate_result(self) -> Result | None:
        self.run.recommender.model.require_edits()
        return self.answer() if self.is_quick else None


class _Tables(_Explain[list[pd.DataFrame]]):
    """A question whose answer is some small tables."""

    def work(self, record: JobRecord, listener: Listener) -> None:
        record.write_result(tables=np.array([json.dumps(one.to_dict("list")) for one in self.answer()], str))

    def read_result(self, record: JobRecord) -> list[pd.DataFrame]:
        return [pd.DataFrame(json.loads(table)) for table in record.read_result()["tables"]]


class Reasons(_Tables):
    """Give `run.reasons` for each of some items."""

    customer: str
    items: list[str]
    as_of: AsOf

    def answer(self) -> list[pd.DataFrame]:
        return self.run.recommender.reasons(self.customer, self.items, self.as_of)


class Contrast(_Tables):
    """Give `run.contrast`, as a list of one table."""

    customer: str
    item: str
    other: str
    as_of: AsOf

    @property
    def priority(self) -> int:
        return 1

    def answer(self) -> list[pd.DataFrame]:
        return [self.run.contrast(self.customer, self.item, self.other, self.as_of)]


class Faithfulness(_Tables):
    """Give `run.faithfulness`, as a list of one table."""

    @property
    def is_quick(self) -> bool:
        return False

    @property
    def priority(self) -> int:
        return 1000

    def answer(self) -> list[pd.DataFrame]:
        return [self.run.faithfulness()]


class Ablation(Faithfulness):
    """Give `run.ablation`, as a list of one table."""

    def answer(self) -> list[pd.DataFrame]:
        return [self.run.ablation()]


class AttributeValues(_Explain[Attribution]):
    """Give the Shapley values of some customers' attributes, for one item."""

    customers: list[str]
    item: str
    as_of: AsOf

    @property
    def is_quick(self) -> bool:
        return self.run.recommender.explainer.exact.attribution

    @property
    def priority(self) -> int:
        return len(self.customers)

    def answer(self) -> Attribution:
        return self.run.recommender.attribution(self.customers, self.item, self.as_of)

    def work(self, record: JobRecord, listener: Listener) -> None:
        found = self.answer()
        fields = {name: value for name, value in vars(found).items() if value is not None}
        del fields["attributes"]
        record.write_result(**fields)

    def read_result(self, record: JobRecord) -> Attribution:
        saved: dict[str, Any] = {
            name: array if array.ndim else array.item() for name, array in record.read_result().items()
        }
        if "items" in saved:
            return Attribution(purchase_attributes(self.run.data, saved["items"]), **saved)
        return Attribution(self.run.recommender.features.attributes, **saved)


class PurchaseInfluences(AttributeValues):
    """Give the influence of each of some customers' purchases on one item."""

    @property
    def is_quick(self) -> bool:
        return self.run.recommender.explainer.exact.influences and len(self.customers) == 1

    def answer(self) -> Attribution:
        recommender = self.run.recommender
        histories = recommender.histories(self.customers, self.as_of)
        return recommender.explainer.attribution_to_purchases(histories, recommender.place(self.item))
