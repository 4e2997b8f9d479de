"""How large a file may be. The limits on tables and archives hold for uploads only."""

import gzip
import zipfile
import zlib
from contextlib import suppress

from whyrec.errors import DataError
from whyrec.importers.tables.sources import PARQUET, WORKBOOKS, Upload

# Streamlit enforces this one, by server.maxUploadSize in app/.streamlit/config.toml.
UPLOAD_MEGABYTES = 1024
UNPACKED_BYTES = 4 * 10**9
FILES = 200_000
PIXELS = 250_000_000
PHOTO_BYTES = 200 * 10**6
_DAMAGE = (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error)

SUMMARY = (
    f"An upload may have {UPLOAD_MEGABYTES // 1024} GB, unpack to {UNPACKED_BYTES // 10**9} GB and hold "
    f"{FILES:,} files, and a photo {PIXELS // 10**6} megapixels. The command line takes larger data."
)


def check_upload(upload: Upload) -> None:
    """Refuse a file that would unpack beyond the limits, without holding any of it unpacked."""
    try:
        files, size = _unpacked_size(upload)
    except _DAMAGE as error:
        raise DataError(f"Cannot read {upload.name}: it is cut off, or not what its name says.") from error
    if files > FILES:
        raise DataError(
            f"{upload.name} holds {files:,} files, and the limit is {FILES:,}. Use whyrec import."
        )
    if size > UNPACKED_BYTES:
        raise DataError(f"{upload.name} unpacks to over {UNPACKED_BYTES / 1e9:g} GB. Use whyrec import.")


def _unpacked_size(upload: Upload) -> tuple[int, int]:
    """Return how many files an upload holds, and about how many bytes it unpacks to."""
    stream, suffix = upload.open("rb"), upload.suffix.lower()
    if suffix in PARQUET:
        from pyarrow.parquet import read_metadata

        about = read_metadata(stream)
        stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        return 1, max(stored, 8 * about.num_rows * about.num_columns)
    if suffix == ".gz":
        # A gzip's own record of its size wraps at 4 GiB, so it has to be counted.
        return 1, gzip.GzipFile(fileobj=stream).seek(UNPACKED_BYTES + 1)
    # A workbook is a zip too.
    if suffix == ".zip" or zipfile.is_zipfile(stream):
        archive = zipfile.ZipFile(stream)
        members = archive.infolist()
        size = sum(member.file_size for member in members)
        # The tables in a zip are read too, and some of them are packed in their turn.
        for member in members if suffix == ".zip" else ():
            if size <= UNPACKED_BYTES and member.filename.lower().endswith((".gz", *WORKBOOKS, *PARQUET)):
                with suppress(*_DAMAGE, RuntimeError):
                    size += _unpacked_size(Upload(member.filename, archive.read(member)))[1]
        return len(members), size
    return 1, len(upload.content)
