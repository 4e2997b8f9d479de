import pytest

import whyrec
from tests.support import samples
from tests.support.pages import figures, lead, markup, standings, view

CLAUSE_VIEWS = (
    {"zoom": "groups", "clauses": "all"},
    {"zoom": "literals", "sort": "lift"},
)
VIEWS = [
    *(("photos", {"dataset": "gallery", "view": name}) for name in ("ranking", "you", "owner", "scores")),
    ("photos", {"dataset": "gallery", "model": "taste", "item": "Every item"}),
    ("photos", {"dataset": "album", "model": "centroid"}),
    *(("recommendations", {"dataset": "shop", "view": name}) for name in ("customer", "leaderboard")),
    ("recommendations", {"dataset": "shop", "model": "mlp", "as_of": "latest", "new": "yes"}),
    *(
        (page, {"dataset": "shop", "model": model})
        for page in ("clauses", "shap")
        for model in ("tsetlin", "tsetlin-paper")
    ),
    *(
        ("clauses", {"dataset": "shop", "model": model, **view})
        for model in ("tsetlin", "tsetlin-paper")
        for view in CLAUSE_VIEWS
    ),
    *(
        ("what_if", {"dataset": "shop", "model": model, "tool": tool})
        for model in ("tsetlin", "tsetlin-paper")
        for tool in ("customer", "reach", "rules")
    ),
    *(("clauses", {"dataset": "shop", "view": name}) for name in ("tastes", "card")),
    *(
        (page, {"dataset": "shop", "model": "card"})
        for page in ("recommendations", "clauses", "shap", "what_if")
    ),
    ("shap", {"dataset": "shop", "cohort": "region: north"}),
    ("shap", {"dataset": "shop", "by": "facts", "customer": "c042"}),
    ("what_if", {"dataset": "shop", "tool": "reach", "sweep": "yes"}),
    *(("efficiency", {"dataset": dataset, "view": "race", "year": "yes"}) for dataset in ("shop", "gallery")),
    ("efficiency", {"dataset": "shop", "view": "tsetlin", "cost": "time", "studies": "yes"}),
    *(
        ("efficiency", {"dataset": "gallery", "view": "brie", "studies": "yes", "study": name})
        for name in ("training", "factors")
    ),
    ("data", {"view": "import", "kind": "lists", "dataset": "shop"}),
    ("data", {"view": "import"}),
    ("data", {"view": "import", "kind": "photos"}),
    ("data", {"view": "models", "dataset": "shop"}),
    ("data", {"view": "report", "photos": "gallery", "purchases": "shop"}),
]


@pytest.mark.parametrize(("name", "query"), VIEWS, ids=str)
def test_every_view_leads_with_an_answer(open_page, album, name, query):
    page = open_page(name, **query)
    assert len(lead(page)) > 20 and not page.get("progress")
    assert len(page.warning) == (query.get("model") in ("mlp", "tsetlin-paper"))
    assert all("behind Buy again" in warning.value for warning in page.warning)
    assert query.items() <= view(page).items()


@pytest.mark.parametrize(
    ("name", "link", "nearest"),
    [
        ("photos", {"dataset": "gallery", "view": "feed"}, {"view": "ranking", "item": "Every item"}),
        ("recommendations", {"view": "switch"}, {"view": "leaderboard"}),
        ("clauses", {"view": "dial"}, {"view": "card"}),
        ("clauses", {"view": "pair"}, {"view": "item"}),
        ("shap", {"view": "network"}, {"model": "mlp"}),
        ("what_if", {"tool": "sweep"}, {"tool": "reach", "sweep": "yes"}),
        ("efficiency", {"view": "deployment"}, {"view": "race", "year": "yes"}),
        ("efficiency", {"dataset": "gallery", "view": "studies"}, {"view": "brie", "studies": "yes"}),
        ("lists", {"view": "lift"}, {"view": "week"}),
        ("data", {"view": "lists"}, {"view": "import", "kind": "lists"}),
    ],
    ids=str,
)
def test_a_link_to_a_merged_view_opens_the_nearest(open_page, name, link, nearest):
    page = open_page(name, **{"dataset": "shop"} | link)
    assert nearest.items() <= view(page).items()
    assert all("behind Buy again" in warning.value for warning in page.warning)


