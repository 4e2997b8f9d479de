"""Reading whether customers agree to marketing, from a column such as "accepts_marketing"."""

import re

import pandas as pd

from whyrec.data.column_names import columns_named_like, normalize_name

_YES = "y|yes|t|true|x|1|10|on|ja|oui|si|sim|tak|subscribed|optedin|optin|consented|accepted|granted|active"
_NO = (
    "n|no|f|false|0|00|off|nein|nee|nej|nei|non|nao|nie|(un|not|non|never)subscribed|optedout|optout|declined|pending"
    "|revoked|withdrawn|invalid|redacted|cleaned|bounced|suppressed|none|null|na|nan|"
)


def consent_columns(cells: pd.DataFrame) -> list[str]:
    """Return the columns that hold consent, by their names or, where those are vague, by their values."""
    vague = [name for name in columns_named_like(list(cells), "newsletter") if _holds_answers(cells[name])]
    return [
        name for family in ("consent", "refusal") for name in columns_named_like(list(cells), family)
    ] + vague


def _holds_answers(column: pd.Series) -> bool:
    """Return whether half of the values are yes or no, and the rest words. A status needs "unsubscribed"."""
    words, unclear = {normalize_name(str(one)) for one in column.dropna().unique()}, unclear_answers(column)
    if normalize_name(str(column.name)).endswith("status"):
        return "unsubscribed" in words
    return 2 * len(unclear) <= len(words - {"none", "null", "na", "nan", ""}) and not re.search(
        r"\d", "".join(unclear)
    )


def _answer(value: object, is_refusal: bool) -> bool | None:
    """Return whether a value agrees to marketing, or None if it is neither yes nor no."""
    word = normalize_name(str(value))
    if is_refusal and re.fullmatch(r"\d{6,}.*|unsubscribed|optedout", word):
        # The date of an unsubscription.
        return False
    if is_refusal and word == "subscribed":
        return True
    return not is_refusal if re.fullmatch(_YES, word) else is_refusal if re.fullmatch(_NO, word) else None


def _answers(column: pd.Series) -> dict[object, bool | None]:
    is_refusal = bool(columns_named_like([str(column.name)], "refusal"))
    return {value: _answer(value, is_refusal) for value in column.dropna().unique()}


def unclear_answers(column: pd.Series) -> list[str]:
    return [str(value) for value, answer in _answers(column).items() if answer is None]


def read_consent(column: pd.Series) -> pd.Series:
    """Return whether each row agrees to marketing. An empty cell is a box that was not ticked.

    In a column such as "unsubscribed", and in one that is empty throughout, an empty cell is no answer.
    """
    answers = column.astype(object).map(_answers(column)).astype("boolean")
    is_silent = answers.isna().all() or columns_named_like([str(column.name)], "refusal")
    return answers if is_silent else answers.fillna(False)


def latest_answers(answers: pd.DataFrame) -> pd.DataFrame:
    """Return each customer's last row of [customer, date, consents], by date and then by position."""
    return answers.sort_values("date", kind="stable").drop_duplicates("customer", keep="last")
