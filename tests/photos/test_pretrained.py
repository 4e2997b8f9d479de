"""Encoders load from the hub's cache first, and are downloaded at a fixed revision."""

import shutil

import pytest
from huggingface_hub import constants

import whyrec
from tests.support import samples
from whyrec.photos.image_encoder import DEFAULT_ENCODER, ImageEncoder, _hub_source
from whyrec.photos.pretrained import PINNED_REVISIONS, cached_weights
from whyrec.photos.words.text_encoder import DEFAULT_TEXT_ENCODER, TextEncoder

EARLIER = "a" * 40


@pytest.fixture
def requests(monkeypatch, tmp_path):
    """The addresses asked of a hub that is not switched off, but never answers. Its cache is empty."""
    from huggingface_hub.utils import get_session

    asked = []

    def refuse(client, request, **_):
        asked.append(str(request.url))
        raise RuntimeError("No answer")

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(type(get_session()), "send", refuse)
    return asked


def cache(folder, repository, commit, as_main):
    root = folder.parent / "hub" / f"models--{repository.replace('/', '--')}"
    shutil.copytree(folder, root / "snapshots" / commit)
    if as_main:
        (root / "refs").mkdir()
        (root / "refs" / "main").write_text(commit)


def test_a_cached_text_encoder_asks_the_hub_nothing(requests, tmp_path):
    samples.write_text_encoder(folder := tmp_path / "model")
    for commit, as_main in ((EARLIER, True), (PINNED_REVISIONS[DEFAULT_TEXT_ENCODER], False)):
        cache(folder, DEFAULT_TEXT_ENCODER, commit, as_main)
        assert cached_weights(DEFAULT_TEXT_ENCODER).parent.name == commit
        assert TextEncoder(DEFAULT_TEXT_ENCODER, "cpu").embed_wish("soup").shape == (16,)
    assert not requests


def test_a_cached_image_encoder_asks_the_hub_nothing(requests, tmp_path):
    samples.write_encoder(folder := tmp_path / "model")
    cache(folder, "timm/test_resnet.r160_in1k", EARLIER, True)
    for name in ("test_resnet.r160_in1k", "hf-hub:timm/test_resnet.r160_in1k"):
        assert ImageEncoder(name, "cpu").config["input_size"]
    assert not requests


def test_a_download_asks_for_the_pinned_revision(requests):
    with pytest.raises(whyrec.SettingError, match="needs the model hub once"):
        TextEncoder(DEFAULT_TEXT_ENCODER, "cpu")
    about_it = [address for address in requests if DEFAULT_TEXT_ENCODER in address]
    assert about_it and all(PINNED_REVISIONS[DEFAULT_TEXT_ENCODER] in address for address in about_it)
    repository = f"timm/{DEFAULT_ENCODER}"
    assert _hub_source(DEFAULT_ENCODER)[1] == {"hf_hub_id": f"{repository}@{PINNED_REVISIONS[repository]}"}
