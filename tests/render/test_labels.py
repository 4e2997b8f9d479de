import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrec.render.charts.axis_labels import fitted


def test_a_name_is_wrapped_before_it_is_cut_and_stays_text():
    assert fitted(["<b>Mug</b>", "White hanging heart t-light holder", "Lantern " * 9, ""]) == [
        "&lt;b&gt;Mug&lt;/b&gt;",
        "White hanging heart<br>t-light holder",
        "Lantern Lantern Lantern<br>Lantern Lantern Lantern L…",
        "",
    ]


@pytest.mark.parametrize("shape", [(26, 2), (36, 1)])
def test_names_that_begin_alike_are_told_apart(shape):
    start = "Bought “Heritage Collection hand-finished heart of wicker in a gift box, "
    small, large = fitted([f"{start}small, pack of 12”", f"{start}large, pack of 12”"], *shape)
    assert small.startswith("Bought…") and "small" in small and "large" in large


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.text("ab <", max_size=70), max_size=4), st.text("ab ", max_size=70), st.integers(1, 2))
def test_no_label_outgrows_its_room(endings, start, lines):
    for label in fitted([start + ending for ending in endings], 26, lines):
        rows = [html.unescape(row) for row in label.split("<br>")]
        assert len(rows) <= lines and max(map(len, rows)) <= 26
