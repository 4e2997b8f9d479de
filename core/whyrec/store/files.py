"""Writing files whole, and noticing when one is damaged or comes from a newer whyrec.

Every write first asks whether the store is read-only. What is done for Windows has been simulated in tests,
and never run there.
"""

import errno
import json
import os
import platform
import re
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, TypeVar

import psutil

from whyrec.errors import DamagedError, NewerError, StoreError, WhyrecError

Result = TypeVar("Result")

IS_WINDOWS = os.name == "nt"
PATIENCE = 3.0
_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\..*)?", re.IGNORECASE)
READ_ONLY_VARIABLE = "WHYREC_READ_ONLY"
# Answering a question may take a worker, whose files are soon cleared away.
_PASSING = {("jobs", "quick"), ("jobs", "quick.log")}
FORMAT = 1
CHECKSUMS = "checksums.json"
_MAKE_AGAIN = "Import, train or save it again."


def retry_if_locked(change: Callable[[], Result]) -> Result:
    """Call `change`, and on Windows try again for a while if another process has the file open.

    There a file cannot be replaced, moved or deleted while it is open, nor opened while it is being replaced.
    whyrec's own readers let go within moments.
    """
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return change()
        except PermissionError:
            if not IS_WINDOWS or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def mmap_mode() -> Literal["r"] | None:
    """Return `np.load`'s `mmap_mode` for a stored array. On Windows a mapped file cannot be deleted."""
    return None if IS_WINDOWS else "r"


def is_forbidden(name: str) -> bool:
    """Return whether Windows would refuse a name of letters, digits, spaces, dots and hyphens for a file."""
    return IS_WINDOWS and (name.endswith((".", " ")) or bool(_DEVICE.fullmatch(name)))


def is_read_only() -> bool:
    """Say whether WHYREC_READ_ONLY forbids changes to the store.

    Returns:
        True if nothing can be saved, trained or deleted.
    """
    return os.environ.get(READ_ONLY_VARIABLE, "") not in ("", "0")


def check_writable(path: Path) -> None:
    """Raise if the store is read-only, unless `path` is one of the quick worker's passing files."""
    if is_read_only() and _PASSING.isdisjoint(pairwise(path.parts[-4:])):
        raise StoreError("whyrec was started read-only, so nothing can be saved, trained or deleted.")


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
    """Turn a failure to read a stored file into a `StoreError` that names the true cause.

    It is a `DamagedError`, which lets the file be replaced, only if the file is missing, or has no checksum
    and does not parse. A file that the system refuses, or whose checksum holds, may be sound.
    """
    try:
        yield
    except (StoreError, MemoryError):
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
        raise DamagedError(f"{path} is missing. {_MAKE_AGAIN}") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise StoreError(f"Cannot read {path}: {error.strerror}. Mend that, and try again.") from error
        cause = (
            str(error) if isinstance(error, WhyrecError) else f"{type(error).__name__}: {str(error)[:200]}"
        )
        cause, root = " ".join(cause.split()), path if path.is_dir() else path.parent
        if path.name != CHECKSUMS and (root / CHECKSUMS).exists():
            raise StoreError(f"{path} could not be opened ({cause}). Run `whyrec doctor`.") from error
        raise DamagedError(f"{path} is not as whyrec wrote it ({cause}). {_MAKE_AGAIN}") from error


def flush(*paths: Path) -> None:
    """Wait until these files, or these folders' lists of names, are on the disk and not only in its cache."""

    def flush_one(path: Path) -> None:
        # Windows flushes only a file that is open for writing, and cannot open a folder.
        if IS_WINDOWS and path.is_dir():
            return
        handle = os.open(path, os.O_RDWR if IS_WINDOWS else os.O_RDONLY)
        try:
            os.fsync(handle)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(handle)

    # A disk serves many at once in little more time than one.
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(flush_one, paths))


@contextmanager
def atomic_file(target: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a draft that takes the place of `target` if the block succeeds.

    A reader sees the old content or the new, and a failure leaves the old. If the file is `durable`, so
    does a power cut. The drafts that killed processes left in the same folder are cleared.
    """
    if target.exists() and not target.is_file():
        # A pipe or a device must not be replaced, and has no content to lose.
        yield target
        return
    target, prefix = target.resolve(), f".whyrec{zlib.crc32(platform.node().encode()):x}-"
    for stale in target.parent.glob(f"{prefix}*-*.part"):
        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(stale.name.split("-")[1])):
                stale.unlink()
    draft = target.with_name(f"{prefix}{os.getpid()}-{os.urandom(4).hex()}.part")
    try:
        yield draft
        flush(*[draft] * durable)
        if target.exists():
            shutil.copymode(target, draft)
        retry_if_locked(lambda: draft.replace(target))
        flush(*[target.parent] * durable)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: dict[str, Any], durable: bool = True) -> None:
    """Write a JSON file whole, with the store's format version in it."""
    with writing(path), atomic_file(path, durable) as draft:
        draft.write_text(json.dumps({"format": FORMAT, **content}, indent=1), "utf-8")


def remove_file(path: Path) -> None:
    with writing(path):
        path.unlink(missing_ok=True)


def read_json(path: Path) -> dict[str, Any]:
    """Read a stored JSON file, and refuse one of a newer format."""
    with reading(path):
        content = json.loads(retry_if_locked(path.read_bytes))
        _refuse_newer(path, content.pop("format"))
    return content


def _refuse_newer(path: Path, version: int) -> None:
    if version > FORMAT:
        raise NewerError.about(path, f"format {version}")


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
    """Record a checksum of each file in a folder, and flush it all to the disk.

    A changed byte in an array would otherwise go unseen.
    """
    files = sorted(file for file in root.iterdir() if file.is_file() and file.name != CHECKSUMS)
    write_json(root / CHECKSUMS, {"crc32": {file.name: _checksum(file) for file in files}}, durable=False)
    flush(*root.rglob("*"), root)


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
    path = root / CHECKSUMS
    with suppress(DamagedError, KeyError, TypeError, ValueError):
        expected = dict(read_json(path)["crc32"])
        for name in [only] if only else expected:
            path, wanted = root / name, expected[name]
            with reading(path):
                if _checksum(path) != wanted:
                    break
        else:
            return
    # It may have a better reason to differ: a newer format.
    with suppress(OSError, ValueError, KeyError, TypeError):
        if path.suffix == ".json":
            _refuse_newer(path, json.loads(path.read_bytes())["format"])
    raise DamagedError(f"{path} is damaged or missing. {_MAKE_AGAIN}")
