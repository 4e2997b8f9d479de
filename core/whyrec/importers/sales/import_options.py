"""The roles of columns, how a user's files are to be read, and the log that an import keeps."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from whyrec.data.column_names import RoleColumns
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import Message, Remedy
from whyrec.store.corrections.erased_ids import ErasedIds

SALES_ROLES = ("customer", "item", "date")
OPTIONAL_ROLES = (
    "item_name",
    "quantity",
    "quantity_returned",
    "price",
    "status",
    "order",
    "email",
    "customer_name",
    "size",
    "consent",
)
ATTRIBUTE_ROLES = ("items_id", "name", "customers_id")
ALL_ROLES = (*SALES_ROLES, *OPTIONAL_ROLES, *ATTRIBUTE_ROLES)


@dataclass(frozen=True)
class ImportOptions:
    """How to read the files: the arguments of `import_purchases`, and what an earlier import inferred.

    `formats` is that of the earlier `Reading`. `inherited` names the arguments and roles that come from it,
    and so may be doubted. `dataset` is the one that the files are added to, if any.
    """

    columns: RoleColumns = field(default_factory=dict)
    dayfirst: bool | None = None
    encoding: str = "utf-8"
    keep: Sequence[str] | None = None
    guests: str | None = None
    charges: Sequence[str] | None = None
    keep_outliers: bool = False
    max_rows: int | None = None
    formats: Mapping[str, Any] = field(default_factory=dict)
    inherited: Collection[str] = ()
    dataset: PurchaseData | None = None
    erased: ErasedIds = field(default_factory=ErasedIds)


@dataclass
class ImportLog:
    """What an import has chosen, left out and doubted so far. It becomes the summary and its `Reading`."""

    columns: dict[str, list[str]] = field(default_factory=dict)
    why: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    formats: dict[str, Any] = field(default_factory=dict)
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
