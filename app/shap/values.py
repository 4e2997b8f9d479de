"""An item's score split among facts or purchases: a beeswarm, beside one customer's waterfall."""

import numpy as np
from markupsafe import Markup

from app.common import pictures, text, waiting
from app.common.purchase_pickers import Context, when
from whyrec import PurchaseRun, jobs
from whyrec.render.pictures import shapley

# Sampled values cost thousands of times more than exact ones, so fewer customers get them.
EXACT_CUSTOMERS, SAMPLED_CUSTOMERS = 400, 100


def show(
    context: Context, run: PurchaseRun, item: str, customer: str, cohort: list[str], by_purchase: bool
) -> None:
    """Show the values of a sample of a cohort, and those of one customer, who is ringed among them."""
    as_of, name = context.as_of(run), context.names[item]
    most = EXACT_CUSTOMERS if run.explainer.exact.attribution and not by_purchase else SAMPLED_CUSTOMERS
    job = jobs.PurchaseInfluences if by_purchase else jobs.AttributeValues
    message = f"Working out {text.markdown(run.label)}’s values for {{}}."
    one, many = (
        waiting.result(job(run=run, customers=ids, item=item, as_of=as_of), message.format(who), slot)
        for ids, who, slot in (([customer], "this customer", "one"), (cohort[:most], "the others", "crowd"))
    )
    if not one:
        return
    crowd, precision = cohort[:most], "exact" if one.exact else "approximate"
    if by_purchase:
        _show_strongest_purchases(
            run, customer, name, [about.name for about in one.attributes], one.values[0]
        )
    elif many and len(many.ranking):
        first, *others = (text.fill("<b>{}</b>", many.attributes[at].name) for at in many.ranking[:2])
        text.lead(
            "In {}, the score of <b>{}</b> depends most on {}.",
            run.label,
            name,
            text.join([first, *others], ", and then on "),
            terms="Shapley value",
        )
    elif many:
        text.lead("{} gives <b>{}</b> the same score for everyone, so no fact moves it.", run.label, name)
    swarm = Markup("<div></div>")
    if many and len(many.ranking):
        if not by_purchase and customer not in crowd:
            many, crowd = many.joined(one), [*crowd, customer]
        title = f"A dot for each of {text.count(len(crowd), 'customer')} ({precision}). Click one."
        swarm = shapley.beeswarm(many, crowd, title, customer)
    start = "With no purchases" if by_purchase else "The average score"
    steps = shapley.waterfall(one, f"Customer {customer} ({precision})", start)
    actions = {"customer": lambda clicked, _: context.selection.set("customer", clicked)}
    pictures.show(text.fill('<div class="wr-pair">{}{}</div>', swarm, steps), "shapley", actions)
    against = (
        "what all of a customer’s purchases of one product add to their score, starting from no purchases"
        if by_purchase
        else f"a fact’s Shapley value for a customer, against {one.background} customers drawn at random"
    )
    text.note(
        "A dot is {}, {}. Right of zero, it raises the score. {}The values describe the model, not what "
        "causes a purchase.",
        against,
        when(as_of),
        text.only_if(
            not one.exact, "This model has no exact values, so shap’s permutation explainer samples them. "
        ),
    )


def _show_strongest_purchases(
    run: PurchaseRun, customer: str, name: str, bought: list[str], values: np.ndarray
) -> None:
    """Name the two purchases that lift the item `name` most. `values` has one for each of `bought`."""
    if not (lifting := [row for row in np.argsort(-values, kind="stable")[:2] if values[row] > 1e-9]):
        text.lead("In {}, nothing that customer <b>{}</b> bought lifts <b>{}</b>.", run.label, customer, name)
        return
    causes = (
        "it before" if bought[row] == name else text.fill("<b>{}</b>", bought[row].rstrip("."))
        for row in lifting
    )
    text.lead(
        "{} lifts <b>{}</b> for customer <b>{}</b> most because they bought {}.",
        run.label,
        name,
        customer,
        text.join(causes, ", and "),
    )
