"""Section 4.2 of the Tsetlin paper: what a whole model pays attention to."""

from functools import cached_property

import numpy as np
import pandas as pd

from whyrec.purchases.features.attributes import Attribute
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.clause_model import require_clauses
from whyrec.tsetlin.rules import Rules

POLARITIES = ("for, plain", "for, negated", "against, plain", "against, negated")


def _attribute_kind(attribute: Attribute) -> str:
    if attribute.latent:
        return "latent"
    if attribute.group in ("product", "trait", "taste"):
        return attribute.group
    return "numeric" if attribute.categories is None else "categorical"


def _polarities(rules: Rules) -> np.ndarray:
    """Return each included literal's position in POLARITIES."""
    against = (rules.weights < 0).repeat(np.diff(rules.starts))
    negated = rules.literals >= rules.features
    return np.int8(2) * against + negated


class Overview:
    """Tables about a whole model: `literal_counts`, `inclusions`, `inclusion_by_kind` and `first_layer`."""

    def __init__(self, model: PurchaseModel, cases: pd.DataFrame) -> None:
        self._model, self._cases, self._features = model, cases, model.features

    @cached_property
    def literal_counts(self) -> pd.DataFrame:
        """Table 3: how often each item was `predicted` first in the test, and its own bank's literals."""
        catalogue = self._features.catalogue
        banks = map(require_clauses(self._model).own_bank, range(len(catalogue)))
        counts = [np.bincount(_polarities(own), minlength=4) if own else np.zeros(4, int) for own in banks]
        table = pd.DataFrame(counts, self._features.data.items.index[catalogue], POLARITIES)
        predicted = np.bincount([top[0] for top in self._cases["top"]], minlength=len(catalogue))
        table.insert(0, "predicted", predicted)
        return table.sort_values("predicted", ascending=False, kind="stable")

    @cached_property
    def inclusions(self) -> pd.DataFrame:
        """Each feature's `bank` and `kind`, and how many clauses include it in each way, most first."""
        features, model, parts = self._features, require_clauses(self._model), []
        for bank, rules in (("shared", model.shared), ("own", model.own)):
            if rules is None:
                continue
            encoding = features.fact_encoding if bank == "shared" else features.profile_encoding
            attributes = list[Attribute](
                (features.facts if bank == "shared" else features.profile).attributes
            )
            counts = np.zeros(4 * len(encoding), int)
            for start in range(0, rules.bank_count, 500):
                part = rules.slice(start, min(start + 500, rules.bank_count))
                feature_of = part.literals.astype(int) % len(encoding)
                counts += np.bincount(4 * feature_of + _polarities(part), minlength=len(counts))
            names = [
                encoding.condition([feature], source, attributes).text
                for feature, source in enumerate(encoding.source)
            ]
            kinds = [_attribute_kind(attributes[source]) for source in encoding.source]
            about = {"feature": names, "bank": bank, "kind": kinds}
            parts.append(pd.DataFrame(about | dict(zip(POLARITIES, counts.reshape(-1, 4).T))))
        table = pd.concat(parts, ignore_index=True)
        table["total"] = table[list(POLARITIES)].sum(axis=1)
        return table.sort_values("total", ascending=False, kind="stable", ignore_index=True)

    @property
    def inclusion_by_kind(self) -> pd.DataFrame:
        """The own banks' categorical and latent `features`, and their `mean` inclusions."""
        own = self.inclusions.query("bank == 'own'")
        return own.groupby("kind")["total"].agg(features="size", mean="mean")

    @cached_property
    def first_layer(self) -> pd.Series:
        """Table 4: first-layer weights, summed over units and averaged over an attribute's bits."""
        by_bit = self._model.first_layer().sum(axis=0, dtype=float)
        attributes, encoding = self._features.profile.attributes, self._features.profile_encoding
        names = [attributes[source].name for source in encoding.source]
        sums = pd.Series(by_bit, names).groupby(level=0).mean()
        return sums.sort_values(key=abs, ascending=False)
