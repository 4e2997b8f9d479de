"""Saving a dataset's policy, and reading it back."""

import numpy as np

from whyrec.arguments import Name, public
from whyrec.errors import SettingError
from whyrec.purchases.campaigns.policy import AnyPolicy, Policy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter
from whyrec.store.datasets import dataset_info, open_purchases
from whyrec.store.policies import read_policy, write_policy


@public
def save_policy(dataset: Name, policy: AnyPolicy) -> None:
    """Check a policy against a dataset's items, and keep it in place of any earlier one.

    Args:
        dataset: A dataset of purchases.
        policy: The weekly command and the Lists page start from it. An empty one clears it.
    """
    if (info := dataset_info(dataset)).kind != "purchases":
        raise SettingError(f"{dataset!r} holds photos. A policy is for a dataset of purchases.")
    data = open_purchases(info)
    PolicyFilter(policy, data, np.arange(len(data.items)), max(1, policy.new_at_least))
    write_policy(info, vars(policy))


@public
def open_policy(dataset: Name) -> Policy:
    """Read a dataset's saved policy.

    Args:
        dataset: A dataset of purchases.

    Returns:
        The policy, which is empty if none was saved.
    """
    return read_policy(dataset_info(dataset), Policy)
