"""The jobs that write every customer's list, or every product's block, to a file, for a download."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, InstanceOf, PlainSerializer

from whyrec.errors import DamagedError
from whyrec.jobs.job import Job, StoredRun
from whyrec.metering.recorder import Listener
from whyrec.purchases.campaigns.policy import Policy
from whyrec.purchases.campaigns.saved_policy import save_suppressed
from whyrec.purchases.campaigns.sending.recipients import record_groups
from whyrec.store.files import is_read_only
from whyrec.store.jobs import JobRecord
from whyrec.store.policies import import_stamp
from whyrec.training.weekly import note_sending

# What the page that edits a policy needs of the store.
__all__ = ["import_stamp", "save_suppressed"]


class WriteLists(Job[Path]):
    """Write a run's lists under a policy, and give the file. `options` are arguments of `run.lists`."""

    run: StoredRun
    suffix: Literal[".csv", ".parquet"]
    policy: Annotated[
        InstanceOf[Policy],
        BeforeValidator(lambda one: Policy(**one) if isinstance(one, dict) else one),
        PlainSerializer(lambda policy: vars(policy)),
    ]
    options: dict[str, Any]

    @property
    def dataset_name(self) -> str:
        return self.run.dataset

    @property
    def priority(self) -> int:
        # Any question that a page is waiting for goes first.
        return 10**6

    @property
    def writer(self) -> Callable[..., Path]:
        return partial(self.run.write_lists, record=False)

    def note_download(self) -> None:
        """Record the groups and the run of a file that someone takes. One that was only made is not sent."""
        if not is_read_only():
            record_groups(self.run.data, self.policy)
            note_sending(self.run)

    def work(self, record: JobRecord, listener: Listener) -> None:
        with record.new_file(f"lists{self.suffix}") as path:
            self.writer(
                path,
                progress=lambda stage, done: listener({"stage": stage, "done": done}),
                policy=self.policy,
                **self.options,
            )

    def read_result(self, record: JobRecord) -> Path:
        if not (path := record.path / f"lists{self.suffix}").exists():
            raise DamagedError(f"{path} has been deleted.")
        return path


class WriteBlocks(WriteLists):
    """Write every product's block under a policy. `options` are arguments of `run.write_goes_with`."""

    @property
    def writer(self) -> Callable[..., Path]:
        return self.run.write_goes_with
