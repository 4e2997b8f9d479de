"""The edits that someone has made so far, in steps that can be taken back."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from types import UnionType
from typing import Annotated

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from whyrec import ClauseEdit, Edit, SettingError

AnyEdit = Edit | ClauseEdit
_STEP = TypeAdapter(
    tuple[Annotated[AnyEdit, Field(union_mode="left_to_right")], ...], config=ConfigDict(extra="forbid")
)


def _filled_fields(edit: AnyEdit) -> dict[str, object]:
    """Return an edit's fields, without the empty ones."""
    return {name: value for name, value in vars(edit).items() if value not in ("", None)}


@dataclass(frozen=True)
class EditHistory:
    """The edits made so far, in steps. A step is the edits that one undo takes back."""

    steps: tuple[tuple[AnyEdit, ...], ...] = ()

    def after(self, *edits: AnyEdit) -> "EditHistory":
        """Return the history with one more step."""
        return EditHistory((*self.steps, edits))

    def undone(self) -> "EditHistory":
        """Return the history without its last step."""
        return EditHistory(self.steps[:-1])

    def without(self, kind: type | UnionType) -> "EditHistory":
        """Return the history without the edits of one type."""
        steps = (tuple(edit for edit in step if not isinstance(edit, kind)) for step in self.steps)
        return EditHistory(tuple(filter(None, steps)))

    def to_texts(self) -> list[str]:
        """Return a short JSON text for each step, for a link."""
        return [json.dumps(list(map(_filled_fields, step)), separators=(",", ":")) for step in self.steps]

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> "EditHistory":
        """Read a history from the texts that `to_texts` gave."""
        try:
            return cls(tuple(map(_STEP.validate_json, texts)))
        except ValidationError:
            raise SettingError("They cannot be read, and may have been cut short.") from None

    @property
    def made(self) -> list[AnyEdit]:
        """Every edit, in order."""
        return [edit for step in self.steps for edit in step]

    @property
    def customer_edits(self) -> tuple[Edit, ...]:
        return tuple(edit for edit in self.made if isinstance(edit, Edit))

    @property
    def clause_edits(self) -> tuple[ClauseEdit, ...]:
        return tuple(edit for edit in self.made if isinstance(edit, ClauseEdit))
