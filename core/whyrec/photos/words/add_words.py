"""Giving a dataset words: each photo's meaning, and a vocabulary in the same space."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from whyrec.arguments import FilePath, Name, Progress, no_progress, public
from whyrec.data.dataset_info import BUILTIN_NAMES, DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.data.photo_data import PhotoData, Vocabulary
from whyrec.devices import enough_memory, resolve_device
from whyrec.errors import DataError, SettingError
from whyrec.importers.photos.phrase_table import DEFAULT_VOCABULARY, read_phrases
from whyrec.importers.tables.sources import Source
from whyrec.photos.image_encoder import embed_in_chunks
from whyrec.photos.pretrained import resolve_pretrained_name
from whyrec.photos.words.text_encoder import DEFAULT_TEXT_ENCODER, download_size, load_text_encoder
from whyrec.store import datasets
from whyrec.store.checkpoints import checkpoint_folder, delete_checkpoints
from whyrec.store.dataset_saving import check_name, save_dataset
from whyrec.store.datasets import dataset_info, open_photos
from whyrec.store.paths import scratch_folder


@public
def add_words(
    dataset: Name,
    text_encoder: FilePath | None = None,
    vocabulary: Source | None = None,
    *,
    name: Name | None = None,
    device: Name = "auto",
    progress: Progress | None = None,
) -> DatasetInfo:
    """Let a dataset's photos be described and asked for in words, or give it another vocabulary.

    Its earlier runs stay as they are. Runs that are trained afterwards have the words.

    Args:
        dataset: A dataset of photos, with their images.
        text_encoder: A SigLIP or CLIP model's name or folder. By default the dataset's own, or else
            "google/siglip-base-patch16-224", which is a download of 813 MB.
        vocabulary: A path or a DataFrame with a `phrase` column, and optionally `group` and `prompt`. By
            default the dataset's own, or else whyrec's.
        name: Store the result under this new name. A built-in dataset needs one.
        device: Where the text encoder runs: "auto", "cpu" or "cuda".
        progress: A function that is told each stage's name and the share done. An interrupted call carries on
            where it stopped.

    Returns:
        The dataset's summary.

    Examples:
        >>> whyrec.add_words("restaurants", vocabulary="phrases.csv", name="mine")  # doctest: +SKIP
    """
    info, name = dataset_info(dataset), dataset if name is None else name
    if info.kind != "photos":
        raise SettingError(f"{dataset!r} holds {info.kind}. Words are for a dataset of photos.")
    if name == dataset and name in BUILTIN_NAMES:
        raise DataError(f"{name!r} is built in, and cannot change. Give its copy a name (name= or --name).")
    check_name(name)
    data = open_photos(info)
    if vocabulary is None and data.vocabulary:
        phrases = data.vocabulary.table
    else:
        phrases = read_phrases(DEFAULT_VOCABULARY if vocabulary is None else vocabulary)
    source = resolve_pretrained_name(text_encoder or info.text_encoder or DEFAULT_TEXT_ENCODER)
    progress = progress or no_progress
    data = embed_for_words(data, source, phrases, device, checkpoint_folder(name), progress)
    with scratch_folder() as root:
        progress("Storing", 0)
        shutil.copytree(data.root / "photos", root / "photos")
        info = save_dataset(replace(data, info=replace(data.info, name=name), root=root), name == dataset)
    delete_checkpoints(name)
    return info


def embed_for_words(
    data: PhotoData, source: str, phrases: pd.DataFrame, device: str, checkpoints: Path, progress: Progress
) -> PhotoData:
    """Return the dataset with its photos and `phrases` embedded by the text encoder `source`.

    What the same text encoder has embedded already is not embedded again.
    """
    files = list(filter(None, map(data.file, range(len(data.table)))))
    if lacking := len(data.table) - len(files):
        raise DataError(
            f"Words need every photo's image, and {lacking:,} in {data.info.name!r} have none. Import it "
            "with its images."
        )
    meaning = data.meaning if data.info.text_encoder == source else None
    if meaning is not None and data.vocabulary and data.vocabulary.table.equals(phrases):
        return data
    size = download_size(source)
    progress(f"Loading the text encoder{size and f' (a download of {size} the first time)'}", 0)
    with enough_memory(device := resolve_device(device)):
        encoder = load_text_encoder(source, device)
        if meaning is None:
            report = partial(progress, "Reading the photos for words")
            reader = f"meaning and texture {source}"
            meaning, texture = embed_in_chunks(encoder.embed, reader, files, checkpoints, report)
            data = replace(data, texture=texture)
        usual = datasets.builtin_vocabulary()
        if source == DEFAULT_TEXT_ENCODER and usual.table.equals(phrases):
            vocabulary = usual
        else:
            progress("Reading the vocabulary", 0)
            vocabulary = Vocabulary(phrases, encoder.embed_texts(phrases["prompt"].tolist()))
    return with_word_embeddings(data, source, meaning, vocabulary)


def with_word_embeddings(
    data: PhotoData, source: str, meaning: np.ndarray, vocabulary: Vocabulary
) -> PhotoData:
    """Return the dataset with these embeddings of its photos and phrases, under a new fingerprint.

    The photos' texture comes from the same pass as their meaning, so the fingerprint need not cover it.
    """
    content = fingerprint(data.info.fingerprint.encode(), meaning, vocabulary.table, vocabulary.vectors)
    info = replace(data.info, fingerprint=content, text_encoder=source)
    return replace(data, info=info, meaning=meaning, vocabulary=vocabulary)
