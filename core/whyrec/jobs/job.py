"""What a job is: typed fields that travel as JSON, the work, and the way to its result."""

from functools import cached_property
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer

from whyrec.data.fingerprint import fingerprint
from whyrec.metering.recorder import Listener
from whyrec.purchases.run import PurchaseRun
from whyrec.store.jobs import JobRecord, Lane
from whyrec.training.stored_runs import shared_run

Result = TypeVar("Result")

# A run that is trained afresh keeps its id, so the time of its making is part of a job about it.
StoredRun = Annotated[
    PurchaseRun,
    BeforeValidator(lambda run: shared_run(run["id"]) if isinstance(run, dict) else run),
    PlainSerializer(lambda run: {"id": run.id, "created": run.manifest.created}),
]


class Job(BaseModel, Generic[Result]):
    """Some work for a worker process. A kind of job is a subclass, which `__init__.pyi` lists."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True)

    lane: ClassVar[Lane] = "quick"

    @cached_property
    def id(self) -> str:
        """Its name in the queue. Equal jobs have one id, so that their work is done once."""
        return fingerprint(type(self).__name__.encode(), self.model_dump_json().encode())

    @property
    def dataset_name(self) -> str:
        """The dataset that it is about. Deleting that dataset deletes the job."""
        raise NotImplementedError

    @property
    def priority(self) -> int:
        """Its usual place in its lane. A lower number goes first."""
        return 0

    def immediate_result(self) -> Result | None:
        """Return the result if no worker is needed for it, as when it is stored or quick to work out."""
        return None

    def write_inputs(self, record: JobRecord) -> None:
        """Put whatever JSON cannot carry into the job's folder."""

    def work(self, record: JobRecord, listener: Listener) -> None:
        """Do the work in the worker, and store its result."""
        raise NotImplementedError

    def read_result(self, record: JobRecord) -> Any:
        """Read the result of finished work. Raise `DamagedError` if it is gone, to have it done again."""
        return None
