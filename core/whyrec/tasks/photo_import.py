"""Importing a photo dataset: read the table, keep the images, and embed them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from whyrec.arguments import PATH, TEXT, Need, Progress, is_one, public, quietly
from whyrec.data.info import DatasetInfo
from whyrec.data.library import check_name
from whyrec.data.photo_data import PhotoData
from whyrec.data.reading.advice import remedy
from whyrec.data.reading.albums import open_album
from whyrec.data.reading.photos import copy_images, read_embeddings, read_photo_table
from whyrec.data.reading.sources import SOURCE, Source
from whyrec.data.vocabulary import DEFAULT_VOCABULARY, read_phrases
from whyrec.devices import enough_memory, resolve_device
from whyrec.errors import DataError, SettingError
from whyrec.photos.encoder import DEFAULT_ENCODER, load_encoder, model_source
from whyrec.photos.words.text_encoder import DEFAULT_TEXT_ENCODER, download_size
from whyrec.storage.fingerprint import fingerprint
from whyrec.storage.home import home, remove_folder, scratch_folder
from whyrec.tasks.removal import store_dataset
from whyrec.tasks.words import with_words

_EMBEDDINGS = Need("an array or a .npy file", lambda value: PATH.accepts(value) or not is_one(value))
_TEXT_ENCODER = Need("a model's name or folder, or None", lambda value: value is None or PATH.accepts(value))
_WORDS = Need(
    "two words, such as ('diner', 'restaurant')",
    lambda value: isinstance(value, tuple | list) and len(value) <= 2 and all(map(TEXT.accepts, value)),
)


@public(table=SOURCE, embeddings=_EMBEDDINGS, words=_WORDS, text_encoder=_TEXT_ENCODER, vocabulary=SOURCE)
def import_photos(
    name: str,
    table: Source,
    embeddings: str | Path | np.ndarray | None = None,
    columns: Mapping[str, str] | None = None,
    *,
    images: str | Path | None = None,
    encoding: str = "utf-8",
    encoder: str = DEFAULT_ENCODER,
    text_encoder: str | Path | None = "auto",
    vocabulary: Source | None = None,
    device: str = "auto",
    words: tuple[str, str] = ("user", "item"),
    replace: bool = False,
    progress: Progress | None = None,
) -> DatasetInfo:
    """Store a table of user, item and photo as a dataset, with each photo's embedding.

    Parameters
    ----------
    name : str
        What to call the dataset.
    table : path or DataFrame
        CSV, TSV, gzip, Excel or Parquet, with a row for each photo. It may also have a `split` column.
    embeddings : array or path, optional
        A row for each row of the table, or a .npy file of them. Without it, `encoder` embeds the photos.
    columns : dict, optional
        The column that plays a role, such as `{"user": "author"}`. Usual names are found without it.
    images : path, optional
        The folder or zip that the table's paths start from. By default, the table's own folder.
    encoding : str
        That of a text file, such as "cp1252".
    encoder : str
        A timm model's name, which is downloaded once, or its folder.
    text_encoder : str or None
        A SigLIP or CLIP model's name or folder, which gives the photos words, or None for no words. "auto" is
        "google/siglip-base-patch16-224", a download of 813 MB, unless the import would otherwise download
        nothing: with `embeddings`, or with an `encoder` from a folder, it is None.
    vocabulary : path or DataFrame, optional
        Phrases in place of whyrec's: a table with a `phrase` column, and optionally `group` and `prompt`.
    device : {"auto", "cpu", "cuda"}
        Where the encoders run.
    words : (str, str)
        What pages call a user and an item.
    replace : bool
        Replace a dataset of the same name. Its earlier data stays for as long as a run needs it.
    progress : callable, optional
        It is told each stage's name and the share done. An interrupted import carries on where it stopped.

    Returns
    -------
    DatasetInfo
        Its `counts`, and in `left_out` the rows that were skipped, by reason.

    Examples
    --------
    >>> whyrec.import_photos("city", "photos.csv", words=("diner", "restaurant"))
    """
    check_name(name)
    progress = progress or quietly
    sieve, rows = read_photo_table(table, columns, encoding)
    beside = Path(table).expanduser().parent if isinstance(table, str | Path) else Path()
    place = beside if images is None else Path(images).expanduser()
    encoder, reader = model_source(encoder), chosen_text_encoder(text_encoder, encoder, embeddings)
    if reader is None and vocabulary is not None:
        raise SettingError("A vocabulary needs a text encoder. Name one, or leave the vocabulary out.")
    phrases = read_phrases(DEFAULT_VOCABULARY if vocabulary is None else vocabulary) if reader else None
    if reader and (size := download_size(reader)):
        progress(f"Words need {reader}, a download of {size} the first time", 0)
    with scratch_folder() as root, open_album(place) as album:
        copies = copy_images(sieve.table["photo"], album, root, progress)
        sieve.table = sieve.table.assign(file=copies["file"])
        for fault, count in copies["fault"].value_counts().sort_index().items():
            if embeddings is None:
                sieve.drop(copies["fault"][sieve.table.index] == fault, f"whose image is {fault}")
            else:
                sieve.note(count, f"photos whose image is {fault}, so a placeholder is shown")
        if (photos := sieve.table).empty:
            message = f"The table holds no usable photos: {sieve.explanation()}."
            if len(copies):
                how = remedy(
                    "their folder as images=", "their folder as --images", "upload those that it names"
                )
                message += f" Images are looked for in {place.name or place.absolute()}."
                message += f" If they are elsewhere, {how}."
            raise DataError(message)
        files = [root / file for file in photos["file"].dropna()]
        checkpoints = home() / "embedding" / name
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
            sieve.left_out,
            *words,
            encoder=encoder if embeddings is None else None,
            notes=sieve.notes,
            pooled=embeddings is None,
        )
        data = PhotoData(info, photos.reset_index(drop=True), subject, style, root)
        if reader:
            data = with_words(data, reader, phrases, device, checkpoints, progress)
        info = store_dataset(data, replace)
    remove_folder(checkpoints)
    return info


def chosen_text_encoder(given: str | Path | None, encoder: str, embeddings: object) -> str | None:
    if given == "auto":
        return DEFAULT_TEXT_ENCODER if embeddings is None and not Path(encoder).is_dir() else None
    return model_source(given) if given else None
