"""Writing files whole, and noticing when one is damaged or comes from a newer whyrec."""

import json
import os
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from whyrec.errors import DamagedError, NewerError, StoreError, WhyrecError
from whyrec.store.read_only import check_writable
from whyrec.store.windows import retry_if_locked

FORMAT = 1
CHECKSUMS = "checksums.json"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Refuse a change to a read-only store, and turn a failed write into a `StoreError`."""
    check_writable(path)
    try:
        yield
    except OSError as error:
        refused = isinstance(error, PermissionError)
        first = "Close any program that has it open, check its permissions" if refused else "Free some space"
        raise StoreError(
            f"Cannot write to {path}: {error.strerror or error}. {first}, or set WHYREC_HOME to another "
            "folder. What was stored before is unchanged."
        ) from error


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report any failure to parse a stored file as damage to that file."""
    try:
        yield
    except (StoreError, MemoryError):
        raise
    except Exception as error:
        cause = f" ({error})" if isinstance(error, WhyrecError) else ""
        raise DamagedError(f"{path} is damaged or missing{cause}. Import, train or save it again.") from error


@contextmanager
def atomic_file(target: Path) -> Iterator[Path]:
    """Yield a draft that takes the place of `target` if the block succeeds.

    A reader sees the old content or the new, and a failure leaves the old.
    """
    if target.exists() and not target.is_file():
        # A pipe or a device must not be replaced, and has no content to lose.
        yield target
        return
    target = target.resolve()
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        retry_if_locked(lambda: draft.replace(target))
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Write a JSON file whole, with the store's format version in it."""
    with writing(path), atomic_file(path) as draft:
        draft.write_text(json.dumps({"format": FORMAT, **content}, indent=1), "utf-8")


def remove_file(path: Path) -> None:
    with writing(path):
        path.unlink(missing_ok=True)


def read_json(path: Path) -> dict[str, Any]:
    """Read a stored JSON file, and refuse one of a newer format."""
    with reading(path):
        content = json.loads(retry_if_locked(path.read_bytes))
        if (version := content.pop("format")) > FORMAT:
            raise NewerError.about(path, f"format {version}")
    return content


def _checksum(path: Path) -> int:
    status = path.stat()
    return _crc(path, status.st_ino, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=4096)
def _crc(path: Path, *unchanged: int) -> int:
    """Return a file's CRC-32. It is cached for as long as the values in `unchanged` stay the same."""
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return value


def seal(root: Path) -> None:
    """Record a checksum of each file in a folder. A changed byte in an array would otherwise go unseen."""
    files = sorted(filter(Path.is_file, root.iterdir()))
    write_json(root / CHECKSUMS, {"crc32": {file.name: _checksum(file) for file in files}})


def verify(root: Path, only: str | None = None) -> None:
    """Raise unless each file of a sealed folder, or `only` the one so named, is as it was written."""
    began = _inode(root)
    try:
        _compare(root, only)
    except DamagedError:
        if began is not None and began == _inode(root):
            raise
        # The folder was being replaced, as a race does to its runs. That takes two renames.
        time.sleep(0.1)
        _compare(root, only)


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


def _compare(root: Path, only: str | None) -> None:
    with reading(root / CHECKSUMS):
        expected = dict(read_json(root / CHECKSUMS)["crc32"])
    for name in [only] if only else expected:
        with reading(path := root / name):
            if _checksum(path) != expected[name]:
                if path.suffix == ".json":
                    # It may have a better reason to differ, which reading it gives: a newer format.
                    read_json(path)
                raise ValueError("Its checksum differs.")
