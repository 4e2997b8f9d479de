"""What a column's values say about it."""

import numpy as np
import pandas as pd

from whyrec.importers.tables.value_parsing import coded, in_use, is_blank

# Comparisons between columns rest on this many of the first rows.
SAMPLE = 100_000


def filled(column: pd.Series) -> float:
    codes, values = coded(column)
    has_value = np.append(~is_blank(values.astype("str")).to_numpy(bool), False)
    return float(has_value[codes].mean()) if len(codes) else 0


def sampled(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    codes, values = in_use(*coded(column.iloc[:SAMPLE]))
    return codes, values.astype("str")


def share_matching(column: pd.Series, pattern: str) -> float:
    """Among the filled rows."""
    codes, values = sampled(column)
    matches = values.str.fullmatch(pattern, case=False).to_numpy(bool)
    return float(matches[codes[codes >= 0]].mean()) if len(values) else 0


def variety(column: pd.Series) -> float:
    """Distinct values for each filled row: 1 where nothing repeats."""
    codes, values = sampled(column)
    return len(values) / max(1, int((codes >= 0).sum()))


def is_constant(column: pd.Series) -> bool:
    return len(in_use(*coded(column))[1]) == 1


def agreement(key: pd.Series, other: pd.Series) -> float:
    """The share of rows whose `other` is the commonest one for their `key`."""
    keys, others = (coded(column.iloc[:SAMPLE])[0].astype(np.int64) for column in (key, other))
    pairs, counts = np.unique((keys << 32 | others)[(keys >= 0) & (others >= 0)], return_counts=True)
    if not len(pairs):
        return 1
    starts = np.flatnonzero(np.diff(pairs >> 32, prepend=-1))
    return float(np.maximum.reduceat(counts, starts).sum() / counts.sum())


def baskets(cells: pd.DataFrame, columns: list[str]) -> pd.Series:
    """A number for each sampled row, which the rows that agree in `columns` share."""
    return pd.DataFrame({name: sampled(cells[name])[0] for name in columns}).groupby(columns).ngroup()


def counts_lines(column: pd.Series, basket: pd.Series) -> bool:
    """Whether it numbers the lines of each basket, as 1, 2, 3."""
    if share_matching(column, r"\d{1,4}(\.0)?") < 1:
        return False
    codes, values = sampled(column)
    numbers = pd.Series(values.astype(float).to_numpy()[codes])[codes >= 0]
    spans = numbers.groupby(basket).agg(["min", "max", "nunique"])
    in_order = (spans["min"] == numbers.min()) & (spans["max"] - spans["min"] + 1 == spans["nunique"])
    return bool(numbers.min() <= 1 and in_order.mean() >= 0.9)


def only_values(groups: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """By group, the one code that its rows have, or -1 if they have none or several. Group -1 gets -1."""
    known = (groups >= 0) & (codes >= 0)
    only = np.full(int(groups.max(initial=-1)) + 2, -1, np.int32)
    groups, codes = groups[known], codes[known]
    only[groups] = codes
    only[groups[only[groups] != codes]] = -1
    return only
