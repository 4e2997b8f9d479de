from dataclasses import asdict

import numpy as np
import pytest
from PIL import Image

import whyrec
from tests.support import samples
from whyrec.data.dataset_info import BUILTIN_NAMES, DatasetInfo
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.photos import image_encoder as encoders
from whyrec.store import datasets
from whyrec.store.datasets import dataset_info, open_dataset


def test_embeddings_follow_their_rows_in_any_order(store):
    table, embeddings = samples.gallery_tables()
    data = open_dataset(whyrec.import_photos("one", table, embeddings))
    np.testing.assert_array_equal(data.subject[data.photo("p123")], embeddings[123])
    assert whyrec.import_photos("two", table[::-1], embeddings[::-1]).fingerprint == data.info.fingerprint


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table, vectors: (table, vectors[1:]), "540 rows but the embeddings have 539"),
        (
            lambda table, vectors: (table, np.where(np.arange(540)[:, None] == 4, np.nan, vectors)),
            "Embedding 5 holds NaN",
        ),
        (lambda table, vectors: (table, vectors[0]), "a row for each photo"),
        (lambda table, vectors: (table.assign(split="later"), vectors), "holds 'later'"),
        (lambda table, vectors: (table.assign(photo="same"), vectors), "listed under two"),
        (lambda table, vectors: (table, None), "no usable photos: 540 whose image is missing"),
    ],
)
def test_bad_input_names_its_cause_and_stores_nothing(store, change, message):
    with pytest.raises(whyrec.DataError, match=message):
        whyrec.import_photos("bad", *change(*samples.gallery_tables()))
    assert [info.name for info in whyrec.list_datasets()] == list(BUILTIN_NAMES)


def test_unreadable_images_are_counted_and_skipped(store, tmp_path, encoder):
    table = samples.write_album(tmp_path)
    (tmp_path / "0-0.png").write_bytes((tmp_path / "0-0.png").read_bytes()[:200])
    (tmp_path / "0-1.png").unlink()
    info = whyrec.import_photos("mine", table, encoder=encoder)
    assert (info.counts["photos"], list(info.left_out.values())) == (46, [1, 1])


def test_photos_open_upright_and_on_white(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("CMYK", (40, 20)).save(tmp_path / "turned.jpg", exif=exif)
    assert (open_photo(tmp_path / "turned.jpg").size, open_photo(tmp_path / "turned.jpg").mode) == (
        (20, 40),
        "RGB",
    )
    assert open_photo(Image.new("RGBA", (4, 4))).getpixel((0, 0)) == (255, 255, 255)


def test_an_interrupted_embedding_resumes(store, tmp_path, encoder, monkeypatch):
    table, embed, calls = samples.write_album(tmp_path), encoders.ImageEncoder.embed, []

    def counted(self, images):
        calls.append(len(images))
        if len(calls) == 3:
            raise KeyboardInterrupt
        return embed(self, images)

    monkeypatch.setattr(encoders, "_CHUNK", 20)
    monkeypatch.setattr(encoders.ImageEncoder, "embed", counted)
    with pytest.raises(KeyboardInterrupt):
        whyrec.import_photos("mine", table, encoder=encoder)
    assert whyrec.import_photos("mine", table, encoder=encoder).counts["photos"] == 48
    assert calls == [20, 20, 8, 8]


@pytest.mark.parametrize(
    "architecture",
    [
        "test_resnet",
        "test_vit",
        "convnext_atto",
        "efficientnet_b0",
        "swin_tiny_patch4_window7_224",
        "inception_resnet_v2",
    ],
)
def test_subject_is_timms_own_embedding_and_the_mean_of_its_cells(tmp_path, architecture):
    import timm
    import torch

    folder = samples.write_encoder(tmp_path, architecture)
    encoder = encoders.ImageEncoder(folder, "cpu")
    network = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    network.reset_classifier(0)
    transform = timm.data.create_transform(**encoder.config | {"crop_pct": 1, "interpolation": "bicubic"})
    image = Image.effect_mandelbrot(encoder.config["input_size"][1:], (-2, -1, 1, 1), 50).convert("RGB")
    with torch.inference_mode():
        pooled = network(transform(image)[None]).numpy()
    cells, whole = encoder.regions([image]), encoder.regions([image], grid=1)
    assert cells[0].shape == (1, 49, network.num_features) and cells[0].std(axis=1).max() > 0
    for found, embedding in ((whole[0], pooled), (cells[0], pooled), (cells[1], whole[1][:, 0])):
        np.testing.assert_allclose(
            found.mean(axis=1), embedding, rtol=1e-3, atol=1e-4 * np.abs(embedding).max()
        )


def test_a_stored_dataset_keeps_its_reading_for_uploads(store, tmp_path):
    folder = samples.write_encoder(tmp_path / "encoder", "test_efficientnet")
    info = whyrec.import_photos("mine", samples.write_album(tmp_path, 2, 2), encoder=folder)
    # An earlier release's summary has no such field.
    earlier = DatasetInfo(**{key: value for key, value in asdict(info).items() if key != "pooled"})
    now, before = (
        encoders.load_dataset_encoder(one).embed([Image.new("RGB", (9, 9))])[0] for one in (info, earlier)
    )
    assert (now.shape[1], open_dataset(info).subject.shape[1], before.shape[1]) == (256, 256, 64)


def test_an_unknown_encoder_gets_the_nearest_names():
    with pytest.raises(whyrec.UnknownNameError, match=r"resnet50\.a1_in1k"):
        encoders.ImageEncoder("resnot50.a1_in1k", "cpu")


def test_built_in_datasets_are_whole_credited_and_small():
    for name in ("restaurants", "flowers"):
        data = open_dataset(dataset_info(name))
        assert data.subject.shape == (data.info.counts["photos"], 2048)
        assert data.meaning.shape == (len(data.table), 768) and len(data.vocabulary.vectors) == len(
            data.vocabulary.table
        )
        assert all(data.file(row).exists() and "licence" in data.credit(row) for row in data.table.index)
    giftshop = open_dataset(dataset_info("giftshop"))
    assert len(giftshop.purchases) == giftshop.info.counts["purchases"] == 383_946
    assert sum(file.stat().st_size for file in datasets.ASSETS.rglob("*") if file.is_file()) < 55e6
