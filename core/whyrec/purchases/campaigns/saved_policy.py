"""A dataset's saved policy: policies/<name>.json."""

from pathlib import Path

import numpy as np

from whyrec.arguments import Name, public
from whyrec.errors import SettingError
from whyrec.purchases.campaigns.policy import AnyPolicy, Policy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter
from whyrec.store.datasets import dataset_info, dataset_lock, open_purchases
from whyrec.store.files import read_json, reading, write_json
from whyrec.store.paths import folder, home


def policy_file(dataset: str) -> Path:
    return home() / "policies" / f"{dataset}.json"


@public
def save_policy(dataset: Name, policy: AnyPolicy) -> None:
    """Check a policy against a dataset's items, and keep it in place of any earlier one.

    Parameters
    ----------
    dataset : str
        A dataset of purchases.
    policy : Policy
        The weekly command and the Lists page start from it. An empty one clears it.
    """
    if (info := dataset_info(dataset)).kind != "purchases":
        raise SettingError(f"{dataset!r} holds photos. A policy is for a dataset of purchases.")
    data = open_purchases(info)
    PolicyFilter(policy, data, np.arange(len(data.items)), max(1, policy.new_at_least))
    with dataset_lock(info):
        folder("policies")
        write_json(policy_file(dataset), vars(policy))


@public
def open_policy(dataset: Name) -> Policy:
    """Read a dataset's saved policy.

    Parameters
    ----------
    dataset : str

    Returns
    -------
    Policy
        An empty one if none was saved.
    """
    if not (path := policy_file(dataset_info(dataset).name)).exists():
        return Policy()
    with reading(path):
        return Policy(**read_json(path))
