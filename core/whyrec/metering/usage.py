"""What the meter records: a cost, where the work ran, and how each part of its energy is known."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

Source = Literal["measured", "estimated", "not measured", "unused"]
# Where a processor's wattage came from: the user, codecarbon's table of processors, or neither.
Origin = Literal["given", "listed", "default"]
# Other processes disturb a run when they keep this many cores busy, on average.
DISTURBING_CORES = 0.5
_PARTS = {"cpu": "processor", "gpu": "GPU", "memory": "memory"}


class StoredModel(BaseModel):
    """A part of a stored JSON file. Fields that it does not know are kept."""

    model_config = ConfigDict(frozen=True, extra="allow", serialize_by_alias=True)

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class Cost(StoredModel):
    """The time and energy of some work. `kwh` is None if the meter failed."""

    seconds: float
    kwh: float | None


class Sources(StoredModel):
    """Whether each part's energy was measured, estimated or neither."""

    cpu: Source = "not measured"
    gpu: Source = "not measured"
    memory: Source = "not measured"


class Hardware(StoredModel):
    """The machine that work ran on, as codecarbon found it.

    `workers` and `hosts` count a cluster's. `openmp_threads` is the limit that PyTorch and LightGBM were
    under, if Numba's kernels had more threads.
    """

    cpu_model: str | None = None
    cpu_count: int | None = None
    gpu_model: str | None = None
    workers: int | None = None
    hosts: int | None = None
    openmp_threads: int | None = None

    @property
    def thread_limit_warning(self) -> str:
        if not self.openmp_threads:
            return ""
        return (
            f"OMP_NUM_THREADS holds PyTorch and LightGBM to fewer threads ({self.openmp_threads}) than "
            "the Tsetlin engine has."
        )


class Assumptions(StoredModel):
    """The figures that one host's estimated energy rests on.

    A part that is measured has no watts. `cpu_watts` are at full load.
    """

    pue: float = 1.0
    cpu_watts: float | None = None
    cpu_origin: Origin | None = None
    memory_watts: float | None = None
    memory_given: bool = False

    @property
    def given_settings(self) -> list[str]:
        """A phrase for each setting that the user gave, such as "a PUE of 1.5"."""
        words = {
            f"a PUE of {self.pue:g}": self.pue != 1,
            f"a processor set to {self.cpu_watts or 0:g} W": self.cpu_origin == "given",
            f"memory set to {self.memory_watts or 0:g} W": self.memory_given,
        }
        return [phrase for phrase, applies in words.items() if applies]

    @property
    def sentences(self) -> list[str]:
        parts, sentences = [], []
        if self.cpu_watts:
            parts.append(f"{self.cpu_watts:g} W for the processor at full load")
        if self.memory_watts:
            parts.append(f"{self.memory_watts:g} W for memory")
        if parts:
            sentences.append(f"The estimate assumes {' and '.join(parts)}.")
        if self.cpu_origin == "default":
            sentences.append(
                "The processor’s figure is only a default, because codecarbon does not know this one: "
                "set WHYREC_CPU_WATTS to its rating."
            )
        if self.pue != 1:
            sentences.append(f"Energy is multiplied by a PUE of {self.pue:g}.")
        return sentences


class Provenance(StoredModel):
    """Where some work ran, how its energy is known, and whether other work disturbed it.

    `assumptions` are each metered host's, this one's first. `other_cores` is the mean number of cores that
    other processes kept busy, on the busiest host. `overlapped` says that other work of whyrec's shared the
    machine.
    """

    device: str
    energy: Sources
    hardware: Hardware
    assumptions: tuple[Assumptions, ...] = ()
    other_cores: float | None = None
    overlapped: bool = False

    @property
    def is_disturbed(self) -> bool:
        """Whether other work shared the machine enough to overstate time and energy."""
        return self.overlapped or (self.other_cores or 0) >= DISTURBING_CORES

    @property
    def is_measured(self) -> bool:
        """Whether the energy came from power counters, apart from that of memory, which never does."""
        return self.energy.cpu == "measured" and self.energy.gpu != "not measured"

    @property
    def machine(self) -> str:
        """The hardware and the meter's settings, in words. Costs compare only where this is the same."""
        hardware = self.hardware
        words = f"{hardware.cpu_model or 'an unknown processor'} ({hardware.cpu_count or '?'} threads)"
        if self.device == "cuda":
            words += f" with {hardware.gpu_model or 'a GPU'}"
        if hardware.workers:
            words += f" and a cluster of {hardware.workers} workers"
        given = dict.fromkeys(phrase for host in self.assumptions for phrase in host.given_settings)
        return f"{words}, with {' and '.join(given)}" if given else words


class Measurement(Cost, Provenance):
    """The cost of one piece of work, with where it ran."""


class TrainingCost(Cost):
    """The cost of training a model, with its peak memory and its size.

    `parameters` and `bytes` on disk are filled in when the model is stored.
    """

    peak_bytes: int
    parameters: int = 0
    bytes: int = 0


class EnergyUsage(Provenance):
    """All that a run cost. `feature_cost` is a part of `cost`, and `elapsed` is from its start to its end."""

    cost: TrainingCost
    feature_cost: Cost
    counts_features: bool = False
    test_cost: Cost
    elapsed: float

    @model_validator(mode="before")
    @classmethod
    def _add_feature_cost(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """Add the cost of building features to `cost`, where an earlier whyrec stored it without them."""
        if fields.get("counts_features"):
            return fields
        cost, features = dict(fields["cost"]), dict(fields["feature_cost"])
        for name in ("seconds", "kwh"):
            cost[name] = None if None in (cost[name], features[name]) else cost[name] + features[name]
        return fields | {"cost": cost, "counts_features": True}


def describe_metering(records: Sequence[Provenance]) -> str:
    """Describe what was measured and what was estimated, and on which hardware."""
    if not records:
        return "Time is measured. Energy is codecarbon’s estimate, unless this machine has power counters."
    energies = [record.energy for record in records]
    sources = {f"{words} {getattr(energy, part)}" for energy in energies for part, words in _PARTS.items()}
    listed = ", ".join(sorted(sources - {"GPU unused"}, reverse=True))
    readers = "codecarbon and the GPU’s driver" if "GPU measured" in sources else "codecarbon"
    sentences = ["Time is measured.", f"Energy, by {readers} for the whole machine: {listed}."]
    hosts = [host for record in records for host in record.assumptions]
    sentences += dict.fromkeys(sentence for host in hosts for sentence in host.sentences)
    machines = sorted({record.machine for record in records})
    if len(machines) == 1:
        sentences.append(f"On {machines[0]}.")
    else:
        sentences.append(
            f"These differ in their hardware or the meter’s settings ({'; '.join(machines)}), so their "
            "costs do not compare."
        )
    sentences += dict.fromkeys(record.hardware.thread_limit_warning for record in records)
    return " ".join(filter(None, [*sentences, disturbance_warning(records)]))


def disturbance_warning(records: Sequence[Provenance]) -> str:
    """Return a warning that other work shared the machine, or "" if none did."""
    if not (disturbed := [record for record in records if record.is_disturbed]):
        return ""
    which = "this run" if len(records) == 1 else f"{len(disturbed)} of these {len(records)} runs"
    most = max(record.other_cores or 0 for record in disturbed)
    busy = f", keeping up to {most:.1f} cores busy" if most >= DISTURBING_CORES else ""
    return f"Other work disturbed {which}{busy}, so time and energy are overstated."
