"""What Windows refuses, and other systems allow. This has been simulated in tests, and never run there."""

import os
import re
import time
from collections.abc import Callable
from typing import Literal, TypeVar

Result = TypeVar("Result")

IS_WINDOWS = os.name == "nt"
PATIENCE = 3.0
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)


def retry_if_locked(change: Callable[[], Result]) -> Result:
    """A file cannot be replaced, moved or deleted while it is open, nor opened while it is being replaced.

    whyrec's own readers let go within moments, so the step is tried again.
    """
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return change()
        except PermissionError:
            if not IS_WINDOWS or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def mapping() -> Literal["r"] | None:
    """`np.load`'s `mmap_mode` for a stored array. While a file is mapped, nobody could delete its dataset."""
    return None if IS_WINDOWS else "r"


def is_forbidden(name: str) -> bool:
    """Whether a name of letters, digits, spaces, dots and hyphens cannot be a file's and a folder's here."""
    return IS_WINDOWS and (name.endswith((".", " ")) or bool(_DEVICE.fullmatch(name)))
