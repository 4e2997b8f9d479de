"""The edits that someone has made so far, in steps that can be taken back."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from whyrec.errors import SettingError
from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.purchases.what_if.customer_edits import Edit

AnyEdit = Edit | ClauseEdit
_STEP = TypeAdapter(
    tuple[Annotated[AnyEdit, Field(union_mode="left_to_right")], ...], config=ConfigDict(extra="forbid")
)


def _stated(edit: AnyEdit) -> dict[str, object]:
    return {name: value for name, value in vars(edit).items() if value not in ("", None)}


@dataclass(frozen=True)
class EditHistory:
    """A step is the edits that were made together, and that one undo takes back."""

    steps: tuple[tuple[AnyEdit, ...], ...] = ()

    def after(self, *edits: AnyEdit) -> "EditHistory":
        return EditHistory((*self.steps, edits))

    def undone(self) -> "EditHistory":
        return EditHistory(self.steps[:-1])

    def to_texts(self) -> list[str]:
        """A short text for each step, for a link."""
        return [json.dumps(list(map(_stated, step)), separators=(",", ":")) for step in self.steps]

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> "EditHistory":
        try:
            return cls(tuple(map(_STEP.validate_json, texts)))
        except ValidationError:
            raise SettingError("They cannot be read, and may have been cut short.") from None

    @property
    def made(self) -> list[AnyEdit]:
        return [edit for step in self.steps for edit in step]

    @property
    def customer_edits(self) -> tuple[Edit, ...]:
        return tuple(edit for edit in self.made if isinstance(edit, Edit))

    @property
    def clause_edits(self) -> tuple[ClauseEdit, ...]:
        return tuple(edit for edit in self.made if isinstance(edit, ClauseEdit))
