"""Finding the image that a table's row names, in a folder or in a zip."""

import io
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

from whyrec.errors import DataError
from whyrec.importers.photos.image_decoding import PhotoTooLargeError
from whyrec.importers.tables.size_limits import PHOTO_BYTES

# The image of this name, or None where there is none.
ImageFinder = Callable[[str], Path | IO[bytes] | None]


def _fold_case(name: str) -> str:
    """Ignore letter case, as Windows and macOS do, and macOS's own way of spelling accents."""
    return unicodedata.normalize("NFC", name).casefold()


def _path_parts(name: str) -> tuple[str, ...]:
    return tuple(part for part in _fold_case(name).replace("\\", "/").split("/") if part not in ("", "."))


@contextmanager
def open_images(place: Path) -> Iterator[ImageFinder]:
    """Open a folder or a zip, and yield a function that finds an image in it by name."""
    if place.is_dir():
        yield _caseless_folder_finder(place)
        return
    try:
        archive = zipfile.ZipFile(place)
    except (OSError, zipfile.BadZipFile, NotImplementedError) as error:
        raise DataError(f"{place.name} is neither a folder nor a whole zip file.") from error
    with archive:
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise DataError(f"{place.name} has a password. Zip the photos again without one.")
        yield _zip_finder(archive)


def _caseless_folder_finder(base: Path) -> ImageFinder:

    @cache
    def listing(folder: Path) -> dict[str, Path]:
        return {_fold_case(file.name): file for file in folder.glob("*")}

    def find(name: str) -> Path | None:
        try:
            path = base / name.replace("\\", "/")
            return path if path.is_file() else listing(path.parent).get(_fold_case(path.name))
        except (OSError, ValueError):
            return None

    return find


def _zip_finder(archive: zipfile.ZipFile) -> ImageFinder:
    """Return a function that reads an image from a zip, by its path or the end of its path.

    Nothing is unpacked, so no name in the table or in the zip is ever used as a path on this machine.
    The zip may have folders above the table's paths, or the table's paths may have folders above the zip's.
    """
    whole = {_path_parts(member.filename): member for member in archive.infolist() if not member.is_dir()}
    by_ending: dict[tuple[str, ...], list[zipfile.ZipInfo]] = {}
    for parts, member in whole.items():
        for start in range(max(1, len(parts) - 8), len(parts)):
            by_ending.setdefault(parts[start:], []).append(member)

    def find(name: str) -> IO[bytes] | None:
        parts = _path_parts(name)
        endings = (parts[start:] for start in range(len(parts)))
        member = next((whole[ending] for ending in endings if ending in whole), None)
        if parts not in whole and len(deeper := by_ending.get(parts, [])) == 1:
            member = deeper[0]
        if member is None:
            return None
        if member.file_size > PHOTO_BYTES:
            raise PhotoTooLargeError(f"{name} is over {PHOTO_BYTES // 10**6} MB.")
        try:
            with archive.open(member) as file:
                return io.BytesIO(file.read(PHOTO_BYTES))
        except (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
            raise DataError(f"{name} cannot be unpacked.") from error

    return find
