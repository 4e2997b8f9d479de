"""Who is sent a list, who is held out as a control, and the record of those groups."""

import logging

import numpy as np
import pandas as pd

from whyrec.arguments import Name, public
from whyrec.data.ids import positions_in
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import quote_names
from whyrec.purchases.campaigns.allowed_items import id_mask
from whyrec.purchases.campaigns.policy import AnyPolicy, Policy
from whyrec.purchases.campaigns.saved_policy import open_policy, open_shop
from whyrec.store.corrections.erased_ids import ErasedIds
from whyrec.store.policies import change_groups, read_groups

GROUPS = SENT, CONTROL, SUPPRESSED = "sent", "control", "suppressed"


def in_control(ids: pd.Index, share: float) -> np.ndarray:
    """Return a mask of the customers in a control group of this share, which holds every smaller one."""
    if not share:
        return np.zeros(len(ids), bool)
    return pd.util.hash_array(ids.to_numpy(object), categorize=False) / 2.0**64 < share


def held_back_by(policy: Policy, ids: pd.Index) -> np.ndarray:
    """Return a mask of the customers whom a policy itself suppresses or holds out."""
    return id_mask(ids, policy.suppress) | in_control(ids, policy.control)


def groups_of(data: PurchaseData, policy: Policy | None) -> pd.Series:
    """Return the group of each customer of some version of a dataset, by id.

    Whatever the version and the policy, nobody is sent a list who has unsubscribed since, or whom the saved
    policy suppresses.
    """
    policy, ids, now = policy or Policy(), data.customers.index, open_shop(data.info.name)
    suppressed = id_mask(ids, {*policy.suppress, *open_policy(data.info.name).suppress})
    suppressed |= ids.isin(now.customers.index[now.unsubscribed])
    # A run that was opened before an erasure still has those customers.
    absent = np.flatnonzero(positions_in(now.customers.index, ids) < 0)
    suppressed[absent] |= ErasedIds.of(data.info.name).among(ids[absent])
    codes = np.where(suppressed, GROUPS.index(SUPPRESSED), in_control(ids, policy.control))
    return pd.Series(pd.Categorical.from_codes(codes, GROUPS), ids)


def keep_recipients(data: PurchaseData, policy: Policy | None, named: np.ndarray | None) -> np.ndarray:
    """Return the positions of the customers who are sent a list, among those `named` or else among all."""
    groups = groups_of(data, policy)
    is_sent = (groups == SENT).to_numpy()
    if named is None:
        return np.flatnonzero(is_sent)
    if len(held := groups.index[named[~is_sent[named]]]):
        logging.getLogger("whyrec").warning(f"No list for {quote_names(held)}: suppressed, or held out.")
    return named[is_sent[named]]


@public
def recipients(dataset: Name, policy: AnyPolicy | None = None) -> pd.DataFrame:
    """Say who is sent a list, and who is not.

    Args:
        dataset: A dataset of purchases.
        policy: By default, the saved one.

    Returns:
        `[customer, group]`. The group is "sent", "control", or "suppressed" for those whom a consent column,
        this policy or the saved one keeps out.

    Examples:
        >>> sizes = whyrec.recipients("shop", whyrec.Policy(control=0.1))["group"].value_counts()
    """
    groups = groups_of(open_shop(dataset), policy or open_policy(dataset))
    return pd.DataFrame({"customer": groups.index, "group": groups.array})


def record_groups(data: PurchaseData, policy: Policy) -> None:
    """Record the groups of lists that are sent now, to each customer of `data` whom the policy allows.

    An experiment lasts while the control group keeps its share. It has one row for each customer, dated by
    their first lists in it. Lists that are made again replace those of the same day. Lists with no control
    group end the experiment, unless the saved policy still has one.
    """
    now = open_shop(data.info.name)
    if not policy.control and (open_policy(now.info.name).control or read_groups(now.info).empty):
        return
    groups = groups_of(data, policy)
    groups = groups[groups != SUPPRESSED]

    def add(records: pd.DataFrame) -> pd.DataFrame:
        # Taking back a week of sales does not take back the lists that were sent.
        day = records["day"].to_numpy().max(initial=now.last_day + 1)
        records = records[records["day"] < day]
        changed = records["day"][records["share"] != policy.control].to_numpy().max(initial=-(2**31))
        new = groups[~groups.index.isin(records["customer"][records["day"] > changed])]
        rows = {"customer": new.index, "day": day, "share": policy.control, "control": new.array == CONTROL}
        return pd.concat([records, pd.DataFrame(rows)], ignore_index=True)

    change_groups(now.info, add)
