"""Import a few photos with the real encoders, and check them against what assets/ ships.

It downloads about 900 MB from the model hub the first time. The tests use tiny encoders, and stay offline.
"""

import numpy as np

import whyrec
from benchmarks.common import empty_store
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.photos.whitening import unit
from whyrec.photos.words.text_encoder import load_dataset_text_encoder
from whyrec.store.datasets import dataset_info, open_photos


def check(what: str, ours: np.ndarray, shipped: np.ndarray, least: float) -> None:
    cosine = (unit(ours.astype(float)) * unit(shipped.astype(float))).sum(axis=1).min()
    print(f"{what}: the least cosine to assets/ is {cosine:.4f}")
    assert cosine > least


if __name__ == "__main__":
    with empty_store():
        shipped = open_photos(dataset_info("restaurants"))
        table = shipped.table.iloc[::60][["user", "item", "photo"]]
        data = open_photos(whyrec.import_photos("few", table, images=shipped.root))
        # An import reads its own copies of the photos, which are compressed once more.
        for view in ("subject", "style", "meaning", "texture"):
            check(f"imported {view}", getattr(data, view), getattr(shipped, view)[table.index], 0.9)
        encoder, words = load_dataset_text_encoder(data.info), shipped.vocabulary
        photos = [open_photo(shipped.file(row)) for row in range(4)]
        meaning, texture = encoder.embed(photos)
        check("meaning", meaning, shipped.meaning[:4], 0.999)
        centre = shipped.texture.mean(axis=0)
        check("texture", texture - centre, shipped.texture[:4] - centre, 0.99)
        check(
            "vocabulary",
            encoder.embed_texts(words.table["prompt"][::20].tolist()),
            words.vectors[::20],
            0.999,
        )

        feed = whyrec.train("restaurants", "taste").feed({"likes": "a steaming bowl of noodles"})
        kinds = shipped.table.set_index("photo").loc[feed["photo"], "kind"]
        assert kinds.isin(["noodles", "soup"]).mean() >= 0.75, kinds
    print("The real encoders agree with assets/, and a typed wish finds its dish.")
