"""The technical terms that pages use, each defined in one plain line."""

from collections.abc import Iterable

from markupsafe import Markup

from whyrec.render.markup import fill, join

TERMS = {
    "MAP@12": "a score from 0 to 1 for a list of 12, higher when more of it was bought and nearer its top",
    "MAUC": "how often a person’s own hidden photo outranks someone else’s; chance is 0.5",
    "clause": "a rule that adds its weight to an item’s score when all its conditions hold, or “fires”",
    "literal": "one yes-or-no question that a clause can ask",
    "Shapley value": "one fact’s fair share of the gap between a customer’s score and the average",
    "test window": "the last stretch of sales, hidden from training and used to mark the model",
    "validation": "a trial on the stretch before the test, which is used to choose settings",
}


def terms_in(words: str) -> list[str]:
    return [term for term in TERMS if term.casefold() in words.casefold()]


def definitions_html(terms: Iterable[str]) -> Markup:
    """Return a note that defines these terms, or no markup if there are none."""
    entries = [
        fill("<span><dfn>{}</dfn>: {}.</span>", term[0].upper() + term[1:], TERMS[term]) for term in terms
    ]
    return fill('<p class="wr-note wr-terms">{}</p>', join(entries, " ")) if entries else Markup()
