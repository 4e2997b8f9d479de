"""Saving a dataset's policy, and reading it back."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from whyrec.arguments import Name, public
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import SettingError
from whyrec.purchases.campaigns.policy import AnyPolicy, Policy
from whyrec.purchases.campaigns.policy_filter import PolicyFilter
from whyrec.store.datasets import dataset_info, open_purchases
from whyrec.store.policies import read_policy, write_policy


def open_shop(dataset: str) -> PurchaseData:
    """Load a dataset as it now stands, and raise if it holds photos."""
    if (info := dataset_info(dataset)).kind != "purchases":
        raise SettingError(f"{dataset!r} holds photos. Lists and policies are for a dataset of purchases.")
    return open_purchases(info)


@public
def save_policy(dataset: Name, policy: AnyPolicy) -> None:
    """Check a policy against a dataset's items, and keep it in place of any earlier one.

    Args:
        dataset: A dataset of purchases.
        policy: The commands and the Lists page start from it. An empty one clears it. Those whom it
            suppresses are left out of every file, under any policy.
    """
    data = open_shop(dataset)
    PolicyFilter(policy, data, np.arange(len(data.items)), max(1, policy.new_at_least))
    write_policy(data.info, vars(policy))


@public
def open_policy(dataset: Name) -> Policy:
    """Read a dataset's saved policy.

    Args:
        dataset: A dataset of purchases.

    Returns:
        The policy, which is empty if none was saved.
    """
    return read_policy(dataset_info(dataset), Policy)


def save_suppressed(dataset: str, customers: Iterable[str]) -> Policy:
    """Replace whom the saved policy suppresses, and return it. Its other rules are not checked."""
    policy = replace(open_policy(dataset), suppress=customers)
    write_policy(dataset_info(dataset), vars(policy))
    return policy
