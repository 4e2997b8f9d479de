"""Importing a browser's files in the worker.

Only the uploaded bytes are read. Photos always come from a zip, so a path in a table reaches no other file.
"""

import re
import secrets
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

from whyrec.data.dataset_info import Kind
from whyrec.data.purchase_data import PurchaseData
from whyrec.errors import DataError
from whyrec.importers.advice import addressing
from whyrec.importers.append_purchases import append_purchases
from whyrec.importers.import_purchases import SAMPLE_ROWS, import_purchases, understand
from whyrec.importers.tables.size_limits import FILES, check_upload
from whyrec.importers.tables.sources import Upload
from whyrec.jobs import queue
from whyrec.metering.recorder import Listener
from whyrec.photos.import_photos import import_photos
from whyrec.store import windows
from whyrec.store.datasets import check_name
from whyrec.store.paths import folder, scratch_folder

Files = Mapping[str, Upload | list[Upload]]


def _each(files: Files) -> list[tuple[str, Upload]]:
    return [
        (argument, one)
        for argument, sent in files.items()
        for one in (sent if isinstance(sent, list) else [sent])
    ]


def preview_purchases(files: Files, **options: Any) -> PurchaseData:
    """A dry run: the dataset that `request_import` would store, or that of a long table's first rows."""
    for _, upload in _each(files):
        check_upload(upload)
    arguments: dict[str, Any] = {**files, **options}
    return understand("preview", **arguments, most=SAMPLE_ROWS)


def request_import(
    kind: Kind, name: str, files: Files, images: Sequence[Upload] = (), **options: Any
) -> queue.Job:
    """`files` and `options` are arguments of the importer. `images` is one zip, or the photos themselves."""
    check_name(name)
    archives = [upload for upload in images if upload.suffix.lower() == ".zip"]
    if archives and len(images) > 1:
        raise DataError("Upload either one zip of photos, or the photos themselves.")
    if len(images) > FILES:
        raise DataError(f"That is {len(images):,} files, and the limit is {FILES:,}. Use whyrec import.")
    if archives:
        files = {**files, "images": archives[0]}
    for _, upload in _each(files):
        check_upload(upload)

    job_id, paths = secrets.token_hex(8), dict[str, Any]()
    with scratch_folder() as scratch:
        (staged := scratch / "files").mkdir()
        for number, (argument, upload) in enumerate(_each(files)):
            path = f"{number}/{_file_name(upload.name)}"
            (staged / str(number)).mkdir()
            (staged / path).write_bytes(upload.content)
            paths[argument] = [*paths.get(argument, ()), path] if isinstance(files[argument], list) else path
        if kind == "photos" and not archives:
            paths["images"] = "photos.zip"
            with zipfile.ZipFile(staged / "photos.zip", "w") as archive:
                for upload in images:
                    archive.writestr(upload.name, upload.content)
        staged.rename(folder("jobs", "import", job_id) / "files")
    request = {"task": "import", "kind": kind, "name": name, "files": paths, "options": options}
    return queue.submit("import", job_id, request, name)


def _file_name(name: str) -> str:
    """Near enough to the user's own name to be known in a message, and safe on any disk."""
    without_folders = name.replace("\\", "/").rpartition("/")[2]
    safe = re.sub(r"[^\w .-]|^[. ]", "_", without_folders[-60:]) or "upload"
    return f"_{safe.rstrip('. ')}" if windows.is_forbidden(safe) else safe


def carry_out(job: queue.Job, listener: Listener) -> None:
    request = job.request
    files = {
        argument: [job.files / one for one in path] if isinstance(path, list) else job.files / path
        for argument, path in request["files"].items()
    }
    arguments: dict[str, Any] = files | request["options"]

    def progress(stage: str, done: float) -> None:
        listener({"stage": stage, "done": done})

    progress("Reading the table", 0)
    with addressing("page"):
        if request["kind"] == "photos":
            import_photos(request["name"], **arguments, progress=progress)
        elif arguments.pop("append", False):
            append_purchases(request["name"], **arguments)
        else:
            import_purchases(request["name"], **arguments)
