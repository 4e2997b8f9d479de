"""The words of the Lists page that belong with the library's own, and its way of matching ids."""

from whyrec.data.ids import find_ids
from whyrec.purchases.campaigns import prospects, shopper_reasons
from whyrec.purchases.campaigns.sending.freshness import stale_sales
from whyrec.purchases.campaigns.sending.lift import USUAL_CONTROL, outlook
from whyrec.purchases.campaigns.shopper_reasons import with_defaults

__all__ = ["USUAL_CONTROL", "find_ids", "outlook", "stale_sales", "with_defaults"]

LIFT_LABELS = {"buyers": "Share who bought", "orders": "Orders each", "revenue": "Revenue each"}
PROSPECTS_CAVEAT = prospects.CAVEAT
CHECKED_BEST_SELLERS, CHANCE_FACTOR = prospects.BEST_SELLERS, prospects.FACTOR
DEFAULT_TEMPLATES = shopper_reasons.DEFAULTS
# What each kind of shopper's reason is called in the form that rewords it.
TEMPLATE_LABELS = {
    "repeat": "Bought several times",
    "once": "Bought once",
    "goes_with": "Goes with a purchase",
    "same_kind": "Of a kind that they buy",
    "best_seller": "A best seller",
    "best_seller_now": "A best seller this fortnight",
    "popular": "Popular",
    "popular_now": "Popular this fortnight",
    "rising": "Selling faster",
    "other": "No particular reason",
}
