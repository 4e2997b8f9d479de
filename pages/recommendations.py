"""The Recommendations page: a customer's list and reasons, a product's block, and the models compared."""

from app.common import page_runner
from app.common.header import Header
from app.common.purchase_pickers import open_context
from app.recommendations import customer_list, goes_with, scores

VIEWS = {
    "customer": ("One customer", customer_list.show),
    "goes_with": ("Goes with", goes_with.show),
    "leaderboard": ("Compare models", scores.show),
}


def show(header: Header) -> None:
    header.redirect({"models": {"view": "leaderboard"}, "switch": {"view": "leaderboard"}})
    view = header.tabs({key: name for key, (name, _) in VIEWS.items()})
    VIEWS[view][1](open_context(header), header.controls)


page_runner.page("Why this product?", show, "purchases", following=("this", "that", "apart"))
