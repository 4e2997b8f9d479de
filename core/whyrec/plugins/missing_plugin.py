"""What opens a stored run that has no model behind it: one whose plugin is absent, or imported lists."""

import json
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np
from pydantic import create_model
from scipy import sparse

from whyrec.data.time_windows import ProtocolSettings
from whyrec.errors import ModelError, WhyrecError
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.models.base import PurchaseModel


class MissingModel(PurchaseModel):
    reads_tables = True

    def score(self, inputs: Inputs) -> np.ndarray:
        raise ModelError(self.absence)


class ImportedLists(MissingModel):
    """Its arrays are a sparse [customers, catalogue] of ranks. An item that is not listed scores -inf."""

    summary = "Lists that another system made."
    is_lists = True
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


def class_for(
    name: str, origin: Mapping[str, Any], settings: Mapping[str, Any], known: type[PurchaseModel] | None
) -> type[PurchaseModel]:
    """The `known` model of this name if it is the one that made the run, and otherwise a stand-in."""
    if "as_of" in origin:
        absence = (
            f"{name!r} is only lists that were imported, with no model behind them. Reasons, chances and "
            "What if need one: bring it with whyrec.register_model."
        )
    elif known is None or not known.origin:
        absence = f"Model {name!r} is not loaded, so its run has only figures. To use it, {origin['source']}."
    elif known.origin["version"] == origin["version"] and _takes(known, settings):
        return known
    else:
        absence = (
            f"Model {name!r} has another version or other settings than when this run was asked for, so the "
            "run has only figures. Train it again, after restarting any dashboard."
        )
    return _stand_in(name, absence, json.dumps([origin, settings]))


def _takes(model: type[PurchaseModel], settings: Mapping[str, Any]) -> bool:
    try:
        return model.schema.parse(settings).model_dump() == dict(settings)
    except WhyrecError:
        return False


@cache
def _stand_in(name: str, absence: str, stored: str) -> type[MissingModel]:
    origin, settings = json.loads(stored)
    own: dict[str, Any] = {
        key: (Any, value) for key, value in settings.items() if key not in ProtocolSettings.model_fields
    }
    schema = create_model("StoredSettings", __base__=ProtocolSettings, **own)
    members = {"name": name, "label": name, "origin": origin, "absence": absence, "schema": schema}
    if "as_of" in origin:
        return type("Lists", (ImportedLists,), members)
    return type("Absent", (MissingModel,), members | {"summary": absence})
