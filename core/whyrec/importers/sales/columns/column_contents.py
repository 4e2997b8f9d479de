"""Measures of a column's values, from which its role is guessed."""

import numpy as np
import pandas as pd

from whyrec.importers.tables.value_parsing import drop_unused_values, factorize, is_blank

# Comparisons between columns rest on this many of the first rows.
SAMPLE = 100_000


def share_filled(column: pd.Series) -> float:
    """Return the share of rows that hold a value, other than a marker such as NULL."""
    codes, values = factorize(column)
    has_value = np.append(~is_blank(values.astype("str")).to_numpy(bool), False)
    return float(has_value[codes].mean()) if len(codes) else 0


def sample_codes(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Factorize a column's first rows, and return each row's code and the distinct values as text."""
    codes, values = drop_unused_values(*factorize(column.iloc[:SAMPLE]))
    return codes, values.astype("str")


def share_matching(column: pd.Series, pattern: str) -> float:
    """Return the share of the first filled rows that match `pattern` as a whole, in any letter case."""
    codes, values = sample_codes(column)
    matches = values.str.fullmatch(pattern, case=False).to_numpy(bool)
    return float(matches[codes[codes >= 0]].mean()) if len(values) else 0


def share_distinct(column: pd.Series) -> float:
    """Return the number of distinct values for each of the first filled rows, which is 1 if none repeats."""
    codes, values = sample_codes(column)
    return len(values) / max(1, int((codes >= 0).sum()))


def is_constant(column: pd.Series) -> bool:
    return len(drop_unused_values(*factorize(column))[1]) == 1


def agreement(key: pd.Series, other: pd.Series) -> float:
    """Measure how far `key` determines `other`: the share of rows with the commonest `other` of their key."""
    keys, others = (factorize(column.iloc[:SAMPLE])[0].astype(np.int64) for column in (key, other))
    pairs, counts = np.unique((keys << 32 | others)[(keys >= 0) & (others >= 0)], return_counts=True)
    if not len(pairs):
        return 1
    starts = np.flatnonzero(np.diff(pairs >> 32, prepend=-1))
    return float(np.maximum.reduceat(counts, starts).sum() / counts.sum())


def basket_numbers(cells: pd.DataFrame, columns: list[str]) -> pd.Series:
    """Return a number for each of the first rows, which the rows that agree in `columns` share."""
    return pd.DataFrame({name: sample_codes(cells[name])[0] for name in columns}).groupby(columns).ngroup()


def is_line_number(column: pd.Series, basket: pd.Series) -> bool:
    """Return whether a column numbers the lines of each basket, as 1, 2, 3."""
    if share_matching(column, r"\d{1,4}(\.0)?") < 1:
        return False
    codes, values = sample_codes(column)
    numbers = pd.Series(values.astype(float).to_numpy()[codes])[codes >= 0]
    spans = numbers.groupby(basket).agg(["min", "max", "nunique"])
    in_order = (spans["min"] == numbers.min()) & (spans["max"] - spans["min"] + 1 == spans["nunique"])
    return bool(numbers.min() <= 1 and in_order.mean() >= 0.9)


def sole_code_by_group(groups: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return each group's one code, or -1 if its rows have none or several. Group -1 gets -1."""
    known = (groups >= 0) & (codes >= 0)
    only = np.full(int(groups.max(initial=-1)) + 2, -1, np.int32)
    groups, codes = groups[known], codes[known]
    only[groups] = codes
    only[groups[only[groups] != codes]] = -1
    return only
