"""The edits that someone has made so far, in steps that can be taken back."""

from dataclasses import dataclass

from whyrec.purchases.what_if.clause_edits import ClauseEdit
from whyrec.purchases.what_if.edits import Edit

AnyEdit = Edit | ClauseEdit


@dataclass(frozen=True)
class EditHistory:
    """A step is the edits that were made together, and that one undo takes back."""

    steps: tuple[tuple[AnyEdit, ...], ...] = ()

    def after(self, *edits: AnyEdit) -> "EditHistory":
        return EditHistory((*self.steps, edits))

    def undone(self) -> "EditHistory":
        return EditHistory(self.steps[:-1])

    @property
    def made(self) -> list[AnyEdit]:
        return [edit for step in self.steps for edit in step]

    @property
    def customer_edits(self) -> tuple[Edit, ...]:
        return tuple(edit for edit in self.made if isinstance(edit, Edit))

    @property
    def clause_edits(self) -> tuple[ClauseEdit, ...]:
        return tuple(edit for edit in self.made if isinstance(edit, ClauseEdit))
