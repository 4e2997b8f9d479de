"""The SHAP page: what drives an item's score, for many customers and for one of them."""

from app.common import page_runner
from app.common.header import Header
from app.common.purchase_pickers import open_context
from app.shap import faithfulness, values


def show(header: Header) -> None:
    header.redirect({"one": {}, "purchases": {"by": "purchases"}, "network": {"model": "mlp"}})
    context, controls = open_context(header), header.controls
    with controls:
        model, customer = context.model(), context.customer()
    if not (run := context.run(model, edits=True)):
        return
    with controls:
        item = context.item(run, customer)
        cohorts = run.cohorts(item, values.EXACT_CUSTOMERS, context.as_of(run))
        cohort = header.selection.choose("Cohort", "cohort", dict(zip(cohorts, cohorts)), next(iter(cohorts)))
        # A model that reads plain tables has no facts to show.
        players = ({"facts": "Facts about them"} if run.has_attributes else {}) | {
            "purchases": "Their purchases"
        }
        by = header.selection.choose("Split the score by", "by", players, next(iter(players)))
    values.show(context, run, item, customer, cohorts[cohort], by == "purchases")
    if by == "purchases":
        faithfulness.show(run)


page_runner.page("What drives an item’s score?", show, "purchases", following=("by",))
