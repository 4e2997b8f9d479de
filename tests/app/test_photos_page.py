"""The Photos page. The board's buttons are pressed in tests/browser."""

import html
import re

import pytest

import whyrec
from app.common import waiting
from app.photos import uploads
from tests.support.pages import figures, lead, markup, view
from whyrec import jobs
from whyrec.experiments import default_models

VISIT = {"dataset": "restaurants", "user": "Diner 07", "item": "Corner Stove"}


def row(page, number=0):
    """The photos in one of the board's rows."""
    pattern = f'data-action="pick" data-value="([^"]*)"[^>]*data-row="{number}"'
    return [html.unescape(photo) for photo in re.findall(pattern, markup(page))]


def ranked(run, user, item):
    return run.rank(user, item).query("not own")["photo"].tolist()


def test_it_opens_on_bries_row_above_tastes_and_explains_any_photo(open_page):
    page = open_page("photos", **VISIT)
    brie, taste = whyrec.train("restaurants", "brie", inputs="full"), whyrec.train("restaurants", "taste")
    for number, run in enumerate((brie, taste)):
        assert row(page, number) == ranked(run, "Diner 07", "Corner Stove")[:16]
    assert (
        lead(page).startswith("BRIE picks")
        and "because" in lead(page)
        and "diners are simulated</span>" in markup(page)
    )
    assert "data-shade" in markup(page) and "led BRIE to it" in markup(page)
    third = row(page, 1)[2]
    page = open_page("photos", **VISIT, photo=third, row="2")
    assert lead(page).startswith("Taste makes this photo of Corner Stove number 3")
    assert f"{taste.reasons('Diner 07', third)['contribution'].sum():+.3f}" in markup(page)


def test_a_turned_phrase_moves_both_rows_and_the_feed_and_stays_with_its_diner(open_page):
    page = open_page("photos", **VISIT, less="meat dishes")
    wish, taste = {"user": "Diner 07", "dislikes": {"meat dishes": 0.5}}, whyrec.train("restaurants", "taste")
    assert row(page, 1) == ranked(taste, wish, "Corner Stove")[:16] and "▲" in markup(page)
    page.selectbox(key="photos-item").set_value("Every restaurant").run()
    assert row(page, 1) == taste.feed(wish)["photo"].tolist() != taste.feed("Diner 07")["photo"].tolist()
    page.selectbox(key="photos-user").set_value("Diner 24").run()
    assert "less" not in view(page) and "▲" not in markup(page)


def test_a_list_is_emptied_by_a_change_in_a_view_that_does_not_read_it(open_page):
    page = open_page("photos", dataset="restaurants", view="owner", wish="soups")
    page.selectbox(key="photos-dataset").set_value("gallery").run()
    page.selectbox(key="photos-dataset").set_value("restaurants").run()
    page.segmented_control(key="photos-view").set_value("you").run()
    assert "wish" not in view(page)


@pytest.mark.parametrize(("old", "item"), [("feed", "Every item"), ("models", "r1"), ("users", "r1")])
def test_a_link_to_a_merged_view_opens_the_ranking(open_page, old, item):
    page = open_page("photos", dataset="gallery", model="taste", view=old, item="r1")
    assert (view(page)["view"], view(page)["item"]) == ("ranking", item) and not page.warning
    assert lead(page).startswith("Taste picks") and row(page, 1)


def test_a_newcomer_starts_with_nothing_and_a_wish_is_read_as_typed(open_page):
    page = open_page("photos", dataset="restaurants", view="you")
    assert "Liked" not in markup(page) and "like" not in view(page) and not row(page)
    page.text_input(key="photos-wish").set_value("tea").run()
    assert view(page)["wish"] == "tea" and "the wish for “tea”" in lead(page)
    page.text_input(key="photos-wish").set_value("no meat dishes").run()
    assert "less <b>meat dishes</b>" in markup(page) and "meat" not in lead(page)

    earlier = {status.id for status in jobs.unfinished(jobs.EmbedMeaning)}
    page = open_page("photos", dataset="restaurants", view="you", wish="without <i>hot</i> broth")
    (status,) = (status for status in jobs.unfinished(jobs.EmbedMeaning) if status.id not in earlier)
    assert status.job.wish == "<i>hot</i> broth" and "reading your words" in page.info[0].value
    assert "<i>hot" not in markup(page)
    status.cancel()


def test_the_owner_is_told_which_photo_to_put_first_and_whom_an_upload_would_win(open_page, monkeypatch):
    first = whyrec.train("restaurants", "taste").audience("Corner Stove").iloc[0]
    monkeypatch.setattr(uploads, "ask_for_photos", lambda *_: [uploads.Upload("1", "", first["photo"])])
    page = open_page("photos", dataset="restaurants", view="owner", item="Corner Stove", model="taste")
    assert lead(page).startswith(
        f"Put this photo first: it is the best one for {len(first['users'])} of your 46"
    )
    assert "It would be the first photo for" in markup(page)


def test_an_imported_dataset_lights_its_reasons_on_request(open_page, album, monkeypatch):
    data = whyrec.train("album", "taste").data
    cells = tuple(each[:36].astype("float32") for each in (data.subject, data.style))
    monkeypatch.setattr(waiting, "cells_for", lambda *_: cells)
    before, after = (
        markup(open_page("photos", dataset="album", **asked)) for asked in ({}, {"regions": "yes"})
    )
    assert 'data-action="light"' in before and 'data-action="light"' not in after
    assert after.count("data-shade") > before.count("data-shade")


def test_scores_compares_like_inputs_and_names_no_winner_early(open_page, monkeypatch):
    page = open_page("photos", dataset="gallery", view="scores")
    assert re.match("With full inputs, .* With the paper’s inputs, ", lead(page))
    full, paper = ({trace["y"][0] for trace in chart["data"]} for chart in figures(page)[:2])
    assert full == {"Taste", "BRIE, full inputs"} and {"BRIE", "ELVis", "Centroid"} <= paper
    configs = [
        *default_models.all_configs(whyrec.dataset_info("gallery")),
        whyrec.run_config("gallery", "brie", d=3),
    ]
    monkeypatch.setattr(default_models, "all_configs", lambda info: configs)
    assert "No winner is named" in lead(open_page("photos", train=False, dataset="gallery", view="scores"))
    jobs.submit(jobs.Train(config=configs[-1])).cancel()
