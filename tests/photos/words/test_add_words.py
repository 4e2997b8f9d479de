"""Adding words, with tiny encoders. tools/check_words.py uses the real ones."""

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec.importers.photos.phrase_table import DEFAULT_VOCABULARY, read_phrases
from whyrec.photos import image_encoder as encoders
from whyrec.photos.import_photos import chosen_text_encoder
from whyrec.photos.words.text_encoder import DEFAULT_TEXT_ENCODER, TextEncoder
from whyrec.store.datasets import open_photos

PHRASES = pd.DataFrame({"phrase": ["red", "green", "blue"]})


@pytest.fixture(scope="module")
def text_encoder(tmp_path_factory):
    return samples.write_text_encoder(tmp_path_factory.mktemp("siglip"))


@pytest.mark.parametrize("family", ["Siglip", "CLIP"])
def test_an_import_gets_words_from_any_such_model(store, tmp_path, encoder, family):
    reader = samples.write_text_encoder(tmp_path / family, family)
    table = samples.write_album(tmp_path)
    whyrec.import_photos("mine", table, encoder=encoder, text_encoder=reader, vocabulary=PHRASES)
    run = whyrec.train("mine", "taste", blend=0.3, meaning=0.4, texture=0.1)
    assert run.ranker.model.shares == pytest.approx(
        {"subject": 0.3, "style": 0.2, "meaning": 0.4, "texture": 0.1}
    )
    listed, typed = (run.rank({"likes": words}, "r1") for words in ("red", "a sunny day"))
    assert len(typed) == 12 and not np.allclose(listed["score"], typed["score"])
    uploaded, stored = (run.try_photo(photo, "r0") for photo in (run.data.file(0), run.data.photos[0]))
    pd.testing.assert_frame_equal(uploaded, stored)
    top = run.rank({"user": "u0", "likes": "red"}, "r1").iloc[0]
    assert run.regions({"user": "u0", "likes": "red"}, top["photo"]).sum() == pytest.approx(
        top["score"], abs=1e-4
    )


def test_words_are_the_default_unless_nothing_else_would_be_downloaded(encoder):
    assert chosen_text_encoder("auto", encoders.DEFAULT_ENCODER, None) == DEFAULT_TEXT_ENCODER
    assert chosen_text_encoder(None, encoders.DEFAULT_ENCODER, None) is None
    assert chosen_text_encoder("auto", encoder, None) is None
    assert chosen_text_encoder("auto", encoders.DEFAULT_ENCODER, "vectors.npy") is None


def test_one_command_adds_words_resumes_and_leaves_earlier_runs_alone(
    store, tmp_path, encoder, text_encoder, command, monkeypatch
):
    whyrec.import_photos("mine", samples.write_album(tmp_path), encoder=encoder)
    earlier, embed, calls = whyrec.train("mine", "taste"), TextEncoder.embed, []
    ranking = earlier.rank("u0", "r1")

    def counted(self, images):
        calls.append(len(images))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return embed(self, images)

    monkeypatch.setattr(encoders, "_CHUNK", 30)
    monkeypatch.setattr(TextEncoder, "embed", counted)
    with pytest.raises(KeyboardInterrupt):
        whyrec.add_words("mine", text_encoder)
    assert command("import", "words", "mine", "--text-encoder", text_encoder)[0] == 0
    assert "meaning" in whyrec.train("mine", "taste").ranker.model.shares
    pd.testing.assert_frame_equal(whyrec.open_run(earlier.id).rank("u0", "r1"), ranking)

    copy = open_photos(whyrec.add_words("mine", vocabulary=PHRASES, name="copy"))
    assert copy.vocabulary.table["phrase"].tolist() == ["red", "green", "blue"] and copy.file(0).exists()
    assert calls == [30, 18, 18]


def test_what_cannot_have_words_is_refused(text_encoder, album, encoder):
    for arguments, message in (
        (("gallery", text_encoder), "540 in 'gallery' have none"),
        (("shop",), "holds purchases"),
        (("flowers",), "Give its copy a name"),
        (("album", encoder), "must be a SigLIP or CLIP"),
        (("album", text_encoder, pd.DataFrame({"word": ["a", "b"]})), "column named 'phrase'"),
        (("album", text_encoder, pd.DataFrame({"phrase": ["Red", "red"]})), "'red' twice"),
    ):
        with pytest.raises(whyrec.WhyrecError, match=message):
            whyrec.add_words(*arguments)


@pytest.mark.parametrize(
    "content", ["phrase\nred wine\nsoup\n", "\ufeffPhrase;Group\r\nred wine;a\r\n soup ;\r\n\r\n"]
)
def test_a_vocabulary_is_read_as_people_save_it(tmp_path, content):
    (tmp_path / "words.csv").write_text(content, "utf-8", newline="")
    assert read_phrases(tmp_path / "words.csv")["prompt"].tolist() == [
        "a photo of red wine",
        "a photo of soup",
    ]


def test_the_vocabulary_says_nothing_of_anyones_looks_or_age():
    words = set(" ".join(read_phrases(DEFAULT_VOCABULARY)["prompt"]).split())
    assert len(words) > 200 and not words & {"man", "woman", "child", "young", "old", "asian", "skin", "hair"}
