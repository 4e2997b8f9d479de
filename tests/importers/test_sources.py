"""Workbooks, archives, encodings and image formats, and the limits on them."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageCms

import whyrec
from tests.importers.test_purchases import CLEAN, read
from tests.support import samples
from tests.support.jobs import work_off
from whyrec import jobs
from whyrec.importers.import_purchases import read_and_check_purchases
from whyrec.importers.photos import image_decoding
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.importers.tables import csv_parsing, size_limits
from whyrec.importers.tables.sources import Upload
from whyrec.jobs import queue
from whyrec.store.datasets import dataset_info, open_dataset

SALES = pd.read_csv(io.StringIO(CLEAN), dtype={"item": str}, parse_dates=["date"], keep_default_na=False)


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def test_gzip_and_uploads_give_the_same_dataset(tmp_path):
    for upload in (Upload("a.CSV", CLEAN.encode()), Upload("a.csv.gz", gzip.compress(CLEAN.encode()))):
        assert read_and_check_purchases("sales", upload).info == read(tmp_path, CLEAN).info


def test_a_workbook_with_a_cover_a_title_and_a_second_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "sales.xlsx") as book:
        pd.DataFrame({"About": ["Exported"]}).to_excel(book, sheet_name="Cover", index=False)
        SALES[:2].to_excel(book, sheet_name="First", index=False, startrow=2, startcol=1)
        book.sheets["First"]["A1"] = "Sales"
        SALES[2:].to_excel(book, sheet_name="Second", index=False, startcol=1)
    assert read_and_check_purchases("sales", tmp_path / "sales.xlsx").info == read(tmp_path, CLEAN).info


def test_a_table_read_in_chunks_is_the_same(tmp_path, monkeypatch):
    text = CLEAN + "".join(
        f'17.0,"two\nlines",2024-04-{day:02},1\n18,9,2024-04-{day:02},0\n' for day in range(1, 30)
    )
    whole = read(tmp_path, text).info
    monkeypatch.setattr(csv_parsing, "_BLOCK", 20)
    parts = read(tmp_path, text).info
    assert parts == whole and parts.reading == whole.reading and whole.counts["purchases"] == 32


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encoding_option_settles_other_text(tmp_path, encoding):
    content = CLEAN.replace("NA", "café").encode(encoding)
    with pytest.raises(whyrec.DataError, match=r"not UTF-8.*encoding="):
        read(tmp_path, content)
    assert "café" in read(tmp_path, content, encoding=encoding).items.index


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.csv.gz", "a.zip"])
def test_a_file_that_is_not_what_its_name_says_gets_one_line(name):
    with pytest.raises(whyrec.DataError, match=name) as error:
        read_and_check_purchases("sales", Upload(name, CLEAN.encode()))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "L"), ("JPEG", "CMYK"), ("PNG", "P"), ("PNG", "LA"), ("WEBP", "RGBA"), ("HEIF", "RGB")],
)
def test_every_kind_of_image_opens_as_it_looks_whatever_its_name(tmp_path, kind, mode):
    Image.new("RGB", (64, 48), (102, 102, 102)).convert(mode).save(tmp_path / "photo.jpg", kind)
    assert open_photo(tmp_path / "photo.jpg").getpixel((9, 9)) == pytest.approx((102,) * 3, abs=3)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_a_photo_is_converted_through_its_colour_profile(tmp_path, kind):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # With these two tags exchanged, the first channel means blue and the last means red.
    swapped = profile.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    for embedded, colour in ((swapped, (30, 90, 200)), (profile, (200, 90, 30)), (b"damaged", (200, 90, 30))):
        Image.new("RGB", (16, 16), (200, 90, 30)).save(tmp_path / "photo", kind, icc_profile=embedded)
        assert open_photo(tmp_path / "photo").getpixel((8, 8)) == pytest.approx(colour, abs=4)


def test_an_id_with_no_suffix_finds_its_photo(store, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.1.JPG")
    (tmp_path / "photos.csv").write_text("user_id,business_id,photo_id\nu,r,a.1\n")
    assert not whyrec.import_photos("ids", tmp_path / "photos.csv", np.eye(1)).notes


def test_sixteen_bit_grey_is_not_clipped_to_white():
    assert open_photo(Image.fromarray(np.full((4, 4), 0x6600, np.uint16))).getpixel((0, 0)) == (102,) * 3


def test_too_many_pixels_are_refused_before_decoding(tmp_path, monkeypatch):
    Image.new("L", (1500, 1000)).save(tmp_path / "wide.png")
    monkeypatch.setattr(image_decoding, "PIXELS", 10**6)
    with pytest.raises(whyrec.DataError, match=r"wide\.png has over 1 megapixels"):
        open_photo(tmp_path / "wide.png")


@pytest.mark.parametrize(
    ("upload", "message"),
    [
        (Upload("a.zip", zipped(dict.fromkeys("abcd", ""))), "holds 4 files"),
        (Upload("a.zip", zipped({"a": bytes(5000)})), "unpacks to over"),
        (Upload("a.xlsx", zipped({"a": bytes(5000)})), "unpacks to over"),
        (Upload("a.zip", zipped({"a.csv.gz": gzip.compress(bytes(5000))})), "unpacks to over"),
        (Upload("a.csv.gz", gzip.compress(bytes(5000))), "unpacks to over"),
        (Upload("a.parquet", pd.DataFrame({"a": np.zeros(5000)}).to_parquet()), "unpacks to over"),
        (Upload("a.zip", zipped({"a": "b"})[:-9]), "cut off"),
    ],
    ids=range(7),
)
def test_an_upload_beyond_the_limits_is_refused(monkeypatch, upload, message):
    monkeypatch.setattr(size_limits, "FILES", 3)
    monkeypatch.setattr(size_limits, "UNPACKED_BYTES", 4000)
    with pytest.raises(whyrec.DataError, match=message):
        size_limits.check_upload(upload)


def test_a_zip_gives_the_same_dataset_as_its_folder(store, tmp_path, encoder):
    table = samples.write_album(tmp_path, each=2)
    files = {f"Holiday/{file.name.upper()}": file.read_bytes() for file in tmp_path.glob("*.png")}
    (tmp_path / "album.zip").write_bytes(zipped(files | {"__MACOSX/Holiday/._0-0.png": b"x"}))
    loose = whyrec.import_photos("loose", table, encoder=encoder)
    packed = whyrec.import_photos("packed", table, images=tmp_path / "album.zip", encoder=encoder)
    assert packed.fingerprint == loose.fingerprint and packed.counts["photos"] == 12


@pytest.mark.parametrize("as_zip", [False, True])
def test_paths_from_the_browser_reach_no_other_file(store, tmp_path, monkeypatch, as_zip):
    monkeypatch.setattr(queue, "ensure_worker", lambda lane: None)
    Image.new("RGB", (8, 8)).save(private := tmp_path / "private.png")
    names = ["mine.png", str(private), "../" * 12 + str(private)]
    table = pd.DataFrame({"user": "u", "item": "r", "photo": names}).to_csv(index=False).encode()
    np.save(vectors := io.BytesIO(), np.eye(3))
    photos = {"mine.png": private.read_bytes(), "../../../../../escaped.png": private.read_bytes()}
    sent = [Upload("a.zip", zipped(photos))] if as_zip else [Upload(*pair) for pair in photos.items()]
    files = {"table": Upload("../../t.csv", table), "embeddings": Upload("v.npy", vectors.getvalue())}

    jobs.submit(jobs.ImportUpload.from_files("photos", "sent", files, sent))
    work_off("import")

    stored = open_dataset(dataset_info("sent")).table
    assert stored.dropna(subset="file")["photo"].tolist() == ["mine.png"]
    assert not [*tmp_path.rglob("escaped*"), *tmp_path.rglob("t.csv")]
