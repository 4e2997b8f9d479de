"""Some rows of one file."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Chunk:
    """`lines` has each row's number in its file, in `unit`s. `strays` are lines with a stray quote.

    The columns of a `headless` file are named by position. `above` counts the lines before the first row.
    """

    cells: pd.DataFrame
    lines: np.ndarray | range
    unit: str = "line"
    headless: bool = False
    above: int = 0
    strays: list[int] = field(default_factory=list)


def positions(width: int) -> list[str]:
    return [str(place) for place in range(width)]
