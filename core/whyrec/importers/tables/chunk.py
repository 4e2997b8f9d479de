"""Some rows of one file."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Chunk:
    """Some consecutive rows of one file, and where they stand in it.

    `lines` has each row's number in its file, in `unit`s.
    The columns of a `headless` file are named by position. `above` counts the lines before the first row.
    """

    cells: pd.DataFrame
    lines: np.ndarray | range
    unit: str = "line"
    headless: bool = False
    above: int = 0


def positional_names(width: int) -> list[str]:
    """Return "0", "1" and so on, as the column names of a file with no header."""
    return [str(place) for place in range(width)]
