import pandas as pd

from whyrec.render.photo_reasons import short_reason


def test_a_card_with_no_phrase_does_not_call_its_photo_the_best():
    only_the_rest = pd.DataFrame([("what words do not capture", -0.1, "remainder", [])])
    assert short_reason(only_the_rest, "their") == "No phrase captures why it has this place."
