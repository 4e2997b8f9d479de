"""What the meter records: a cost, where the work ran, and how each part of its energy is known."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict

Source = Literal["measured", "estimated", "not measured", "unused"]
_PARTS = {"cpu": "processor", "gpu": "GPU", "memory": "memory"}


class Stored(BaseModel):
    """A part of a stored JSON file. Fields that it does not know are kept."""

    model_config = ConfigDict(frozen=True, extra="allow")

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class Cost(Stored):
    """`kwh` is None where the meter failed."""

    seconds: float
    kwh: float | None


class Sources(Stored):
    cpu: Source = "not measured"
    gpu: Source = "not measured"
    memory: Source = "not measured"


class Hardware(Stored):
    """As codecarbon found it. `workers` and `hosts` count a cluster's."""

    cpu_model: str | None = None
    cpu_count: int | None = None
    gpu_model: str | None = None
    workers: int | None = None
    hosts: int | None = None


class Provenance(Stored):
    """`overlapped` says that other work of whyrec's shared the machine."""

    device: str
    energy: Sources
    hardware: Hardware
    overlapped: bool = False

    @property
    def is_measured(self) -> bool:
        """Whether the energy came from power counters, apart from that of memory, which never does."""
        return self.energy.cpu == "measured" and self.energy.gpu != "not measured"

    @property
    def machine(self) -> str:
        hardware = self.hardware
        words = f"{hardware.cpu_model or 'an unknown processor'} ({hardware.cpu_count or '?'} threads)"
        if self.device == "cuda":
            words += f" with {hardware.gpu_model or 'a GPU'}"
        if hardware.workers:
            words += f" and a cluster of {hardware.workers} workers"
        return words


class Reading(Cost, Provenance):
    """The cost of one piece of work, with where it ran."""


class TrainingCost(Cost):
    """`parameters` and `bytes` on disk are the model's, and are filled in when it is stored."""

    peak_bytes: int
    parameters: int = 0
    bytes: int = 0


class Bill(Provenance):
    """All that a run cost. `elapsed` is the seconds from its start to its end."""

    cost: TrainingCost
    feature_cost: Cost
    test_cost: Cost
    elapsed: float


def provenance(records: Sequence[Provenance]) -> str:
    """What was measured and what was estimated, and on which hardware, in words."""
    if not records:
        return "Time is measured. Energy is codecarbon’s estimate, unless this machine has power counters."
    sources = {
        f"{words} {getattr(record.energy, part)}" for record in records for part, words in _PARTS.items()
    }
    listed = ", ".join(sorted(sources - {"GPU unused"}, reverse=True))
    sentences = ["Time is measured.", f"Energy, by codecarbon for the whole machine: {listed}."]
    machines = sorted({record.machine for record in records})
    if len(machines) == 1:
        sentences.append(f"On {machines[0]}.")
    else:
        sentences.append(
            f"These ran on different hardware ({'; '.join(machines)}), so their costs do not compare."
        )
    if any(record.overlapped for record in records):
        sentences.append("Other work overlapped some of them.")
    return " ".join(sentences)
