"""What is known of a dataset without loading it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from whyrec.errors import Message, Wording

Kind = Literal["photos", "purchases"]
BUILTIN_NAMES = ("restaurants", "flowers", "giftshop")


@dataclass(frozen=True)
class Reading:
    """How an import understood its files.

    Attributes:
        columns: Each role's column, its several columns, or "" where the user said that there is none.
        why: The reason for each role's column.
        options: The other arguments that read a later file in the same way.
        first: The first day of the purchases, or "" for an added file that has none.
        last: The last day of the purchases, or "".
        rows: The rows of sales that were read.
        other_lines: The lines that were no rows, such as titles, counted by kind.
        statuses: The rows of each status.
        kept_statuses: The statuses that count as purchases.
        examples: A few lines for each reason for leaving out rows of sales.
        warnings: Sentences, each with its remedy.
        sample: Whether a dry run read only the first rows, which all of this is then about.
        formats: What was inferred of the values, such as the decimal mark and the statuses that were seen.
            Later files are held to it.
        added: For an added file, its "new purchases", "purchases taken back", "new returns", "new customers"
            and "new items".
        warning_parts: Each warning's text and remedies apart, from which the command and the dashboard word
            it in their own terms.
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
    formats: dict[str, Any] = field(default_factory=dict)
    added: dict[str, int] = field(default_factory=dict)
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
    """A dataset's summary, which is known without loading its tables.

    Attributes:
        name: What the dataset is called.
        kind: "photos" or "purchases".
        fingerprint: A hash of its content.
        counts: Its numbers of purchases or photos, of customers or users, and of items.
        left_out: The rows that the import skipped, counted by reason.
        user_word: What pages call a user.
        item_word: What pages call an item.
        encoder: The image encoder that embedded its photos, unless they came with embeddings.
        simulated: Whether its users are made up.
        caveat: What to bear in mind wherever it is shown, such as that no model can learn from it.
        credit: Where it comes from.
        notes: Counts of what was kept, but is incomplete.
        settings: Its defaults for every model, such as the window.
        reading: How its files were understood. It is None for photos, for built-in datasets and for those
            that an earlier release stored.
        text_encoder: The model that gives its photos words, if they have any.
        pooled: Whether its photos' subject is the encoder's own pooled output. If not, it is the mean of the
            encoder's last feature map.
        appended_to: The fingerprint that it had before the last file was added, if one was.
        last_sale: The day of its last purchase. It is "" for photos, for built-in datasets and for those that
            an earlier release stored.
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
    appended_to: str = field(default="", compare=False, repr=False)
    last_sale: str = field(default="", compare=False, repr=False)

    @property
    def is_builtin(self) -> bool:
        """Whether it ships with whyrec, and so cannot be changed or deleted."""
        return self.name in BUILTIN_NAMES

    def __post_init__(self) -> None:
        if isinstance(self.reading, dict):
            object.__setattr__(self, "reading", Reading(**self.reading))
