"""Short summaries of a purchase run's reasons, for a table's cell or a note."""

import pandas as pd

from whyrec.purchases.explain.analyst_sentences import in_favour
from whyrec.purchases.explain.explainer import Explainer
from whyrec.render.markup import sentence


def main_reasons(reasons: pd.DataFrame) -> str:
    """Return the first favourable line of `run.reasons`, and the second if a table's cell has room for it."""
    words = in_favour(reasons.itertuples(index=False))
    return sentence("; ".join(words[: 2 if len("".join(words[:2])) < 110 else 1]))


def describe_basis(explainer: Explainer) -> str:
    """Say what an explainer's reasons are made of, to follow "The reasons are"."""
    if explainer.basis == "purchases":
        precision = "exact" if explainer.exact.influences else "approximate"
        return f"the {precision} influences of their own purchases"
    return "the rules that fired" if explainer.basis == "rules" else "sums of exact Shapley values"
