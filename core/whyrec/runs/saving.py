"""Storing what a training produced as a run."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from whyrec.metering.usage import EnergyUsage
from whyrec.model import Arrays
from whyrec.runs.config import RunConfig
from whyrec.runs.figures import Figures
from whyrec.runs.manifest import Manifest
from whyrec.store.runs import write_run


@dataclass(frozen=True)
class Fitted:
    """A fitted model as arrays, with its figures. It names no dataset, so it travels light from a cluster.

    `context` is the photo split, or the fitted features. `twin` is the run whose figures a final run has.
    """

    arrays: Arrays
    parameters: int
    context: Arrays
    cases: pd.DataFrame
    metrics: dict[str, float]
    validation: dict[str, float] = field(default_factory=dict)
    twin: str = ""
    figures: Figures = field(default_factory=dict)


def save_run(config: RunConfig, fitted: Fitted, usage: EnergyUsage, history: pd.DataFrame) -> str:
    """Store a run, in place of any with the same id, and return that id."""

    def manifest(model_bytes: int) -> dict[str, Any]:
        fields = {name: getattr(usage, name) for name in EnergyUsage.model_fields} | {
            "cost": usage.cost.changed(parameters=fitted.parameters, bytes=model_bytes),
            "recipe": config.to_json(),
            "version": config.model_class.version,
            "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "metrics": fitted.metrics,
            "figures": fitted.figures,
            "validation": fitted.validation,
            "cases": len(fitted.cases),
            "twin": fitted.twin,
        }
        return Manifest.model_validate(fields).model_dump()

    run_id = f"{config.key}-{usage.device}"
    arrays = {"model": fitted.arrays, "context": fitted.context}
    write_run(run_id, config.dataset, arrays, {"cases": fitted.cases, "history": history}, manifest)
    return run_id
