"""Import a few photos with the real encoders, and check them against what assets/ ships.

It downloads about 900 MB from the model hub the first time. The tests use tiny encoders, and stay offline.
"""

import numpy as np

import whyrec
from benchmarks.common import empty_store
from whyrec.data.library import dataset_info, open_photos
from whyrec.photos.whitening import unit
from whyrec.photos.words.text_encoder import text_encoder_of


def agree(ours: np.ndarray, shipped: np.ndarray) -> bool:
    return bool((unit(ours.astype(float)) * unit(shipped.astype(float))).sum(axis=1).min() > 0.99)


if __name__ == "__main__":
    with empty_store():
        shipped = open_photos(dataset_info("restaurants"))
        table = shipped.table.iloc[::60][["user", "item", "photo"]]
        data = open_photos(whyrec.import_photos("few", table, images=shipped.root))
        for view in ("subject", "style", "meaning"):
            assert agree(getattr(data, view), getattr(shipped, view)[table.index]), view
        prompts = shipped.vocabulary.table["prompt"][::20].tolist()
        assert agree(text_encoder_of(data.info).embed_texts(prompts), shipped.vocabulary.vectors[::20])

        feed = whyrec.train("restaurants", "taste").feed({"likes": "a steaming bowl of noodles"})
        kinds = shipped.table.set_index("photo").loc[feed["photo"], "kind"]
        assert kinds.isin(["noodles", "soup"]).mean() >= 0.75, kinds
    print("The real encoders agree with assets/, and a typed wish finds its dish.")
