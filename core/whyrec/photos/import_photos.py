"""Importing a photo dataset: read the table, keep the images, and embed them."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np

from whyrec import arguments
from whyrec.arguments import PATH, ColumnByRole, Expected, FilePath, Flag, Name, Progress, Text, public, where
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.data.photo_data import MEASURE_COLUMNS, PhotoData
from whyrec.devices import enough_memory, resolve_device
from whyrec.errors import DataError, Remedy, SettingError
from whyrec.importers.photos.image_lookup import open_images
from whyrec.importers.photos.photo_table import copy_images, read_embeddings, read_photo_table
from whyrec.importers.photos.phrase_table import DEFAULT_VOCABULARY, read_phrases
from whyrec.importers.tables.sources import Source
from whyrec.photos.image_encoder import DEFAULT_ENCODER, load_encoder
from whyrec.photos.pretrained import resolve_pretrained_name
from whyrec.photos.words.add_words import embed_for_words
from whyrec.photos.words.text_encoder import DEFAULT_TEXT_ENCODER, download_size
from whyrec.store.checkpoints import checkpoint_folder, delete_checkpoints
from whyrec.store.dataset_saving import check_name, save_dataset
from whyrec.store.paths import scratch_folder

Embeddings = Annotated[
    str | Path | np.ndarray,
    Expected(
        "an array or a .npy file", PATH | Annotated[Any, where(lambda value: not arguments.is_one(value))]
    ),
]
TextEncoderName = Annotated[str | Path, Expected("a model's name or folder, or None", PATH)]
_AtMostTwoWords = Annotated[list[str] | tuple[str, ...], where(lambda words: len(words) <= 2)]
WordPair = Annotated[tuple[str, str], Expected("two words, such as ('diner', 'restaurant')", _AtMostTwoWords)]


@public
def import_photos(
    name: Name,
    table: Source,
    embeddings: Embeddings | None = None,
    columns: ColumnByRole | None = None,
    *,
    images: FilePath | None = None,
    encoding: Text = "utf-8",
    encoder: FilePath = DEFAULT_ENCODER,
    text_encoder: TextEncoderName | None = "auto",
    vocabulary: Source | None = None,
    device: Name = "auto",
    words: WordPair = ("user", "item"),
    replace: Flag = False,
    progress: Progress | None = None,
) -> DatasetInfo:
    """Store a table of user, item and photo as a dataset, with each photo's embedding.

    Args:
        name: What to call the dataset.
        table: A DataFrame, or the path of a CSV, TSV, gzip, Excel or Parquet file, with a row for each photo.
            It may also have a `split` column. Columns named `author`, `licence` and `source` become the
            photo's credit.
        embeddings: An array with a row for each row of the table, or a .npy file of one. Without it,
            `encoder` embeds the photos. With it, taste compares by subject alone, there are no heat overlays
            or uploads, and photos with no pixels are shown as placeholders.
        columns: The column that plays a role, such as `{"user": "author"}`. Usual names are found without it.
        images: The folder or zip that the table's paths start from. By default, the table's own folder.
        encoding: The encoding of a text file, such as "cp1252".
        encoder: A timm model's name, which is downloaded once, or its folder.
        text_encoder: A SigLIP or CLIP model's name or folder, which gives the photos words, or None for no
            words. "auto" is "google/siglip-base-patch16-224", a download of 813 MB, unless the import would
            otherwise download nothing: with `embeddings`, or with an `encoder` from a folder, it is None.
        vocabulary: Phrases in place of whyrec's: a table with a `phrase` column, and optionally `group` and
            `prompt`.
        device: Where the encoders run: "auto", "cpu" or "cuda".
        words: What pages call a user and an item.
        replace: Replace a dataset of the same name. Its earlier data stays for as long as a run needs it.
        progress: A function that is told each stage's name and the share done. An interrupted import carries
            on where it stopped.

    Returns:
        The dataset's summary, with its `counts`, and in `left_out` the rows that were skipped, by reason.

    Examples:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"user": ["ann", "bo"], "item": ["cafe", "cafe"], "photo": ["a", "b"]})
        >>> whyrec.import_photos("city", table, [[0.1, 0.9], [0.8, 0.3]]).counts
        {'photos': 2, 'users': 2, 'items': 1}
    """
    check_name(name)
    progress = progress or arguments.no_progress
    usable, rows = read_photo_table(table, columns, encoding)
    beside = Path(table).expanduser().parent if isinstance(table, str | Path) else Path()
    place = beside if images is None else Path(images).expanduser()
    encoder, reader = resolve_pretrained_name(encoder), chosen_text_encoder(text_encoder, encoder, embeddings)
    if reader is None and vocabulary is not None:
        raise SettingError("A vocabulary needs a text encoder. Name one, or leave the vocabulary out.")
    phrases = read_phrases(DEFAULT_VOCABULARY if vocabulary is None else vocabulary) if reader else None
    if reader and (size := download_size(reader)):
        progress(f"Words need {reader}, a download of {size} the first time", 0)
    with scratch_folder() as root, open_images(place) as find_image:
        copies = copy_images(usable.table["photo"], find_image, root, progress)
        usable.table = usable.table.assign(file=copies["file"])
        for fault, count in copies["fault"].value_counts().sort_index().items():
            if embeddings is None:
                usable.drop(copies["fault"][usable.table.index] == fault, f"whose image is {fault}")
            else:
                usable.note(count, f"photos whose image is {fault}, so a placeholder is shown")
        if (photos := usable.table).empty:
            message = f"The table holds no usable photos: {usable.explanation()}."
            if not len(copies):
                raise DataError(message)
            message += f" Images are looked for in {place.name or place.absolute()}."
            raise DataError(message, " If they are elsewhere, ", Remedy("images"), ".")
        files = [root / file for file in photos["file"].dropna()]
        checkpoints = checkpoint_folder(name)
        if embeddings is None:
            with enough_memory(device := resolve_device(device)):
                subject, style = load_encoder(encoder, device, True).embed_files(files, checkpoints, progress)
        else:
            subject, style = read_embeddings(embeddings, rows, photos.index.to_numpy()), None
        info = DatasetInfo(
            name,
            "photos",
            fingerprint(photos, subject, style, np.array([file.stat().st_size for file in files])),
            {"photos": len(photos), "users": photos["user"].nunique(), "items": photos["item"].nunique()},
            usable.left_out,
            *words,
            encoder=encoder if embeddings is None else None,
            notes=usable.notes,
            pooled=embeddings is None,
        )
        # The measures follow from the images, so they are no part of the fingerprint.
        photos = photos.assign(**copies[MEASURE_COLUMNS]) if files else photos
        data = PhotoData(info, photos.reset_index(drop=True), subject, style, root)
        if reader:
            data = embed_for_words(data, reader, phrases, device, checkpoints, progress)
        info = save_dataset(data, replace)
    delete_checkpoints(name)
    return info


def chosen_text_encoder(given: str | Path | None, encoder: str, embeddings: object) -> str | None:
    """Return the text encoder that an import uses, or None for no words, settling what "auto" means."""
    if given == "auto":
        return DEFAULT_TEXT_ENCODER if embeddings is None and not Path(encoder).is_dir() else None
    return resolve_pretrained_name(given) if given else None
