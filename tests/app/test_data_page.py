import pytest

import whyrec
from app.data import models
from tests.store.test_reliability import rewrite_manifest
from tests.support import samples
from tests.support.pages import lead, markup, press
from whyrec import jobs
from whyrec.store.jobs import list_jobs
from whyrec.training.registry import MODELS, run_config


@pytest.fixture
def gallery(store):
    whyrec.import_photos("gallery", *samples.gallery_tables(users=12, each=8))


def test_deleting_asks_first(gallery, open_page):
    page = open_page("data", view="models", dataset="gallery")
    press(page, "Delete this dataset")
    assert "cannot be undone" in markup(page) and len(whyrec.list_datasets()) == 4


def test_a_damaged_run_is_named_on_the_page(gallery, open_page):
    (whyrec.train("gallery", "centroid").path / "cases.parquet").write_bytes(b"")
    assert "is damaged" in open_page("data", view="models", dataset="gallery").warning[0].value


def test_read_only_offers_no_change_and_queues_nothing_but_replays(gallery, open_page, monkeypatch):
    whyrec.prepare(["gallery"])
    monkeypatch.setenv("WHYREC_READ_ONLY", "1")
    views = [("efficiency", {"view": name}) for name in ("race", "deployment", "studies")]
    views += [("data", {"view": name}) for name in ("import", "models")] + [("photos", {"view": "scores"})]
    pages = [open_page(name, train=False, dataset="gallery", **query) for name, query in views]
    assert not [button for page in pages for button in page.button] and "Replay</button>" in markup(pages[0])
    assert not any(page.get("file_uploader") or page.info for page in pages)
    assert "read" in open_page("recommendations", train=False).info[0].value
    assert not list_jobs("train")


def test_a_runs_label_is_its_own_and_stays_when_the_data_is_replaced(gallery, open_page):
    def offered():
        return open_page("data", view="models", dataset="gallery").multiselect[0].options

    labels = []
    for seed in range(1, 4):
        made = f"2026-03-0{seed}T12:00:00+00:00"
        rewrite_manifest(whyrec.train("gallery", "centroid"), lambda found: found.update(created=made))  # noqa: B023
        labels.append(offered()[0])
        whyrec.import_photos("gallery", *samples.gallery_tables(seed, users=12, each=8), replace=True)
    assert len(set(labels)) == 3 and offered() == labels[::-1]


def test_a_run_is_renamed_and_pickers_offer_it_by_that_name(gallery, open_page):
    run = whyrec.train("gallery", "centroid", seed=1)
    page = open_page("data", view="models", dataset="gallery")
    page.multiselect[0].select(run.id).run()
    page.text_input[0].set_value("Plan <b>B")
    press(page, "Save")
    assert page.dataframe[0].value["Model"].tolist() == ["Plan <b>B"]
    assert "Plan <b>B" in open_page("photos", train=False, dataset="gallery").selectbox[-1].options


def test_the_import_form_opens_on_an_example_and_what_is_read_from_it(open_page):
    page = markup(open_page("data"))
    assert "19/03/2026" in page and "20 Apr 2026" in page and "19 Mar 2026" not in page


def test_a_run_of_an_unknown_model_leaves_the_page_standing(gallery, open_page):
    rewrite_manifest(
        whyrec.train("gallery", "centroid"), lambda found: found["recipe"].update(model="oracle")
    )
    whyrec.train("gallery", "random")
    page = open_page("data", view="models", dataset="gallery")
    assert "newer whyrec" in page.warning[0].value and "1 stored run" in lead(page)


@pytest.mark.parametrize(("kind", "model"), [(kind, model) for kind in MODELS for model in MODELS[kind]])
def test_the_settings_form_starts_at_each_models_defaults(open_page, monkeypatch, kind, model):
    asked, dataset = [], {"photos": "gallery", "purchases": "shop"}[kind]
    monkeypatch.setattr(jobs, "submit", lambda job, again: asked.append(job.config))
    monkeypatch.setattr(models, "_show_runs", lambda *_: None)
    page = open_page("data", train=False, view="models", dataset=dataset, model=model)
    press(page, "Train")
    assert [config.key for config in asked] == [run_config(dataset, model).key] and not page.text_input
