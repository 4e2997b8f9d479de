"""Reading whether customers agree to marketing, from a column such as "accepts_marketing"."""

import re

import numpy as np
import pandas as pd

from whyrec.data.column_names import columns_named_like, normalize_name

_BLANK = "none|null|na|nan|-|"
# These answer the column's question, so "Unsubscribed" reverses them.
_YES = (
    r"y|yes|t|true|x|1(\.0)?|on|active|accepted|agreed|given|granted|allowed|j|ja|jah|oui|si|sim|tak|kylla|ano|da"
    "|igen|evet|да|wahr|vrai|verdadero|vero|waar|sant|tosi|是|はい|[✓✔☑✅]"
)
_NO = (
    r"n|no|f|false|0(\.0)?|off|inactive|nein|nee|nej|nei|non|nao|nie|ei|ne|nu|nem|hayır|нет|falsch|faux|falso"
    f"|onwaar|falskt|epatosi|否|いいえ|[✗✘☐❌]|{_BLANK}"
)
# These mean the same under any name.
_AGREES = "subscribed|opt(ed)?in|consented"
_REFUSES = (
    "(un|not|non|never)subscribed|opt(ed)?out|not(given|optedin)|declined|denied|refused|rejected|pending|revoked"
    "|withdrawn|invalid|redacted|cleaned|bounced|suppressed"
)


def consent_columns(cells: pd.DataFrame) -> list[str]:
    """Return the columns that hold consent, by their names or, where those are vague, by their values."""
    plain, vague = (columns_named_like(list(cells), family) for family in ("consent", "newsletter"))
    return plain + [name for name in vague if name not in plain and _holds_answers(cells[name])]


def _holds_answers(column: pd.Series) -> bool:
    """Return whether half of the values are yes or no, or there are at most two, in any language.

    The status of a subscription, which may be to a product, needs "unsubscribed".
    """
    words = {word for word in map(_word, column.dropna().unique()) if not re.fullmatch(_BLANK, word)}
    if re.fullmatch("subscri.*status", normalize_name(str(column.name))):
        return "unsubscribed" in words
    return bool(words) and (len(words) <= 2 or 2 * len(unclear_answers(column)) <= len(words))


def _word(value: object) -> str:
    """Return a value without letter case or punctuation. A number or a sign such as a tick stays whole."""
    text = str(value).strip()
    return normalize_name(text) if re.search(r"[^\W\d_]", text) else text.rstrip("\ufe0f")


def _is_refusal(column: pd.Series) -> bool:
    return bool(columns_named_like([str(column.name)], "refusal"))


def _answer(value: object, is_refusal: bool) -> bool | None:
    """Return whether a value agrees to marketing, or None if it is neither yes nor no."""
    if is_refusal and re.fullmatch(r"\d{6,}.*", normalize_name(str(value))):
        # The date of an unsubscription.
        return False
    meanings = ((_YES, not is_refusal), (_NO, is_refusal), (_AGREES, True), (_REFUSES, False))
    return next((agrees for pattern, agrees in meanings if re.fullmatch(pattern, _word(value))), None)


def unclear_answers(column: pd.Series) -> list[str]:
    return [str(one) for one in column.dropna().unique() if _answer(one, _is_refusal(column)) is None]


def read_consent(columns: pd.DataFrame) -> np.ndarray:
    """Return 1 for each row that agrees to marketing, 0 if any column says no or is unclear, or else NaN.

    An empty cell is a box that was not ticked. In a column such as "unsubscribed", and in one that is empty
    throughout, it is no answer.
    """
    consents = np.full(len(columns), np.nan)
    for _, column in columns.dropna(axis=1, how="all").items():
        is_refusal = _is_refusal(column)
        meant = {value: float(bool(_answer(value, is_refusal))) for value in column.dropna().unique()}
        answers = column.astype(object).map(meant)
        consents = np.fmin(consents, answers.to_numpy(float, na_value=np.nan if is_refusal else 0))
    return consents


def latest_answers(answers: pd.DataFrame) -> pd.DataFrame:
    """Return each customer's last row of [customer, date, consents], by date and then by position."""
    return answers.sort_values("date", kind="stable").drop_duplicates("customer", keep="last")
