"""Importing a browser's files: what an upload form needs to know and to preview, and the job itself.

Only the uploaded bytes are read. Photos always come from a zip, so a path in a table reaches no other file.
"""

import io
import re
import secrets
import zipfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import pandas as pd
from pydantic import Field

from whyrec.data.dataset_info import DatasetInfo, Kind
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.importers import ranked_lists
from whyrec.importers.append_purchases import append_purchases
from whyrec.importers.import_purchases import SAMPLE_ROWS, import_purchases, read_and_check_purchases
from whyrec.importers.photos import image_decoding, photo_table
from whyrec.importers.sales import import_options
from whyrec.importers.tables import size_limits
from whyrec.importers.tables.header_detection import ExpectedHeader
from whyrec.importers.tables.size_limits import FILES, check_upload
from whyrec.importers.tables.sources import TABLES, Upload
from whyrec.importers.tables.table import first_rows
from whyrec.jobs.job import Job
from whyrec.metering.recorder import Listener
from whyrec.photos.import_photos import import_photos
from whyrec.photos.words.text_encoder import DEFAULT_TEXT_ENCODER, download_size
from whyrec.store.dataset_saving import check_name
from whyrec.store.files import is_forbidden
from whyrec.store.jobs import JobRecord

Files = Mapping[str, Upload | list[Upload]]

TABLE_SUFFIXES = [*TABLES, ".zip", ".item", ".user"]
PHOTO_SUFFIXES = image_decoding.SUFFIXES
UPLOAD_LIMITS = size_limits.SUMMARY
TEXT_ENCODER_DOWNLOAD = download_size(DEFAULT_TEXT_ENCODER)
# The roles that the columns of each kind of table play.
SALES_ROLES = import_options.SALES_ROLES
OPTIONAL_SALES_ROLES = import_options.OPTIONAL_ROLES
PHOTO_ROLES = photo_table.PHOTO_ROLES
LIST_ROLES = ranked_lists.ROLES


def _uploads_by_argument(files: Files) -> list[tuple[str, Upload]]:
    """List every upload, each with the name of the importer's argument that it is for."""
    as_lists = {argument: sent if isinstance(sent, list) else [sent] for argument, sent in files.items()}
    return [(argument, one) for argument, sent in as_lists.items() for one in sent]


def preview_table(upload: Upload, roles: Sequence[str], encoding: str) -> pd.DataFrame:
    """Return an upload's first rows as text, under the header that best names `roles`."""
    check_upload(upload)
    return first_rows(upload, ExpectedHeader(roles), encoding)


def guess_photo_columns(header: list[str]) -> dict[str, str]:
    """Return {role: column} for the roles that a photo table's header has a usual name for."""
    return photo_table.photo_columns(header, {}, "The table")


def preview_purchases(files: Files, **options: Any) -> PurchaseData:
    """Return the dataset that `ImportUpload` would store, or that of a long table's first rows."""
    for _, upload in _uploads_by_argument(files):
        check_upload(upload)
    arguments: dict[str, Any] = {**files, **options}
    return read_and_check_purchases("preview", **arguments, max_rows=SAMPLE_ROWS)


def preview_append(dataset: str, files: Files, **options: Any) -> DatasetInfo:
    """Return the summary that a dataset would have if `ImportUpload` appended these files."""
    for _, upload in _uploads_by_argument(files):
        check_upload(upload)
    arguments: dict[str, Any] = {**files, **options}
    return append_purchases(dataset, **arguments, dry_run=True)


class ImportUpload(Job[None]):
    """Import a browser's files under the dataset's `name`.

    `files` and `options` are arguments of the importer, and `images` is one zip, or the photos themselves.
    The files reach the worker in the job's folder, at `paths`. Make one with `from_files`, which checks them.
    """

    lane = "import"
    token: str
    kind: Kind
    name: str
    paths: dict[str, Any]
    options: dict[str, Any]
    contents: dict[str, bytes] = Field({}, exclude=True, repr=False)

    @classmethod
    def from_files(
        cls, kind: Kind, name: str, files: Files, images: Sequence[Upload] = (), **options: Any
    ) -> Self:
        """Check the name and the uploads, and return the job that imports them."""
        check_name(name)
        archives = [upload for upload in images if upload.suffix.lower() == ".zip"]
        if archives and len(images) > 1:
            raise DataError("Upload either one zip of photos, or the photos themselves.")
        if len(images) > FILES:
            raise DataError(f"That is {len(images):,} files, and the limit is {FILES:,}. Use whyrec import.")
        if archives:
            files = {**files, "images": archives[0]}
        paths, contents = dict[str, Any](), {}
        for number, (argument, upload) in enumerate(_uploads_by_argument(files)):
            check_upload(upload)
            contents[path := f"{number}/{_safe_file_name(upload.name)}"] = upload.content
            paths[argument] = [*paths.get(argument, ()), path] if isinstance(files[argument], list) else path
        if kind == "photos" and not archives:
            with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
                for upload in images:
                    archive.writestr(upload.name, upload.content)
            paths["images"], contents["photos.zip"] = "photos.zip", zipped.getvalue()
        token = secrets.token_hex(8)
        return cls(token=token, kind=kind, name=name, paths=paths, options=options, contents=contents)

    @cached_property
    def id(self) -> str:
        return self.token

    @property
    def dataset_name(self) -> str:
        return self.name

    def write_inputs(self, record: JobRecord) -> None:
        for path, content in self.contents.items():
            with record.new_file(record.uploads / path) as file:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)

    def work(self, record: JobRecord, listener: Listener) -> None:
        folder = record.uploads
        arguments: dict[str, Any] = self.options | {
            argument: [folder / one for one in path] if isinstance(path, list) else folder / path
            for argument, path in self.paths.items()
        }

        def progress(stage: str, done: float) -> None:
            listener({"stage": stage, "done": done})

        progress("Reading the table", 0)
        if self.kind == "photos":
            import_photos(self.name, **arguments, progress=progress)
        elif arguments.pop("append", False):
            append_purchases(self.name, **arguments)
        else:
            import_purchases(self.name, **arguments)


def _safe_file_name(name: str) -> str:
    """Return a name that is safe on any disk, and near enough to the user's own to be known in a message."""
    without_folders = name.replace("\\", "/").rpartition("/")[2]
    safe = re.sub(r"[^\w .-]|^[. ]", "_", without_folders[-60:]) or "upload"
    return f"_{safe.rstrip('. ')}" if is_forbidden(safe) else safe
