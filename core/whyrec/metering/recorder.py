"""Recording a training run's progress, cost and quality as events, which charts are drawn from."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import Progress, no_progress
from whyrec.metering.meter import COST_ACCOUNTS, Meter
from whyrec.model import Step

# stage, done (0 to 1), seconds of the model's cost, and perhaps kwh and watts, or the validation quality.
Event = dict[str, Any]
Listener = Callable[[Event], None]


def reporting_to(progress: Progress | None) -> Listener:
    """Return a listener that passes each event's stage and share done to a `progress` function."""
    tell = progress or no_progress
    return lambda event: tell(event["stage"], event["done"])


class TrainingRecorder:
    """A meter for one training run, which keeps the run's events and sends each to a listener."""

    def __init__(self, device: str, listener: Listener) -> None:
        self.meter = Meter(device, self.note_energy)
        self.listener = listener
        self.events: list[Event] = []
        self._stage, self._done, self._span = "", 0.0, (0.0, 1.0)
        self._lock = threading.Lock()

    def stage(self, name: str, start: float, stop: float) -> None:
        """Begin a named stage, which takes the whole run from the share `start` done to the share `stop`."""
        self._stage, self._done, self._span = name, start, (start, stop)
        self.note()

    def note(self, **values: float | None) -> None:
        seconds = self.meter.seconds(*COST_ACCOUNTS)
        event = {"stage": self._stage, "done": self._done, "seconds": seconds} | values
        with self._lock:
            self.events.append(event)
            self.listener(event)

    def note_energy(self) -> None:
        cost = self.meter.cost(*COST_ACCOUNTS)
        self.note(seconds=cost.seconds, kwh=cost.kwh, watts=self.meter.watts)

    def timed(self, steps: Iterator[Step]) -> Iterator[Step]:
        """Yield the steps of a fit, charging only the time that computes them to "training"."""
        while True:
            with self.meter.charging("training"):
                step = next(steps, None)
            if step is None:
                return
            start, stop = self._span
            self._done = start + step.done * (stop - start)
            yield step


def history_table(events: Sequence[Event]) -> pd.DataFrame:
    """Turn a run's events into its history: [stage, seconds, kwh, watts, quality].

    Energy is interpolated, up to the last reading.
    """
    types = {"stage": "str", "seconds": float, "kwh": float, "watts": float, "quality": float}
    table = pd.DataFrame(events, columns=list(types)).astype(types)
    read = table.dropna(subset="kwh").drop_duplicates("seconds")
    table = table[table["kwh"].notna() | table["quality"].notna()].drop_duplicates(["seconds", "quality"])
    if len(read):
        table["kwh"] = np.interp(table["seconds"], [0, *read["seconds"]], [0, *read["kwh"]], right=np.nan)
    return table.sort_values("seconds", kind="stable", ignore_index=True)
