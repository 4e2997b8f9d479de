"""Making customers' lists on the workers of a Dask cluster."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whyrec.cluster.client import connect
from whyrec.purchases.campaigns import batch_lists
from whyrec.purchases.campaigns.list_options import ListMaker, ListOptions
from whyrec.purchases.models.base import PurchaseModel


@dataclass
class _ListTask:
    """All that a worker needs to make lists, with no store. Each worker builds the model once."""

    build_model: Callable[[], PurchaseModel]
    options: ListOptions

    @cached_property
    def list_maker(self) -> ListMaker:
        return self.options.list_maker(self.build_model())

    def __call__(self, customers: np.ndarray) -> list[pd.DataFrame]:
        return list(self.list_maker(customers))


def lists_on_cluster(
    build_model: Callable[[], PurchaseModel], options: ListOptions, customers: np.ndarray, scheduler: str
) -> Iterator[pd.DataFrame]:
    """Yield the customers' lists in order, each batch made by a worker of the cluster at `scheduler`."""
    batches = np.split(customers, range(batch_lists.CUSTOMERS, len(customers), batch_lists.CUSTOMERS))
    with connect(scheduler) as cluster:
        for parts in cluster.in_order(_ListTask(build_model, options), batches):
            yield from parts
