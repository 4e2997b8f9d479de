"""Rebuild what is derived in assets/: the vocabulary, and each dataset's vectors, tables and summary.

Run `python tools/build_assets.py [NAME ...]` after changing a built-in dataset or an encoder. After changing
only the vocabulary, `--vocabulary` keeps the photos' embeddings. A new fingerprint means that stored runs
of that dataset no longer match it.
"""

import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from sklearn.utils.extmath import randomized_svd

from whyrec.data.dataset_info import BUILTIN_NAMES
from whyrec.data.fingerprint import fingerprint
from whyrec.data.photo_data import MEASURE_COLUMNS
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.importers.photos.photo_table import read_photo_table
from whyrec.importers.photos.phrase_table import DEFAULT_VOCABULARY, read_phrases
from whyrec.importers.photos.pixel_measures import measure_photo
from whyrec.importers.read_purchases import read_purchases
from whyrec.photos.image_encoder import load_dataset_encoder
from whyrec.photos.words.add_words import with_word_embeddings
from whyrec.photos.words.text_encoder import DEFAULT_TEXT_ENCODER, load_text_encoder
from whyrec.store.dataset_saving import write_purchases
from whyrec.store.datasets import ASSETS, builtin_info, builtin_vocabulary, load_builtin_photos
from whyrec.store.files import write_json

CELL_COMPONENTS = 32


def shortened(vectors: np.ndarray) -> np.ndarray:
    """Round float16 to 7 significant bits (an error under 1%), so that it compresses."""
    return ((vectors.view(np.uint16) + 8) & 0xFFF0).view(np.float16)


def write_texture(root: Path, texture: np.ndarray) -> None:
    """Store each number as a byte, in steps of a twelfth of its deviation among the photos."""
    mean, step = texture.mean(axis=0, dtype=np.float32), texture.std(axis=0, dtype=np.float32) / 12
    steps = ((texture - mean) / step).round().clip(-127, 127).astype(np.int8)
    np.savez_compressed(root / "texture.npz", steps=steps, step=step, mean=mean)


def write_cells(root: Path, subject: np.ndarray, cells: np.ndarray) -> None:
    """Store how each cell differs from its photo's mean, coarsely, along the photos' main components."""
    deviation = subject.std(axis=0, dtype=np.float32)
    deviation += 0.05 * deviation.mean()
    standard = (subject - subject.mean(axis=0, dtype=np.float32)) / deviation
    components = randomized_svd(standard, CELL_COMPONENTS, random_state=0)[2]
    along = np.stack([(one - one.mean(axis=0, dtype=np.float32)) / deviation @ components.T for one in cells])
    step = along.std() / 2
    steps = (along / step).round().clip(-127, 127).astype(np.int8)
    np.savez_compressed(
        root / "cells.npz", steps=steps, axes=(step * components * deviation).astype(np.float16)
    )


def embed_vocabulary() -> None:
    (phrases := read_phrases(DEFAULT_VOCABULARY)).to_parquet(ASSETS / "vocabulary.parquet")
    prompts = phrases["prompt"].tolist()
    np.save(ASSETS / "vocabulary.npy", load_text_encoder(DEFAULT_TEXT_ENCODER, "cpu").embed_texts(prompts))


def embed_photos(name: str) -> None:
    root = ASSETS / name
    table = read_photo_table(root / "photos.csv", None)[0].table
    images = [open_photo(root / photo) for photo in table["photo"]]
    encoder = load_dataset_encoder(builtin_info(name))
    subject, style = map(shortened, encoder.embed(images))
    np.savez_compressed(root / "embeddings.npz", subject=subject, style=style)
    write_cells(root, subject, np.vstack([encoder.regions([image])[0] for image in images]))
    meaning, texture = load_text_encoder(DEFAULT_TEXT_ENCODER, "cpu").embed(images)
    np.savez_compressed(root / "meaning.npz", meaning=shortened(meaning))
    write_texture(root, texture)


def summarise(name: str) -> None:
    info, root = builtin_info(name), ASSETS / name
    if info.kind == "purchases":
        data = read_purchases(name, root / "transactions.parquet", root / "items.csv", root / "customers.csv")
        write_purchases(data, root / "imported")
        # Stored runs know a built-in dataset by a fingerprint that leaves out its returns.
        content = data.content_fingerprint()
        info = replace(info, fingerprint=content, counts=data.info.counts, left_out=data.info.left_out)
    else:
        table = read_photo_table(root / "photos.csv", None)[0].table
        stored = table.reset_index(drop=True).assign(file=table["photo"].array)
        stored[MEASURE_COLUMNS] = np.float32(
            [measure_photo(open_photo(root / file)) for file in stored["file"]]
        ).round(3)
        stored.to_parquet(root / "imported/photos.parquet")
        counts = {"photos": len(table), "users": table["user"].nunique(), "items": table["item"].nunique()}
        data = load_builtin_photos(replace(info, text_encoder=DEFAULT_TEXT_ENCODER))
        info = replace(info, fingerprint=fingerprint(table, data.subject, data.style), counts=counts)
        info = with_word_embeddings(
            replace(data, info=info), DEFAULT_TEXT_ENCODER, data.meaning, builtin_vocabulary()
        ).info
    write_json(root / "dataset.json", asdict(info))
    print(info)


if __name__ == "__main__":
    embed_vocabulary()
    for dataset in [word for word in sys.argv[1:] if word != "--vocabulary"] or BUILTIN_NAMES:
        if builtin_info(dataset).kind == "photos" and "--vocabulary" not in sys.argv:
            embed_photos(dataset)
        summarise(dataset)
