"""The phrases in which a dataset's photos are described."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The phrases that describe photos, with their embeddings.

    `table` is [phrase, group, prompt], and `vectors` [phrases, n] are the prompts' meanings.
    """

    table: pd.DataFrame
    vectors: np.ndarray
