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
    """Call `change`, and on Windows try again for a while if another process has the file open.

    There a file cannot be replaced, moved or deleted while it is open, nor opened while it is being replaced.
    whyrec's own readers let go within moments.
    """
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return change()
        except PermissionError:
            if not IS_WINDOWS or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def mmap_mode() -> Literal["r"] | None:
    """Return `np.load`'s `mmap_mode` for a stored array. On Windows a mapped file cannot be deleted."""
    return None if IS_WINDOWS else "r"


def is_forbidden(name: str) -> bool:
    """Return whether Windows would refuse a name of letters, digits, spaces, dots and hyphens for a file."""
    return IS_WINDOWS and (name.endswith((".", " ")) or bool(_DEVICE.fullmatch(name)))
