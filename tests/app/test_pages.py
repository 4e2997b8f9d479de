import pytest

import whyrec
from tests.support import samples
from tests.support.pages import figures, lead, markup, view
from whyrec.metering.carbon import grid_intensities

CLAUSE_VIEWS = (
    {"view": "pair"},
    {"view": "model"},
    {"zoom": "groups", "clauses": "all"},
    {"zoom": "literals", "sort": "lift"},
)
VIEWS = [
    *(("photos", {"dataset": "gallery", "view": name}) for name in ("ranking", "you", "owner", "scores")),
    ("photos", {"dataset": "gallery", "model": "taste", "item": "Every item"}),
    ("photos", {"dataset": "album", "model": "centroid"}),
    *(
        ("recommendations", {"dataset": "shop", "view": name})
        for name in ("customer", "models", "leaderboard")
    ),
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
        for tool in ("customer", "reach", "sweep", "ties", "rules")
    ),
    *(("clauses", {"dataset": "shop", "view": name}) for name in ("tastes", "card", "dial")),
    *(
        (page, {"dataset": "shop", "model": "card"})
        for page in ("recommendations", "clauses", "shap", "what_if")
    ),
    ("shap", {"dataset": "shop", "cohort": "region: north"}),
    *(
        ("efficiency", {"dataset": dataset, "view": name})
        for dataset in ("shop", "gallery")
        for name in ("race", "deployment")
    ),
    *(
        ("efficiency", {"view": "studies", "dataset": "gallery", "study": name})
        for name in ("training", "factors")
    ),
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


def test_a_page_shows_progress_until_its_model_is_there(store, open_page):
    waiting = open_page("photos", train=False)
    assert "BRIE" in waiting.get("progress")[0].proto.text and "simulated" in markup(waiting)
    assert len(open_page("home", train=False).get("progress")) == 3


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


def test_the_country_prices_the_charts_again(open_page):
    page = open_page("efficiency", dataset="shop", country="France")
    page.selectbox(key="efficiency-country").select("Poland").run()
    run = whyrec.train("shop", "tsetlin")
    assert figures(page)[4]["data"][0]["y"][-1] == pytest.approx(
        1000 * run.cost["kwh"] * grid_intensities()["Poland"]
    )
    assert "memory estimated" in markup(page)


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


def test_the_dial_changes_the_rules_and_their_score(open_page):
    page, run = open_page("clauses", dataset="shop", view="dial", rules="8"), whyrec.train("shop", "tsetlin")
    page.select_slider[0].set_value("5").run()
    quality = run.rule_path()["map@12"][0]
    assert lead(page).startswith(f"With 5 shared rules, validation MAP@12 is {quality:.3f}, against")
    assert "Boosted trees" in lead(page) and "Buy again" in lead(page)


def test_any_two_items_can_be_contrasted(open_page):
    page = open_page("recommendations", dataset="shop", customer="c042", this="i01", that="i02")
    run = whyrec.train("shop", "tsetlin")
    gap = run.contrast("c042", "i01", "i02", run.test_start)["contribution"].sum()
    assert f"Thing 1 is {abs(gap):.0f} {'ahead of' if gap > 0 else 'behind'} Thing 2" in markup(page)
    assert "Buy again</h3>" in markup(page) and "New to them</h3>" in markup(page)
