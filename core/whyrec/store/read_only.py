"""A store that may only be read. Every write asks here first, so no caller can forget to."""

import os
from itertools import pairwise
from pathlib import Path

from whyrec.errors import StoreError

VARIABLE = "WHYREC_READ_ONLY"
# Answering a question may take a worker, whose files are soon cleared away.
_PASSING = {("jobs", "quick"), ("jobs", "quick.log")}


def is_read_only() -> bool:
    """Say whether WHYREC_READ_ONLY forbids changes to the store.

    Returns:
        True if nothing can be saved, trained or deleted.
    """
    return os.environ.get(VARIABLE, "") not in ("", "0")


def check_writable(path: Path) -> None:
    """Raise if the store is read-only, unless `path` is one of the quick worker's passing files."""
    if is_read_only() and _PASSING.isdisjoint(pairwise(path.parts[-4:])):
        raise StoreError("whyrec was started read-only, so nothing can be saved, trained or deleted.")
