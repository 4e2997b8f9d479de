"""The report's part about the user's own recommenders: their reasons, and what a switch would lose."""

from collections.abc import Iterator, Sequence
from typing import Any

from markupsafe import Markup

from whyrec.errors import ModelError
from whyrec.experiments.external.compare_runs import compare
from whyrec.purchases.run import PurchaseRun
from whyrec.render import markup
from whyrec.render.markup import fill, note_html
from whyrec.training.registry import list_models

_CARDS = 3


def own_model_section(
    runs: Sequence[PurchaseRun], others: Sequence[Any], customer: str, as_of: Any
) -> Iterator[Markup]:
    """Yield a section for each of `others` that is the user's own model or lists.

    Each is compared with the card, if that is among `runs`.
    """
    card = next((run for run in runs if run.has_card), runs[0])
    built_in = {name for name, model in list_models("purchases").items() if not model.is_plugin}
    for run in others:
        if isinstance(run, PurchaseRun) and run.model not in built_in:
            yield fill("<h3>Your own recommender: {}</h3>", run.label)
            if len(run.cases):
                yield markup.bullets(compare(run, card).verdict)
            for warning in run.warnings:
                yield note_html("{}", warning)
            if not run.refuses_edits:
                try:
                    yield _reasons(run, customer, as_of)
                except ModelError as error:
                    yield note_html("{}", error)


def _reasons(run: PurchaseRun, customer: str, as_of: Any) -> Markup:
    """Return cards with a customer's top items, each explained by the influences of their purchases."""
    items, names = run.recommend(customer, _CARDS, as_of)["item"].tolist(), run.data.items["name"]
    cards = (
        markup.panel(
            f"Number {rank}", names[item], markup.reason_rows(run.reasons(customer, item, as_of)), rank == 1
        )
        for rank, item in enumerate(items, 1)
    )
    how = "exact" if run.explainer.exact.influences else "approximate"
    note = (
        "For customer {}. The reasons are the {} influences of their own purchases, and add up to the score."
    )
    return markup.cards(cards, 300) + note_html(note, customer, how)
