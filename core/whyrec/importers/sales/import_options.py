"""The roles of columns, what the user has said about their files, and the log that an import keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from whyrec.data.column_names import RoleColumns
from whyrec.errors import Message, Remedy

SALES_ROLES = ("customer", "item", "date")
OPTIONAL_ROLES = ("item_name", "quantity", "price", "status", "order", "email")
ATTRIBUTE_ROLES = ("items_id", "name", "customers_id")
ALL_ROLES = (*SALES_ROLES, *OPTIONAL_ROLES, *ATTRIBUTE_ROLES)


@dataclass(frozen=True)
class ImportOptions:
    """The arguments of `import_purchases` that say how to read the files, and a limit on their rows."""

    columns: RoleColumns = field(default_factory=dict)
    dayfirst: bool | None = None
    encoding: str = "utf-8"
    keep: Sequence[str] | None = None
    guests: str | None = None
    keep_outliers: bool = False
    max_rows: int | None = None


@dataclass
class ImportLog:
    """What an import has chosen, left out and doubted so far. It becomes the summary and its `Reading`."""

    columns: dict[str, list[str]] = field(default_factory=dict)
    why: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    statuses: dict[str, int] = field(default_factory=dict)
    kept_statuses: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    examples: dict[str, list[str]] = field(default_factory=dict)
    notes: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def choose(self, role: str, columns: Sequence[str], why: str) -> None:
        self.columns[role], self.why[role] = list(columns), why

    def warn(self, *parts: str | Remedy) -> None:
        self.warnings.append(Message(*parts))

    def note(self, count: int, what: str) -> None:
        """Count something that was kept but is incomplete, unless the count is 0."""
        if count:
            self.notes[what] = self.notes.get(what, 0) + int(count)
