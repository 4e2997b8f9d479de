"""Rebuild what is derived in assets/: each dataset's embeddings, counts and fingerprint.

Run `python tools/build_assets.py [NAME ...]` after changing a built-in dataset or the encoder. A new
fingerprint means that stored runs of that dataset no longer match it.
"""

import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from whyrec.data.builtin import ASSETS, NAMES, builtin_info, load_builtin
from whyrec.data.reading.photos import read_photo_table
from whyrec.data.reading.purchases import read_purchases
from whyrec.photos.encoder import load_encoder
from whyrec.storage.files import write_json
from whyrec.storage.fingerprint import fingerprint


def shortened(vectors: np.ndarray) -> np.ndarray:
    """Round float16 to 7 significant bits (an error under 1%), so that assets/ compresses to under 50 MB."""
    return ((vectors.view(np.uint16) + 8) & 0xFFF0).view(np.float16)


def build(name: str) -> None:
    info, root = builtin_info(name), ASSETS / name
    if info.kind == "purchases":
        read = read_purchases(
            name, root / "transactions.parquet", root / "items.csv", root / "customers.csv"
        ).info
        info = replace(
            info, fingerprint=read.fingerprint, counts=read.counts, left_out=read.left_out, notes=read.notes
        )
    else:
        table = read_photo_table(root / "photos.csv", None)[0].table
        with tempfile.TemporaryDirectory() as scratch:
            files = [root / photo for photo in table["photo"]]
            vectors = load_encoder(info.encoder).embed_files(files, Path(scratch), lambda stage, done: None)
        subject, style = map(shortened, vectors)
        np.savez_compressed(root / "embeddings.npz", subject=subject, style=style)
        counts = {"photos": len(table), "users": table["user"].nunique(), "items": table["item"].nunique()}
        info = replace(info, fingerprint=fingerprint(table, subject, style), counts=counts)
    write_json(root / "dataset.json", asdict(info))
    print(load_builtin(info).info)


if __name__ == "__main__":
    for dataset in sys.argv[1:] or NAMES:
        build(dataset)
