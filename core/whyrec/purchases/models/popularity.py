"""The same best sellers for everyone."""

from typing import Any

import numpy as np
from pydantic import Field

from whyrec.purchases.features.facts import ALL_SALES, RECENT_SALES
from whyrec.purchases.features.inputs import InputKind, Inputs
from whyrec.purchases.features.protocol import ProtocolSettings
from whyrec.purchases.models.base import PurchaseModel


class PopularitySettings(ProtocolSettings):
    recent: float = Field(0.9, ge=0, le=1, description="The weight of the last 14 days against all sales")


class Popularity(PurchaseModel):
    name = "popularity"
    label = "Popularity"
    summary = "The same best sellers for everyone, by recent and long-run sales."
    schema = PopularitySettings

    @classmethod
    def input_kind(cls, settings: Any) -> InputKind:
        return "facts"

    def score(self, inputs: Inputs) -> np.ndarray:
        recent = self.settings.recent
        return recent * inputs.facts[RECENT_SALES].astype(float) + (1 - recent) * inputs.facts[ALL_SALES]
