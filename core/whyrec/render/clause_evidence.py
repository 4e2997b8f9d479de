"""How an item's clauses fared in the test window, as HTML and as a table."""

import pandas as pd
from markupsafe import Markup

from whyrec.purchases.explain.clauses.evidence import ENOUGH, Evidence, peers
from whyrec.purchases.explain.clauses.item_clauses import SPOKEN
from whyrec.render import markup

# A clause with more conditions is cut short in a sentence, so a page must list them.
MOST_SPOKEN = SPOKEN
LIFT_HELP = (
    "How much more often its customers bought the item than their peers did. The peers are all customers, "
    f"or, for a clause about first purchases, all who were new to the item. It needs {ENOUGH} customers."
)


def clause_rates(evidence: Evidence, clause: str) -> Markup:
    """Return HTML that says for how many customers a clause fires, and how often they bought the item."""
    row = evidence.table.set_index("clause").loc[clause]
    facts = [("Fires for", f"{row['customers']:,} of {len(evidence.customers):,}")]
    if row["customers"]:
        rate, whom = peers(evidence, clause)
        facts += [("Of those, bought it", f"{row['rate']:.1%}"), (f"Of {whom}, bought it", f"{rate:.1%}")]
    if row["customers"] >= ENOUGH and pd.notna(row["lift"]):
        facts.append(("Lift", f"{row['lift']:.1f}×"))
    return markup.label("In the test window") + markup.rows(facts)


def clause_examples(evidence: Evidence, clause: str) -> str:
    """Name some customers for whom a clause fires, or return empty text if there are none."""
    if not (count := evidence.table.set_index("clause").loc[clause, "customers"]):
        return ""
    examples = evidence.examples(clause).itertuples()
    names = ", ".join(f"{one.customer} ✓" if one.bought else one.customer for one in examples)
    caution = " So few customers say little." if count < ENOUGH else ""
    return f"For example: {names}. A tick means bought.{caution}"


def trusted_lift(rows: pd.DataFrame) -> pd.Series:
    """Return the `lift` of some rows of `Evidence.table`, with NaN where too few customers back it."""
    return rows["lift"].where(rows["customers"] >= ENOUGH)
