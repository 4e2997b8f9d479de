"""The jobs that train: a run and its compiling, an update, a race or a study, and the cost of embedding."""

from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator, InstanceOf, PlainSerializer

from whyrec.data.dataset_info import DatasetInfo
from whyrec.errors import DamagedError
from whyrec.experiments.embedding_cost import measure_embedding
from whyrec.experiments.series import TrainingSeries, open_series
from whyrec.jobs.job import Job, StoredRun
from whyrec.metering.recorder import Listener
from whyrec.runs.config import RunConfig
from whyrec.store.jobs import JobRecord
from whyrec.training.driver import produce_run
from whyrec.training.registry import restore_config
from whyrec.training.stored_runs import shared_run, shared_runs
from whyrec.training.update import config_of_update, produce_update
from whyrec.training.weekly import is_sent_anyway, run_to_send, weekly_config

# A page finds what these jobs have made through the same door.
__all__ = ["is_sent_anyway", "run_to_send", "shared_run", "shared_runs", "weekly_config"]

_Config = Annotated[
    InstanceOf[RunConfig],
    BeforeValidator(lambda one: restore_config(one, "This job") if isinstance(one, dict) else one),
    PlainSerializer(RunConfig.to_json),
]


class _MakeRun(Job[Any]):
    """A job whose result is a stored run."""

    lane = "train"

    @property
    def target(self) -> RunConfig:
        """The configuration of the run that it makes."""
        raise NotImplementedError

    @cached_property
    def id(self) -> str:
        return self.target.key

    @property
    def dataset_name(self) -> str:
        return self.target.dataset.name

    def immediate_result(self) -> Any:
        return shared_run(stored) if (stored := self.target.stored_run_id()) else None

    def read_result(self, record: JobRecord) -> Any:
        if (run := _MakeRun.immediate_result(self)) is None:
            raise DamagedError(f"Run {self.id} has been deleted since it was made.")
        return run


class Train(_MakeRun):
    """Train a run, unless it is stored. With `force`, and submitted `again`, it is trained afresh."""

    config: _Config
    force: bool = False

    @property
    def target(self) -> RunConfig:
        return self.config

    def immediate_result(self) -> Any:
        return None if self.force else super().immediate_result()

    def work(self, record: JobRecord, listener: Listener) -> None:
        produce_run(self.config, force=self.force, listener=listener)


class Compile(Job[None]):
    """Compile the kernels that a training will need, while the training worker is busy with others.

    Like any other work, it marks a run that is metered meanwhile as disturbed.
    """

    lane = "import"
    config: _Config

    @property
    def dataset_name(self) -> str:
        return self.config.dataset.name

    def work(self, record: JobRecord, listener: Listener) -> None:
        self.config.model_class.warm_up("cpu")
        self.config.model_class.warm_up_inputs(self.config.settings)


class Update(_MakeRun):
    """Refit a run on its dataset as that now stands."""

    run: StoredRun

    @cached_property
    def target(self) -> RunConfig:
        return config_of_update(self.run)

    def work(self, record: JobRecord, listener: Listener) -> None:
        produce_update(self.run, listener)


class RunSeries(Job[None]):
    """Carry out a saved race or study. Its results are read from the series itself, as each run ends."""

    lane = "train"
    series: Annotated[
        InstanceOf[TrainingSeries],
        BeforeValidator(lambda one: open_series(one) if isinstance(one, str) else one),
        PlainSerializer(lambda series: series.id),
    ]

    @cached_property
    def id(self) -> str:
        return self.series.id

    @property
    def dataset_name(self) -> str:
        return self.series.dataset.name

    def work(self, record: JobRecord, listener: Listener) -> None:
        self.series.run("auto", listener)


class MeasureEmbedding(Job[None]):
    """Measure and store what embedding a dataset's photos costs."""

    lane = "train"
    dataset: DatasetInfo

    @property
    def dataset_name(self) -> str:
        return self.dataset.name

    def work(self, record: JobRecord, listener: Listener) -> None:
        measure_embedding(self.dataset)
