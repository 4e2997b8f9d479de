"""Writing many customers' lists to one CSV or Parquet file."""

from collections.abc import Callable, Iterator
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd

from whyrec.arguments import Customer, Progress, as_list
from whyrec.errors import unknown
from whyrec.purchases.campaigns import batch_lists
from whyrec.store.exports import check_export, write_parts


def write_lists(
    path: Path,
    lists: Callable[..., Iterator[pd.DataFrame]],
    options: dict[str, Any],
    total: int,
    progress: Progress,
) -> Path:
    """Write `lists(**options)` to `path`. `total` is the number of customers, if `options` names none."""
    check_export(path)
    for name in options.keys() - (known := signature(lists).parameters.keys()):
        raise unknown("option", name, known)
    if options.get("customers") is not None:
        options["customers"] = as_list("customers", options["customers"], Customer)
        total = len(options["customers"])

    def with_progress(parts: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for number, part in enumerate(parts, 1):
            yield part
            progress("Writing lists", min(1.0, number * batch_lists.CUSTOMERS / total))

    write_parts(path, with_progress(lists(**options)))
    return path
