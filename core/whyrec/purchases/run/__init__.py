"""`PurchaseRun`, the public face of a model trained on purchases. Each file here has one topic's methods."""

from whyrec.purchases.run.campaigns import CampaignMethods
from whyrec.purchases.run.explanations import ExplanationMethods
from whyrec.purchases.run.lists import ListMethods
from whyrec.purchases.run.quality import QualityMethods
from whyrec.purchases.run.rules import RuleMethods
from whyrec.purchases.run.what_if import WhatIfMethods


# The reference lists the methods of the last base first.
class PurchaseRun(
    WhatIfMethods, RuleMethods, ExplanationMethods, CampaignMethods, ListMethods, QualityMethods
):
    """A model trained on purchases, as `whyrec.train` returns it.

    A `customer` is an id, or a record: `{"attributes": {name: value}, "purchases": [(item, date), ...]}`.
    An `item` is an id in `catalogue`. Wherever a list of customers or edits goes, a single one will do.

    `as_of` is a date, and only the purchases before it are used. None means all of them. A date after the
    data's end ages the purchases, and leaves the items' sales as they stood at the end. A customer with no
    history gets the items that sales alone rank first. With no `as_of`, a record that goes past the data's
    end, such as one with today's basket, is scored on the day after its last purchase.

    Examples:
        >>> run = whyrec.train("shop", "card")
        >>> best = run.recommend("c001", top=3)
        >>> reasons = run.reasons("c001", best["item"][0])
    """
