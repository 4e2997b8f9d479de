"""Reading a GPU's energy from NVIDIA's driver.

codecarbon is not asked for it: it takes a card that reports nothing for one that used nothing, and an error
from the driver stops it reading the processor too.
"""

import logging
import time
from collections import Counter
from contextlib import suppress
from typing import Any

import pynvml

from whyrec.metering.usage import Source

log = logging.getLogger(__name__)


def installed_gpus() -> str:
    """Name this machine's cards, as in "2 x NVIDIA L4". It is empty if the driver names none."""
    try:
        pynvml.nvmlInit()
        cards = map(pynvml.nvmlDeviceGetHandleByIndex, range(pynvml.nvmlDeviceGetCount()))
        names = Counter(map(pynvml.nvmlDeviceGetName, cards))
    # Under WSL, some drivers give a name that is not text.
    except (pynvml.NVMLError, UnicodeDecodeError):
        return ""
    return ", ".join(f"{count} x {name}" for name, count in names.items())


def _card_in_use() -> Any:
    """Return the driver's handle for the GPU that this process uses. CUDA numbers cards in another order."""
    import torch

    pynvml.nvmlInit()
    return pynvml.nvmlDeviceGetHandleByUUID(f"GPU-{torch.cuda.get_device_properties().uuid}")


class GpuSensor:
    """A reader of the energy used by the GPU that this process works on.

    Once the driver has failed, or has reported no power, `source` is "not measured" and every reading is 0.
    """

    def __init__(self) -> None:
        self.source: Source = "measured"
        try:
            self._card = _card_in_use()
        except pynvml.NVMLError as error:
            self._give_up(str(error))

    def start(self) -> None:
        self._started_at, self._counted = time.perf_counter(), self._counter()

    def stop(self) -> float:
        """Return the joules used since `start`."""
        seconds, counted = time.perf_counter() - self._started_at, self._counter()
        if self.source != "measured":
            return 0.0
        if 0 < self._counted < counted:
            return (counted - self._counted) / 1000
        # An older card has no counter, and a newer one's moves only a few times a second.
        try:
            watts = pynvml.nvmlDeviceGetPowerUsage(self._card) / 1000
        except pynvml.NVMLError as error:
            self._give_up(str(error))
            return 0.0
        if not watts:
            self._give_up("it reports no power")
        return watts * seconds

    def _counter(self) -> int:
        """Return the card's millijoules since its driver was loaded, or 0 if it does not say."""
        if self.source == "measured":
            with suppress(pynvml.NVMLError):
                return pynvml.nvmlDeviceGetTotalEnergyConsumption(self._card)
        return 0

    def _give_up(self, cause: str) -> None:
        log.warning("The GPU's energy is not measured (%s), so this run's energy is understated.", cause)
        self.source = "not measured"
