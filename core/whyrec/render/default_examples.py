"""Choosing the user, customer or race that a page or a report opens on."""

from functools import lru_cache

import numpy as np

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.photo_data import PhotoData
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.experiments.comparison_groups import ComparisonGroup
from whyrec.experiments.default_models import contest_configs
from whyrec.experiments.races import list_races
from whyrec.experiments.series import TrainingSeries


def example_race(info: DatasetInfo, group: ComparisonGroup) -> TrainingSeries | None:
    """Return the dataset's latest whole race in a contest, unless it leaves out a stored default model."""
    stored = {config.key for config in contest_configs(info, group) if config.stored_run_id()}
    full = (series for series in list_races(info, group) if stored <= {one.key for one in series.configs})
    return next((series for series in full if all(series.results())), None)


@lru_cache(maxsize=8)
def example_visit(data: PhotoData) -> tuple[str, str]:
    """Choose a user and an item for a photo page to open on.

    The user is the most active of those who cover several items. The item is the one with the most photos
    among those that the user has not photographed.
    """
    visitors = np.unique(data.user_of * len(data.items) + data.item_of) // len(data.items)
    items_covered, photos_taken = np.bincount(visitors).clip(max=3), np.bincount(data.user_of)
    user = np.lexsort((-photos_taken, -items_covered))[0]
    sizes = np.diff(data.item_bounds)
    is_new = ~np.isin(np.arange(len(sizes)), data.item_of[data.user_of == user])
    item = np.lexsort((sizes, is_new))[-1]
    return data.users[user], data.items[item]


@lru_cache(maxsize=8)
def example_customer(data: PurchaseData) -> str:
    """Choose a customer for a page to open on: a regular who came back in the test window.

    What a model gets right has no part in the choice.
    """
    task = PredictionTask.test(data, ProtocolSettings.parse(data.info.settings))
    customers = task.held_out(task.catalogue).customers
    if not len(customers):
        return data.customers.index[0]
    sizes = np.bincount(data.customer_of[data.day_of < task.start])[customers]
    return data.customers.index[customers[np.argsort(sizes, kind="stable")[int(0.7 * len(sizes))]]]


@lru_cache(maxsize=8)
def example_readers(data: PurchaseData) -> tuple[str, ...]:
    """Choose up to five customers for sample emails, from a heavy buyer to the lightest."""
    order = np.argsort(np.diff(data.customer_bounds), kind="stable")
    places = (np.array([0.9, 0.7, 0.5, 0.25, 0]) * len(order)).astype(int)
    return tuple(data.customers.index[order[places]].unique())
