"""Who bought and what they bought, where an id is missing, shared by all guests, or spelled in two ways."""

import numpy as np
import pandas as pd

from whyrec.data.reading.sales import evidence
from whyrec.data.reading.values import coded, is_blank, recoded

_STAND_IN = r"0+|-1|guest|gast|anonymous|unknown|none|walk.?in( customer)?"


def one_spelling(column: pd.Series) -> tuple[pd.Series, int]:
    """With each email that comes in several letter cases put in small letters, and how many those were."""
    codes, values = coded(column)
    emails = values[values.str.contains("@", regex=False)].str.lower()
    several = emails[emails.duplicated(keep=False)]
    if several.empty:
        return column, 0
    return recoded(codes, several.combine_first(values)), several.nunique()


def stand_ins(ids: pd.Series, others: pd.Series) -> list[str]:
    """Ids such as 0 that go with more of `others` than any real id does, and so stand for having none."""
    codes, values = coded(ids)
    suspects = values.index[values.str.fullmatch(_STAND_IN, case=False) | is_blank(values)]
    if suspects.empty:
        return []
    pairs = pd.DataFrame({"id": codes, "other": coded(others)[0]})
    spread = pairs[(pairs >= 0).all(axis=1)].drop_duplicates()["id"].value_counts()
    usual = max([1, *spread.drop(suspects, errors="ignore").nlargest(1).clip(upper=2)])
    return [values[code] for code in suspects if spread.get(code, 0) > usual]


def crowd(ids: pd.Series) -> str | None:
    """With nothing to tell people apart by: an id such as 0 that has far more rows than anyone could."""
    codes, values = coded(ids)
    suspects = values.index[values.str.fullmatch(_STAND_IN, case=False)]
    if suspects.empty or len(values) < 5:
        return None
    rows = pd.Series(np.bincount(codes[codes >= 0], minlength=len(values)))
    busiest = rows[suspects].idxmax()
    times = 5 if values[busiest].lstrip("-").isdecimal() else 1
    return str(values[busiest]) if rows[busiest] > times * rows.drop(suspects).max() else None


def without(ids: pd.Series, unreal: list[str]) -> pd.Series:
    codes, values = coded(ids)
    return recoded(codes, values.mask(values.isin(unreal))) if unreal else ids


def completed(ids: pd.Series, others: pd.Series) -> tuple[pd.Series, int]:
    """A row with no id gets the one that its other value has elsewhere, or else that value. And how many did."""
    (codes, values), (other, other_values) = coded(ids), coded(others)
    lacking = (codes < 0) & (other >= 0)
    if not lacking.any():
        return ids, 0
    known = evidence.only_values(other, codes)[other]
    codes = np.where(lacking, np.where(known >= 0, known, other.astype(np.int32) + len(values)), codes)
    return recoded(codes, pd.concat([values, other_values.mask(is_blank(other_values))])), int(lacking.sum())
