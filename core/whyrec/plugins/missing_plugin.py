"""What opens a stored run that has no model behind it: one whose plugin is absent, or imported lists."""

import json
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from whyrec.data.time_windows import ProtocolSettings
from whyrec.errors import ModelError, WhyrecError
from whyrec.plugins.discovery import PURCHASE_MODELS
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.models.base import PurchaseModel


class MissingModel(PurchaseModel):
    """Stands in for a model that is not there, so that its run's figures can be read."""

    def score(self, inputs: Inputs) -> np.ndarray:
        raise ModelError(self.absence)


class ImportedLists(MissingModel):
    """Another system's lists, as a sparse [customers, catalogue] of ranks. An unlisted item scores -inf."""

    summary = "Lists that another system made."
    origin: ClassVar[dict[str, Any]]

    @property
    def unavailable(self) -> str:
        return ""

    @property
    def refuses_edits(self) -> str:
        return self.absence

    @property
    def limits(self) -> list[str]:
        return self.origin["warnings"]

    @cached_property
    def ranks(self) -> sparse.csr_array:
        shape = len(self.features.data.customers), len(self.features.catalogue)
        return sparse.csr_array((self.arrays["ranks"], self.arrays["places"], self.arrays["bounds"]), shape)

    def score(self, inputs: Inputs) -> np.ndarray:
        assert inputs.histories is not None
        if (numbers := inputs.histories.numbers) is None:
            raise ModelError(self.absence)
        ranks = self.ranks[numbers].toarray()[:, inputs.places]
        return np.divide(1, ranks, out=np.full(ranks.shape, -np.inf), where=ranks > 0)


def class_for_origin(
    name: str, origin: Mapping[str, Any], settings: Mapping[str, Any]
) -> type[PurchaseModel]:
    """Return the loaded model of this name if it is the one that made a run, and otherwise a placeholder."""
    known = PURCHASE_MODELS.get(name)
    if "as_of" in origin:
        absence = (
            f"{name!r} is only lists that were imported, with no model behind them. Reasons, chances and "
            "What if need one: bring it with whyrec.register_model."
        )
    elif known is None or not known.origin:
        absence = f"Model {name!r} is not loaded, so its run has only figures. To use it, {origin['source']}."
    elif known.origin["version"] == origin["version"] and _accepts_settings(known, settings):
        return known
    else:
        absence = (
            f"Model {name!r} has another version or other settings than when this run was asked for, so the "
            "run has only figures. Train it again, after restarting any dashboard."
        )
    return _placeholder(name, absence, json.dumps([origin, settings]))


def _accepts_settings(model: type[PurchaseModel], settings: Mapping[str, Any]) -> bool:
    """Return whether a model's settings today are exactly those that a run stored."""
    try:
        return model.schema.parse(settings).model_dump() == dict(settings)
    except WhyrecError:
        return False


@cache
def _placeholder(name: str, absence: str, stored: str) -> type[MissingModel]:
    """Make the class that opens a run with no model behind it. `stored` is JSON of origin and settings."""
    origin, settings = json.loads(stored)
    schema = ProtocolSettings.with_stored(settings)
    members = {"name": name, "label": name, "origin": origin, "absence": absence, "schema": schema}
    if "as_of" in origin:
        return type("Lists", (ImportedLists,), members)
    return type("Absent", (MissingModel,), members | {"summary": absence})
