from urllib.parse import parse_qs, urlsplit

import pytest

import whyrec
from tests.support import samples
from tests.support.pages import lead, markup, press, view
from whyrec.jobs.queue import job_of
from whyrec.store.jobs import list_jobs


@pytest.mark.parametrize("kind", ["add", "remove", "redate", "swap", "change", "set", "blank"])
def test_each_edit_applies_and_undoes(open_page, kind):
    page = open_page("what_if", dataset="shop", customer="c010", edit=kind)
    before = lead(page)
    press(page, "Apply")
    assert lead(page).startswith("After 1 edit") and "Your edits" in markup(page)
    press(page, "Undo")
    assert lead(page) == before


def test_an_edit_that_cannot_be_made_says_why(open_page):
    page = open_page("what_if", dataset="shop", customer="c010")
    press(page, "Apply")
    press(page, "Apply")
    assert "already has a purchase" in page.warning[0].value and lead(page).startswith("After 1 edit")


def test_a_suggestion_works_and_its_link_reproduces_it_for_another_visitor(open_page):
    page = open_page("what_if", dataset="shop", customer="c010", tool="reach")
    press(page, "Apply")
    assert f"Thing {int(view(page)['item'][1:])} comes first" in lead(page)
    assert "Make an edit" in lead(open_page("what_if", dataset="shop", customer="c010"))
    press(page, "Save as a link")
    assert lead(open_page("what_if", scenario=view(page)["scenario"])) == lead(page)
    press(page, "Reset")
    assert "scenario" not in view(page)


def test_a_muted_clause_shows_its_effect_and_is_saved_as_a_run_that_pages_offer(open_page):
    page = open_page("what_if", dataset="shop", customer="c010", tool="rules")
    press(page, "Mute")
    assert "MAP@12 moves by" in markup(page) and "in place of" in markup(page)
    press(page, "Save as a new run")
    saved = whyrec.list_runs()["id"][0]
    assert f"Tsetlin without rule {page.selectbox[-1].value}" in page.success[0].value
    assert not open_page("recommendations", dataset="shop", model=saved).warning


@pytest.mark.parametrize("rule", ["clause", "attribute"])
def test_a_second_click_on_mute_meets_the_muted_rule(open_page, rule):
    page = open_page("what_if", dataset="shop", customer="c010", tool="rules", rule=rule)
    before = page.selectbox[-1].value
    press(page, "Mute")
    assert page.selectbox[-1].value == before
    assert next(button for button in page.button if button.label == "Mute").disabled


def test_another_model_keeps_the_customers_edits_and_owns_up_to_the_rest(open_page):
    open_page("what_if", dataset="shop", model="card")
    edits = ['[{"kind":"blank"}]', '[{"clause":"S1","weight":0.0}]']
    page = open_page("what_if", dataset="shop", model="tsetlin", edits=edits, as_of="latest")
    assert page.selectbox(key="purchases-as_of").value == "latest"
    page.selectbox(key="purchases-model").select("card").run()
    assert view(page)["edits"] == edits[0] and lead(page).startswith("After 1 edit")
    assert "1 edit to the last model" in page.warning[0].value


def test_edits_to_a_customer_who_was_changed_on_another_page_are_owned_up_to(open_page):
    open_page("recommendations", dataset="shop")
    edits = ['[{"kind":"blank"}]', '[{"clause":"S1","weight":0.0}]']
    page = open_page("what_if", dataset="shop", customer="c010", edits=edits)
    page.query_params.clear()
    page.switch_page("../pages/recommendations.py").run()
    page.selectbox(key="purchases-customer").select("c011").run()
    page.query_params.clear()
    page.switch_page("../pages/what_if.py").run()
    assert view(page)["edits"] == edits[1] and "1 edit to the last customer" in page.warning[0].value


def test_a_purchase_is_not_moved_onto_another_of_its_item(open_page):
    edits = [f'[{{"kind":"add","item":"i01","date":"2020-01-0{day}"}}]' for day in (1, 2)]
    move = {"edit": "redate", "purchase": "2020-01-01:i01", "day": "2020-01-02"}
    page = open_page("what_if", dataset="shop", edits=edits, **move)
    press(page, "Apply")
    assert "already has that item" in page.warning[0].value and view(page)["edits"] == edits


def test_another_item_lets_go_of_the_chosen_clause(open_page):
    page = open_page("clauses", dataset="shop", view="item", item="i01", clause="S2")
    page.selectbox(key="purchases-item").select("i02").run()
    assert "clause" not in view(page) and view(page)["item"] == "i02"


def test_slow_explanations_come_from_a_job_and_are_labelled(open_page):
    page = open_page("shap", dataset="shop", model="mlp", cohort="Bought it before")
    assert "Working out" in page.info[0].value
    for record in list_jobs("quick"):
        if record.active and "run" in record.fields:
            job_of(record).work(record, print)
            record.save(state="done")
    page.run()
    assert "(approximate). Click" in markup(page) and "(exact)" not in markup(page)
    assert "In Neural network" in lead(page)
    assert "(exact). Click" in markup(open_page("shap", dataset="shop"))


@pytest.mark.parametrize("query", [{"edit": "set"}, {"tool": "reach"}])
def test_names_that_read_alike_get_labels_that_differ(open_page, query):
    sales, items, customers = samples.shop_tables(customers=30)
    whyrec.import_purchases("alike", sales, items, customers.assign(**{"a_b": 1, "a b": 2}))
    page = open_page("what_if", dataset="alike", **query)
    pickers = [picker.options for picker in (*page.selectbox, *page.multiselect)]
    assert all(len(set(options)) == len(options) for options in pickers)
    assert any("a b [a_b]" in options for options in pickers)


def test_each_opener_moves_the_list_and_the_link_carries_it(open_page):
    for number in range(3):
        page = open_page("what_if", dataset="shop", customer="c010")
        page.button(key=f"opener-{number}").click().run()
        assert "▲" in markup(page) and "Your edits" in markup(page)
        assert number or "<b>Off:</b>" in markup(page)
        assert lead(open_page("what_if", **view(page))) == lead(page)


def test_another_customer_starts_without_the_edits_and_keeps_the_item(open_page):
    page = open_page("what_if", dataset="shop", customer="c010")
    press(page, "Apply")
    item = view(page)["item"]
    page.selectbox(key="purchases-customer").select("c011").run()
    assert "edits" not in view(page) and view(page)["item"] == item and "Make an edit" in lead(page)


@pytest.mark.parametrize(
    "edits",
    ["[{", '[{"kind":"burn"}]', '[{"weight":"x"}]', "3", '[{"kind":"add","item":"?","date":"?"}]', "[{}]"],
)
def test_a_link_with_unusable_edits_says_so_and_shows_the_customer(open_page, edits):
    open_page("what_if", dataset="shop")
    page = open_page("what_if", dataset="shop", edits=edits)
    assert "edits are left out" in page.warning[0].value and "Make an edit" in lead(page)


def test_a_read_only_visitor_shares_by_the_link_alone(open_page, monkeypatch):
    page = open_page("what_if", dataset="shop", customer="c012")
    monkeypatch.setenv("WHYREC_READ_ONLY", "1")
    press(page, "Apply")
    press(page, "Share as a link")
    query = parse_qs(urlsplit(page.code[0].value).query)
    assert "scenario" not in query and lead(open_page("what_if", **query)) == lead(page)