def test_a_page_shows_progress_until_its_model_is_there(store, open_page):
    waiting = open_page("photos", train=False)
    assert "BRIE" in waiting.get("progress")[0].proto.text and "simulated" in markup(waiting)
    home = open_page("home", train=False)
    assert len(home.get("progress")) == 2 and standings(home)["Tsetlin"] == ("to come", "")


def test_the_pick_is_the_best_photo_by_someone_else(open_page):
    page = open_page("photos", dataset="gallery", user="u03", item="r1", model="taste")
    ranking = whyrec.train("gallery", "taste").rank("u03", "r1")
    assert ranking["own"][0]
    stage = markup(page).split('class="wr-stage"><div>')[1]
    assert stage.startswith(f'<div class="wr-blank">{ranking.query("not own")["photo"].iloc[0]}')


def test_words_follow_the_dataset_and_large_views_carry_the_credit(open_page):
    page = open_page("photos", dataset="flowers", model="centroid")
    assert [box.label for box in page.selectbox] == ["Dataset", "Photographer", "Flower", "Model"]
    assert markup(page).count("CC BY 2.0</a>") == 1


def test_a_choice_sits_in_the_url_and_carries_across_pages(open_page):
    page = open_page("recommendations", dataset="shop")
    page.selectbox(key="purchases-customer").select("c042").run()
    top = whyrec.train("shop", "tsetlin").recommend("c042", 1, samples.TEST_START)["item"][0]
    assert view(page)["customer"] == "c042" and f"Thing {int(top[1:])} first" in lead(page)
    page.query_params.clear()
    page.switch_page("../pages/clauses.py").run()
    assert view(page)["customer"] == "c042"
    page.segmented_control(key="purchases-view").set_value("item").run()
    assert (view(page)["customer"], view(page)["item"]) == ("c042", top)


def test_a_bad_link_offers_the_nearest_names_and_still_shows_the_page(open_page):
    page = open_page("recommendations", dataset="shop", customer="c42")
    assert "Did you mean" in page.warning[0].value and lead(page)
    assert not page.run().warning


def test_users_text_stays_text(open_page):
    hostile = "<img src=x>[a](b)"
    sales, items, customers = samples.shop_tables()
    items = items.assign(name=hostile + items["name"]).rename(columns={"department": hostile})
    whyrec.import_purchases("hostile", sales, items, customers.assign(region=hostile + customers["region"]))
    whyrec.train("hostile", "card")
    open_page("what_if", dataset="hostile")
    for name in ("recommendations", "clauses", "shap", "what_if"):
        page = open_page(name, dataset="hostile", customer=hostile)
        assert "&lt;img src=x&gt;" in markup(page) and "<img src=x" not in markup(page) + str(figures(page))
        assert "[a](b)" not in page.warning[0].value


def test_clauses_opens_on_the_card_with_the_points_added_up(open_page):
    page, run = (
        open_page("clauses", dataset="shop", customer="c042", view="card"),
        whyrec.train("shop", "card"),
    )
    best = run.recommend("c042", 1, run.test_start).iloc[0]
    assert view(page)["item"] == best["item"] and f"<b>{best['score']:.0f} points</b>" in markup(page)
    assert markup(page).count('class="wr-lit"') >= run.card()["line"].nunique()


def test_any_two_items_can_be_contrasted(open_page):
    page = open_page("recommendations", dataset="shop", customer="c042", this="i01", that="i02")
    run = whyrec.train("shop", "tsetlin")
    gap = run.contrast("c042", "i01", "i02", run.test_start)["contribution"].sum()
    assert f"Thing 1 is {abs(gap):.0f} {'ahead of' if gap > 0 else 'behind'} Thing 2" in markup(page)
    assert "Buy again</h3>" in markup(page) and "New to them</h3>" in markup(page)
