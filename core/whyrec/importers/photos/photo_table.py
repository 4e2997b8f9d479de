"""From a user's photo table to the rows, images and embeddings of a photo dataset."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.data import column_names
from whyrec.data.photo_data import MEASURE_COLUMNS, ROW_ORDER, SPLITS
from whyrec.errors import DataError
from whyrec.importers.photos.image_decoding import SUFFIXES, PhotoTooLargeError, open_photo
from whyrec.importers.photos.image_lookup import ImageFinder
from whyrec.importers.photos.pixel_measures import measure_photo
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.sources import Source
from whyrec.importers.tables.table import FilteredTable, read_table
from whyrec.importers.tables.value_parsing import as_ids

PHOTO_ROLES = ("user", "item", "photo")
_SPLIT_NAMES = {"training": "train", "val": "validation", "valid": "validation", "dev": "validation"}


def photo_columns(header: list[str], given: column_names.RoleColumns, label: str) -> dict[str, str]:
    """Return {role: column} for the roles that a photo table has, as `given` or by their usual names."""
    named = {role: column_names.require_columns(names, header, label) for role, names in given.items()}
    free = [name for name in header if [name] not in named.values()]
    roles = (*PHOTO_ROLES, "split")
    options = {role: named.get(role, column_names.candidate_columns(free, role)) for role in roles}
    return {role: names[0] for role, names in options.items() if names}


def read_photo_table(
    source: Source, columns: Mapping[str, str] | None, encoding: str = "utf-8"
) -> tuple[FilteredTable, int]:
    """Return a photo table's usable rows, and the number of its filled rows, among which they are indexed."""
    roles = PHOTO_ROLES
    given = column_names.parse_role_columns(columns, (*roles, "split"))
    file = read_table(source, ExpectedHeader(roles, given), encoding)
    found = photo_columns(file.header, given, file.label)
    for role in roles:
        if role not in found:
            raise column_names.missing_column_error(file.label, role, file.header, file.headless)
    if len(set(found.values())) < len(found):
        raise DataError(f"{file.label}: one column cannot play two roles ({found}). Name each role's column.")
    table = file.texts(found)
    table = table.rename(columns=lambda name: name.casefold().replace("license", "licence"))
    table = table.loc[:, ~table.columns.duplicated()].rename(columns={"file": "file (column)"})
    usable = FilteredTable(table.astype("str").assign(**{role: as_ids(table[role]) for role in roles}))
    for role in roles:
        usable.drop(usable.table[role].isna(), f"with no {role}")
    usable.table = usable.table.sort_values(ROW_ORDER, kind="stable")
    usable.drop(usable.table.duplicated(ROW_ORDER), "repeating another row")
    if (shared := usable.table["photo"].duplicated()).any():
        photo = usable.table["photo"][shared].iloc[0]
        raise DataError(f"Photo {photo!r} is listed under two users or items. Give each photo one row.")
    if "split" in table:
        split = usable.table["split"].str.casefold().replace(_SPLIT_NAMES).fillna("")
        if len(wrong := split[~split.isin(SPLITS)]):
            raise DataError(f"The split column holds {wrong.iloc[0]!r}. Use train, validation or test.")
        usable.table = usable.table.assign(split=split)
    return usable, len(table)


def read_embeddings(source: str | Path | np.ndarray, rows: int, kept: np.ndarray) -> np.ndarray:
    """Return the rows `kept` of a [rows, n] array or .npy file, as float32 unless it is float16."""
    try:
        array = np.load(source, mmap_mode="r") if isinstance(source, str | Path) else np.asarray(source)
    except (OSError, ValueError, EOFError) as error:
        name = Path(source).name if isinstance(source, str | Path) else "the embeddings"
        raise DataError(f"Cannot read {name} as a .npy array. Write it with numpy.save.") from error
    is_matrix = isinstance(array, np.ndarray) and array.ndim == 2
    if not is_matrix or array.dtype.kind not in "fiub" or not array.size:
        raise DataError("Embeddings must be one array of numbers, with a row for each photo.")
    if len(array) != rows:
        raise DataError(
            f"The table has {rows:,} rows but the embeddings have {len(array):,}. They must match."
        )
    vectors = np.asarray(array[kept], np.float16 if array.dtype == np.float16 else np.float32)
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise DataError(f"Embedding {kept[finite.argmin()] + 1:,} holds NaN or infinity. Mend or remove it.")
    return vectors


def copy_images(
    photos: pd.Series, find_image: ImageFinder, target: Path, progress: Callable[[str, float], None]
) -> pd.DataFrame:
    """Store an upright, small copy of each photo under `target`, and return each one's `file` or `fault`.

    The table also has each copy's `MEASURE_COLUMNS`. An id with no suffix finds ID.jpg, ID.png and the like.
    """
    (target / "photos").mkdir()
    rows: list[tuple[str | None, str | None]] = []
    measures = np.full((len(photos), len(MEASURE_COLUMNS)), np.nan, np.float32)
    for number, photo in enumerate(photos):
        if number % 16 == 0:
            progress("Reading photos", number / len(photos))
        try:
            names = (photo, *(f"{photo}.{suffix}" for suffix in SUFFIXES))
            source = next(filter(None, map(find_image, names)), None)
            image = open_photo(source) if source else None
        except DataError as error:
            rows.append((None, "too large" if isinstance(error, PhotoTooLargeError) else "unreadable"))
            continue
        if image is None:
            rows.append((None, "missing"))
            continue
        file = f"photos/{number}.webp"
        image.save(target / file, quality=90, method=2)
        rows.append((file, None))
        measures[number] = measure_photo(image)
    copies = pd.DataFrame(rows, photos.index, ["file", "fault"], dtype="str")
    return copies.join(pd.DataFrame(measures, photos.index, MEASURE_COLUMNS))
