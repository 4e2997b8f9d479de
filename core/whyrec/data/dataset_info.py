"""What is known of a dataset without loading it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from whyrec.errors import Message, Wording

Kind = Literal["photos", "purchases"]


@dataclass(frozen=True)
class Reading:
    """How an import understood its files.

    `columns` has each role's column, its several columns, or "" where the user said there is none, and `why`
    the reason. `options` are the other arguments that read a later file in the same way. `first` and `last`
    are the purchases' dates. The sales have so many `rows`, and `other_lines` beside them. `statuses` counts
    the rows by status, and `kept_statuses` are those of purchases. `examples` has a few lines for each reason
    in the summary's `left_out`. With `sample`, all this is about the first rows only.

    `warnings` are sentences for a caller in Python. `warning_parts` has the parts of those that were given as
    a `Message`, so that the command and the dashboard can word their remedies anew.
    """

    columns: dict[str, str | list[str]]
    why: dict[str, str]
    options: dict[str, Any]
    first: str
    last: str
    rows: int
    other_lines: dict[str, int]
    statuses: dict[str, int]
    kept_statuses: list[str]
    examples: dict[str, list[str]]
    warnings: list[str]
    sample: bool
    warning_parts: dict[str, list[Any]] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        parts = {str(warning): warning.parts for warning in self.warnings if isinstance(warning, Message)}
        object.__setattr__(self, "warning_parts", self.warning_parts | parts)
        object.__setattr__(self, "warnings", list(map(str, self.warnings)))

    def worded_warnings(self, wording: Wording) -> list[str]:
        """Return the warnings with each remedy in another wording, such as the command's flags."""
        return [Message(*self.warning_parts.get(text, [text])).worded(wording) for text in self.warnings]


@dataclass(frozen=True)
class DatasetInfo:
    """`fingerprint` hashes the content. `left_out` counts the rows that the import skipped, by reason.

    `notes` counts what was kept but is incomplete. `settings` are this dataset's defaults for every model.
    Imported purchases have a `reading`, unless an earlier release stored them. Photos have words if they have
    a `text_encoder`. Without `pooled`, their subject is the mean of the encoder's last feature map.
    """

    name: str
    kind: Kind
    fingerprint: str
    counts: dict[str, int] = field(hash=False)
    left_out: dict[str, int] = field(default_factory=dict, hash=False)
    user_word: str = "user"
    item_word: str = "item"
    encoder: str | None = None
    simulated: bool = False
    caveat: str = ""
    credit: str = ""
    notes: dict[str, int] = field(default_factory=dict, hash=False)
    settings: dict[str, int] = field(default_factory=dict, hash=False)
    reading: Reading | None = field(default=None, compare=False, repr=False)
    text_encoder: str | None = None
    pooled: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.reading, dict):
            object.__setattr__(self, "reading", Reading(**self.reading))
