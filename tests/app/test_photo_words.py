"""The Photos page on a dataset with words."""

import whyrec
from app.common import waiting
from app.photos import uploads
from tests.support.pages import lead, markup, view
from whyrec import jobs

VISIT = {"dataset": "restaurants", "user": "Diner 07", "item": "Corner Stove"}


def test_the_page_leads_with_the_reasons_and_a_phrase_can_be_turned_down(open_page):
    page, run = open_page("photos", **VISIT), whyrec.train("restaurants", "taste")
    pick = run.rank("Diner 07", "Corner Stove").query("not own")["photo"].iloc[0]
    assert "because" in lead(page) and run.reasons("Diner 07", pick)["reason"][0] in lead(page)
    assert "What words do not capture" in markup(page) and "▼" not in markup(page)
    phrase = run.describe("Diner 07")["phrase"][0]
    page.pills(key="photos-less").set_value([phrase]).run()
    assert view(page)["less"] == phrase and "▼" in markup(page)


def test_another_models_phrases_are_called_a_description(open_page):
    page = open_page("photos", **VISIT, model="centroid", view="feed")
    assert "not Centroid’s reasons" in markup(page) and "Chosen for" not in markup(page)


def test_a_listed_phrase_works_at_once_and_free_text_goes_to_the_worker(open_page):
    page = open_page("photos", dataset="restaurants", view="you", wish="soups")
    assert markup(page).count("wish for <b>“soups”") >= 10
    earlier = {status.id for status in jobs.unfinished(jobs.EmbedMeaning)}
    page = open_page("photos", dataset="restaurants", view="you", wish="<i>hot</i> broth")
    (status,) = (status for status in jobs.unfinished(jobs.EmbedMeaning) if status.id not in earlier)
    assert status.job.wish == "<i>hot</i> broth" and "reading your words" in page.info[0].value
    status.cancel()


def test_the_owner_sees_what_a_personal_choice_gains(open_page):
    page = open_page("photos", dataset="restaurants", view="owner", item="Corner Stove")
    few = whyrec.train("restaurants", "taste").shortlist("Corner Stove")
    assert f"serves {few['served'][0]:.0%} of diners, and {len(few)} photos" in lead(page)
    assert "one best photo" in lead(open_page("photos", dataset="gallery", view="owner"))


def test_the_regions_are_shown_or_the_page_says_which_models_have_them(open_page, monkeypatch):
    data = whyrec.train("restaurants", "taste").data
    cells = tuple(view[:49].astype("float32") for view in (data.subject, data.style))
    monkeypatch.setattr(waiting, "cells_for", lambda *_: cells)
    assert "The 49 regions add up to the score" in markup(open_page("photos", **VISIT, regions="yes"))
    page = open_page("photos", **VISIT, model="centroid")
    assert "BRIE and Taste can split a score into regions. Centroid cannot." in markup(page)


def test_the_owner_sees_whom_an_upload_would_win(open_page, monkeypatch):
    run = whyrec.train("restaurants", "taste")
    first = run.audience("Corner Stove").iloc[0]
    monkeypatch.setattr(uploads, "ask_for_photos", lambda *_: [("", first["photo"])])
    page = open_page("photos", dataset="restaurants", view="owner", item="Corner Stove")
    assert "It would be the first photo for" in markup(page)
    assert f"It shows <b>{first['shows'][0]}</b>" in markup(page)
