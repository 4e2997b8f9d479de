"""Finding a table's header below any title rows, or that it has none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from whyrec.data import column_names

TITLE_LINES = 30
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ TZ+-]*")


def is_number_or_date(cell: str) -> bool:
    return bool(_NUMBER_OR_DATE.fullmatch(cell.strip()))


@dataclass(frozen=True)
class ExpectedHeader:
    """The roles that a header should name, by their usual names or as the user has `given` them."""

    roles: Sequence[str]
    given: column_names.RoleColumns = field(default_factory=dict)

    def columns_by_role(self, cells: Sequence[str]) -> dict[str, str]:
        """Return the normalized name of the cell that names each role, for the roles that `cells` name."""
        found = {}
        for role in self.roles:
            names = [name for name in self.given.get(role, ()) if not name.isdecimal()]
            columns = [column for name in names for column in column_names.find_columns(name, cells)]
            columns = columns or column_names.candidate_columns(cells, role)
            if role == "item" and len(self.roles) > 1:
                columns = columns or column_names.columns_named_like(cells, "item_name")
            if columns:
                found[role] = column_names.normalize_name(columns[0])
        return found

    def table_fit(self, header: Sequence[str], title: str) -> tuple[int, bool]:
        """Score a sheet or a file: the roles that it names, and whether its title starts with the one role.

        An attribute table's one role is in the sales too, so only its title tells it from them.
        """
        starts = [column_names.normalize_name(title)[:length] for length in range(3, 12)]
        titled = len(self.roles) == 1 and bool(column_names.candidate_columns(starts, self.roles[0]))
        return self.fit(header)[0], titled

    def fit(self, cells: Sequence[str]) -> tuple[int, int]:
        """Score a row as the header: return how many roles it names, and how many of its cells are filled."""
        filled = [cell for cell in cells if cell.strip()]
        # A title may name a role, but it does so in one cell.
        alone = len(filled) == 1 and len(self.roles) > 1
        return 0 if alone else len(self.columns_by_role(filled)), len(filled)

    def header(self, rows: Sequence[Sequence[str]]) -> tuple[int, list[str] | None]:
        """Return the row at which the table starts, and its names, which are None if that row holds data.

        It is the first row that names the most roles, in the most cells.
        """
        fits = [self.fit(row) for row in rows]
        named, width = max(fits)
        start = fits.index((named, width))
        sure = named >= min(2, len(self.roles))
        if not sure and (not named or any(map(is_number_or_date, rows[start]))):
            start = next(row for row, (_, filled) in enumerate(fits) if filled > width / 2 or not width)
        cells = [cell.strip() for cell in rows[start]]
        numbered = [cell for cell in cells if cell] == [str(place) for place in range(fits[start][1])]
        by_position = len(self.roles) == 1 and any(map(str.isdecimal, self.given.get(self.roles[0], ())))
        is_data = not sure and not numbered and (by_position or any(map(is_number_or_date, cells)))
        return start, None if is_data else cells
