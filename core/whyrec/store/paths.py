"""Where the store is, its locks, and how its folders are replaced and deleted safely."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from whyrec.errors import DamagedError
from whyrec.store.files import (
    CHECKSUMS,
    flush,
    is_read_only,
    read_json,
    retry_if_locked,
    seal,
    write_json,
    writing,
)

_PACKAGE = Path(__file__).resolve().parents[1]
# The folder that holds app/, pages/ and assets/: inside the wheel, or the checkout's root.
BUNDLE = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def home() -> Path:
    return _opened(Path(os.environ.get("WHYREC_HOME") or user_data_path("whyrec")).expanduser().absolute())


@cache
def _opened(store: Path) -> Path:
    """Refuse a newer store, and clear up after killed processes. This runs once in each process."""
    with suppress(DamagedError):
        read_json(store / "store.json")
    clear_drafts(store)
    return store


def clear_drafts(store: Path) -> None:
    """Discard the drafts that no living process works on."""
    for draft in store.glob("drafts/*/"):
        with suppress(Timeout, OSError), _claim(draft).acquire(timeout=0):
            _discard(store, draft)


def folder(*parts: str) -> Path:
    """Return a folder of the store, created if needed."""
    store = home()
    path = store.joinpath(*parts)
    if is_read_only():
        # Reading the queue takes its folders, which are empty.
        if parts[:1] == ("jobs",):
            path.mkdir(parents=True, exist_ok=True)
        return path
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)
    if not (store / "store.json").exists():
        write_json(store / "store.json", {})
    return path


@contextmanager
def store_lock() -> Iterator[None]:
    """Hold the lock under which anything is added to the store or deleted from it.

    Hold it from the last check until the change is made, so that nothing comes to refer to what is being
    deleted. It must not be taken twice.
    """
    lock = FileLock(folder() / "store.lock")
    with writing(home()):
        lock.acquire()
    try:
        if any(home().glob("drafts/*/decided")):
            clear_drafts(home())
        yield
    finally:
        lock.release()


def training_lock() -> FileLock:
    """Return the lock around metered work. The meter reads the whole machine, so two runs would pay twice."""
    return FileLock(folder() / "training.lock")


def _claim(draft: Path) -> FileLock:
    """Return the lock that a draft's process holds while it works. The system frees it if that one dies."""
    return FileLock(draft.with_suffix(".lock"))


def _move(source: Path, target: Path) -> None:
    retry_if_locked(lambda: source.rename(target))


def _discard(store: Path, draft: Path) -> None:
    """Delete a draft, after finishing the changes that it had decided on, or undoing those it had not."""
    for new in sorted(draft.glob("decided/*/*")):
        if (target := store / new.parent.name / new.name).is_dir():
            _move(target, draft / f"{new.parent.name}-{new.name}")
        target.parent.mkdir(exist_ok=True)
        retry_if_locked(partial(new.replace, target))
        flush(target.parent)
    for old in draft.glob("replaced/*/*"):
        if not (target := store / old.parent.name / old.name).exists():
            _move(old, target)
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.with_suffix(".lock").unlink()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder on the store's own disk, so that its files can move in by a rename."""
    with writing(drafts := folder("drafts")):
        handle, name = tempfile.mkstemp(".lock", dir=drafts)
        os.close(handle)
        with _claim(draft := Path(name).with_suffix("")):
            try:
                draft.mkdir()
                yield draft
            finally:
                _discard(drafts.parent, draft)


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Yield a draft folder that is sealed and takes the place of `target` if the block succeeds."""
    with scratch_folder() as scratch, writing(target):
        (draft := scratch / "new").mkdir()
        yield draft
        seal(draft)
        if target.exists():
            (aside := scratch / "replaced" / target.parent.name).mkdir(parents=True)
            _move(target, aside / target.name)
        _move(draft, target)
        flush(target.parent)


@contextmanager
def atomic_changes() -> Iterator[Path]:
    """Yield a folder laid out like the store, whose `<kind>/<name>` entries all replace the store's, or none.

    Once the block has succeeded, a killed process's changes are finished before any other is made.
    """
    with scratch_folder() as scratch:
        (draft := scratch / "new").mkdir()
        yield draft
        for checksums in draft.glob(f"*/*/{CHECKSUMS}"):
            before = checksums.parent.stat()
            seal(checksums.parent)
            os.utime(checksums.parent, ns=(before.st_atime_ns, before.st_mtime_ns))
        flush(*draft.rglob("*"), draft)
        _move(draft, scratch / "decided")
        flush(scratch)


def remove_folder(target: Path) -> None:
    """Delete a folder so that no reader finds a part of it. It needs no free space."""
    with writing(target):
        gone = folder("drafts") / f"deleted{os.urandom(8).hex()}"
        with suppress(FileNotFoundError):
            _move(target, gone)
        shutil.rmtree(gone, ignore_errors=True)
