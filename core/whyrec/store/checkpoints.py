"""The embeddings that an import has finished, in embedding/<dataset's name>/, so that it can resume."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from whyrec.errors import DamagedError
from whyrec.store.files import atomic_file, reading, writing
from whyrec.store.paths import home, remove_folder


def checkpoint_folder(dataset: str) -> Path:
    return home() / "embedding" / dataset


def checkpointed(
    checkpoints: Path, key: str, compute: Callable[[], tuple[np.ndarray, ...]]
) -> tuple[np.ndarray, ...]:
    """Return the arrays that are kept under `key`, or compute and keep them."""
    path = checkpoints / f"{key}.npz"
    try:
        with reading(path), np.load(path) as saved:
            return tuple(saved.values())
    except DamagedError:
        arrays = compute()
    with writing(path):
        checkpoints.mkdir(parents=True, exist_ok=True)
        with atomic_file(path) as draft, draft.open("wb") as file:
            np.savez(file, *arrays)
    return arrays


def delete_checkpoints(dataset: str) -> None:
    remove_folder(checkpoint_folder(dataset))
