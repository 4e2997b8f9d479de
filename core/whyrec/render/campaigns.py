"""The fixed words of the Lists page that belong with the library's own."""

from whyrec.purchases.campaigns import calibration, prospects, shopper_templates

PROSPECTS_CAVEAT = prospects.CAVEAT
CHECKED_BEST_SELLERS, CHANCE_FACTOR = calibration.BEST_SELLERS, calibration.FACTOR
DEFAULT_TEMPLATES = shopper_templates.DEFAULTS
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
