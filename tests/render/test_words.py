import pandas as pd

from whyrec.render.photos.photo_reasons import pick_sentence, short_reason


def table(*rows):
    return pd.DataFrame(rows, columns=["reason", "contribution", "kind", "photos"])


def test_a_card_with_no_reason_does_not_call_its_photo_the_best():
    reasons = table(("everything else", -0.1, "remainder", []))
    assert short_reason(reasons, "their") == "It has its place for no reason that can be shown."
    assert pick_sentence(reasons, "BRIE", "Ann", "Cafe", 9).endswith(
        "number 9 for Ann, below the average photo."
    )


def test_the_sentence_leads_with_what_carries_most():
    for part, words in ((0.1, "because it shows <b>soups</b>, as"), (0.9, "because it looks like <b>two of")):
        likeness = ("a likeness to two of their photos", part, "likeness", ["a", "b"])
        assert words in pick_sentence(table(("soups", 0.5, "reason", ["a"]), likeness), "BRIE", "Ann", "Cafe")
