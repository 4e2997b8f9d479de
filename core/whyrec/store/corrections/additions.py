"""Storing what a later export adds to a dataset, in place of a damaged copy if need be, and undoing that."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from whyrec.arguments import Name, public
from whyrec.data.appended_purchases import PurchaseAddition
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.records import Records
from whyrec.errors import DamagedError, DataError
from whyrec.store import datasets
from whyrec.store.corrections.erased_ids import ErasedIds
from whyrec.store.deletion import delete_unused_content
from whyrec.store.files import read_json, verify, write_json
from whyrec.store.paths import atomic_folder, store_lock

# The fields of a dataset's summary that are about the last file.
_ABOUT_THE_FILE = ("reading", "left_out", "notes")


def changeable_dataset(name: str) -> DatasetInfo:
    """Return the summary of an imported dataset of purchases, and raise for any other dataset."""
    if (info := datasets.dataset_info(name)).kind != "purchases":
        raise DataError(f"{name!r} holds photos. Name a dataset of purchases.")
    if info.is_builtin:
        raise DataError(f"{name!r} is built in, and cannot change. Import your own sales, and use those.")
    return info


def _is_sound(name: str, version: str) -> bool:
    with suppress(DamagedError):
        verify(datasets.content_folder(name, version))
        return True
    return False


def _layout(name: str, version: str) -> dict[str, Any]:
    """Return a version's layout, or nothing if that file is damaged."""
    with suppress(DamagedError):
        verify(root := datasets.content_folder(name, version), "layout.json")
        return read_json(root / "layout.json")
    return {}


def versions_of(info: DatasetInfo) -> list[str]:
    """Return a dataset's fingerprint after its import and each added file, even if the last is damaged."""
    if not (layout := _layout(info.name, info.fingerprint)) and info.appended_to:
        return [*_layout(info.name, info.appended_to).get("bases", []), info.appended_to, info.fingerprint]
    return [*layout.get("bases", []), info.fingerprint]


def _as_it_was(info: DatasetInfo, versions: list[str], count: int) -> DatasetInfo:
    """Return a dataset's summary as it stood with only its first `count` versions, apart from its counts."""
    about = _layout(info.name, versions[count]).get("earlier", {})
    return replace(info, fingerprint=versions[count - 1], appended_to=["", *versions][count - 1], **about)


def open_to_append(name: str) -> PurchaseData:
    """Load a dataset as it stands or, if an added file's copy is damaged, as it stood before that file."""
    versions = versions_of(info := changeable_dataset(name))
    damaged = next((count for count, one in enumerate(versions) if not _is_sound(name, one)), 0)
    data = datasets.open_purchases(info := _as_it_was(info, versions, damaged) if damaged else info)
    # The copy in memory may come from an import of the same sales that was read in another way.
    return data if data.info.reading == info.reading else replace(data, info=info)


def appended_info(old: DatasetInfo, addition: PurchaseAddition) -> DatasetInfo:
    """Return `old` with the fingerprint that an addition gives it, which is the same if nothing changes."""
    if (content := addition.extend_fingerprint(old.fingerprint)) == old.fingerprint:
        return old
    # The same file gives other content after an erasure.
    if hashes := ErasedIds.of(old.name).hashes:
        content = fingerprint(content.encode(), "".join(hashes).encode())
    return replace(old, fingerprint=content, appended_to=old.fingerprint)


def save_addition(
    dataset: str, extend: Callable[[PurchaseData], tuple[DatasetInfo, PurchaseAddition]]
) -> DatasetInfo:
    """Store what `extend` adds to a dataset as it now stands, and return the summary that it gives."""
    with store_lock():
        now, old = datasets.dataset_info(dataset), open_to_append(dataset)
        info, addition = extend(old)
        if old.info.fingerprint != now.fingerprint:
            _require_same_file(versions_of(now), old.info.fingerprint, info.fingerprint)
            _write_addition(old.info, info, addition)
            return replace(now, **{name: getattr(info, name) for name in _ABOUT_THE_FILE})
        if info.fingerprint != now.fingerprint:
            _write_addition(now, info, addition)
            write_json(datasets.name_file(dataset), asdict(info))
    return info


def _require_same_file(versions: list[str], last_sound: str, given: str) -> None:
    """Raise unless the version `given` is the damaged one that follows `last_sound`."""
    number = versions.index(last_sound) + 1
    if versions[number] != given:
        raise DamagedError(
            f"Nothing was added, since the stored copy of added file {number} of {len(versions) - 1} is "
            "damaged. Add that file again, or undo the additions back to it."
        )


def _write_addition(old: DatasetInfo, info: DatasetInfo, addition: PurchaseAddition, **marks: bool) -> None:
    earlier = {name: value for name, value in asdict(old).items() if name in _ABOUT_THE_FILE}
    with atomic_folder(datasets.content_folder(info.name, info.fingerprint)) as draft:
        addition.save(draft)
        write_json(
            draft / "layout.json", {"bases": versions_of(old), "earlier": earlier, **marks}, durable=False
        )


@public
def undo_append(dataset: Name) -> DatasetInfo:
    """Take back the last file that changed a dataset. Call it again to take back the one before.

    The dataset is as it was before that file, except that whoever refused marketing in it still refuses.
    Runs that were made meanwhile stay on the data that they were made on.

    Args:
        dataset: An imported dataset of purchases.

    Returns:
        The dataset's summary as it now stands.

    Examples:
        >>> before = whyrec.import_purchases("mended shop", "sales.csv")
        >>> added = whyrec.append_purchases("mended shop", "week.csv")
        >>> whyrec.undo_append("mended shop").counts == before.counts
        True
    """
    with store_lock():
        versions = versions_of(now := changeable_dataset(dataset))
        # A version that holds only the refusals which an earlier undo kept is no file of the user's.
        files = [
            count for count, one in enumerate(versions) if count and not _layout(dataset, one).get("refusals")
        ]
        if not files:
            raise DataError(f"No file has been added to {dataset!r} since its import, so none can be undone.")
        info = _as_it_was(now, versions, files[-1])
        # An earlier file may be damaged too, and be the next to be undone.
        with suppress(DamagedError):
            info = _with_refusals(datasets.open_purchases(info), versions[files[-1] :])
        write_json(datasets.name_file(dataset), asdict(info))
        delete_unused_content()
    return info


def _with_refusals(data: PurchaseData, undone: list[str]) -> DatasetInfo:
    """Add to a dataset the refusals of marketing that the `undone` versions hold, and return its summary."""
    name = data.info.name
    parts = [Records.load(datasets.content_folder(name, one)) for one in undone if _is_sound(name, one)]
    answers = Records.stack(parts).consent.drop_duplicates("customer", keep="last")
    addition = PurchaseAddition.of_records(data, Records(consent=answers[~answers["consents"]]))
    info = appended_info(data.info, addition)
    if info.fingerprint != data.info.fingerprint:
        _write_addition(data.info, info, addition, refusals=True)
    return replace(info, counts=data.counts)
