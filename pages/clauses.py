"""The Clauses page: the machine's tastes, the rules behind an item's score, and the card."""

from app.clauses import card, item_clauses, tastes
from app.common import page_runner
from app.common.header import Header
from app.common.purchase_pickers import open_context
from whyrec import list_models

VIEWS = {"tastes": "Tastes", "item": "One item", "card": "The card"}
# A link that names one of these, and no view, is to an item's clauses.
OF_AN_ITEM = {"item", "clause", "bank", "clauses", "zoom", "group", "uses", "sort"}


def show(header: Header) -> None:
    selection, controls = header.selection, header.controls
    header.redirect({"dial": {"view": "card"}, "pair": {"view": "item"}, "model": {"view": "item"}})
    if not selection.peek("view") and (
        any(map(selection.peek, OF_AN_ITEM)) or selection.peek("model").startswith(("card", "tsetlin-paper"))
    ):
        selection.imply("view", "item")
    view, context = header.tabs(VIEWS), open_context(header)
    with controls:
        if view == "card":
            cards = context.models(["card"])
            model = selection.choose("Card", "card", cards, "card") if len(cards) > 1 else "card"
        else:
            with_clauses = [name for name, model in list_models("purchases").items() if model.has_clauses]
            model = context.model(["tsetlin"] if view == "tastes" else with_clauses)
        customer = context.customer()
    if not (run := context.run(model)):
        return
    if view == "tastes":
        tastes.show(context, controls, run, model, customer)
        return
    with controls.cell(column_span=2):
        item = context.item(run, customer)
    if view == "card":
        card.show(context, run, customer, item)
    else:
        item_clauses.show(context, controls, run, model, customer, item)


page_runner.page(
    "The rules behind a recommendation",
    show,
    "purchases",
    following=("bank", "clause", "group", "taste", "add", "remove"),
)
