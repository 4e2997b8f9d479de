"""Importing a photo dataset: read the table, keep the images, and embed them."""

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from whyrec.data.info import DatasetInfo
from whyrec.data.library import check_name, save_dataset
from whyrec.data.photo_data import PhotoData
from whyrec.data.reading.albums import open_album
from whyrec.data.reading.photos import copy_images, read_embeddings, read_photo_table
from whyrec.data.reading.sources import Source
from whyrec.devices import enough_memory, resolve_device
from whyrec.errors import DataError
from whyrec.photos.encoder import DEFAULT_ENCODER, load_encoder
from whyrec.storage.fingerprint import fingerprint
from whyrec.storage.home import folder, scratch_folder


def import_photos(
    name: str,
    table: Source,
    embeddings: str | Path | np.ndarray | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    images: str | Path | None = None,
    encoding: str = "utf-8",
    encoder: str = DEFAULT_ENCODER,
    device: str = "auto",
    words: tuple[str, str] = ("user", "item"),
    replace: bool = False,
    progress: Callable[[str, float], None] = lambda stage, done: None,
) -> DatasetInfo:
    """Store a table of user, item and photo as a dataset.

    `embeddings` is an array or .npy file with a row for each row of the table. Without it, the photos are
    embedded by `encoder`, a timm name or folder. `words` is what pages call a user and an item. `images`
    is the folder or zip that the table's paths start from, by default the table's own folder.
    """
    check_name(name)
    sieve, rows = read_photo_table(table, columns, encoding)
    beside = Path(table).expanduser().parent if isinstance(table, str | Path) else Path()
    place = beside if images is None else Path(images).expanduser()
    encoder = str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder
    with scratch_folder() as root, open_album(place) as album:
        copies = copy_images(sieve.table["photo"], album, root, progress)
        sieve.table = sieve.table.assign(file=copies["file"])
        for fault, count in copies["fault"].value_counts().sort_index().items():
            if embeddings is None:
                sieve.drop(copies["fault"][sieve.table.index] == fault, f"whose image is {fault}")
            else:
                sieve.note(count, f"photos whose image is {fault}, so a placeholder is shown")
        if (photos := sieve.table).empty:
            where = f" Images are looked for in {place.name or place.absolute()}." * bool(len(copies))
            raise DataError(f"The table holds no usable photos: {sieve.explanation()}.{where}")
        files = [root / file for file in photos["file"].dropna()]
        checkpoints = folder("embedding", name)
        if embeddings is None:
            with enough_memory(device := resolve_device(device)):
                subject, style = load_encoder(encoder, device).embed_files(files, checkpoints, progress)
        else:
            subject, style = read_embeddings(embeddings, rows, photos.index.to_numpy()), None
        info = DatasetInfo(
            name,
            "photos",
            fingerprint(photos, subject, style, np.array([file.stat().st_size for file in files])),
            {"photos": len(photos), "users": photos["user"].nunique(), "items": photos["item"].nunique()},
            sieve.left_out,
            *words,
            encoder=encoder if embeddings is None else None,
            notes=sieve.notes,
        )
        save_dataset(PhotoData(info, photos.reset_index(drop=True), subject, style, root), replace)
    shutil.rmtree(checkpoints)
    return info
