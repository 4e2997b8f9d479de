from unittest.mock import Mock

import pandas as pd

import whyrec
from app.efficiency import machine
from tests.support import samples
from tests.support.pages import figures, lead, markup, view
from whyrec.experiments import plan_race
from whyrec.render.report.write_report import document


def test_a_race_shows_one_contest_at_a_time(store, open_page):
    whyrec.import_purchases("shop", *samples.shop_tables(customers=60))
    quick = {"validation": False}
    race = whyrec.race("shop", [("tsetlin-paper", quick), ("tree", quick), "buy-again"])

    def shown(**query):
        page = open_page("efficiency", dataset="shop", race=race.id, **query)
        return lead(page), {trace["name"].split(",")[0] for trace in figures(page)[-1]["data"]} - {"Frontier"}

    today, paper = shown(), shown(contest="paper")
    assert today[1] == {"Buy again"} and len(paper[1]) == 2 and "Tsetlin (paper)" in paper[1]
    assert paper[0].startswith("Readable rules cost") and "energy" in paper[0]

    plan_race("shop", ["popularity"], 1).save()
    report = document([whyrec.train("shop", "card")], None, None, None, "World average")
    assert today[0] in report and paper[0] in report and '"name":"Popularity"' not in report


def test_the_choice_of_models_to_race_survives_a_reload(open_page):
    page = open_page("efficiency", train=False, dataset="shop")
    for chosen in (page.multiselect[0].options[:2], []):
        page.multiselect[0].set_value(chosen).run()
        assert open_page("efficiency", train=False, **view(page)).multiselect[0].value == chosen


def test_this_machine_gives_its_commands_but_not_to_a_read_only_dashboards_visitors(open_page, monkeypatch):
    rows = [("Energy", "Processor", "Estimated.", "export X=1"), ("Store", "/srv/<secret>", "Room.", "")]
    findings = pd.DataFrame(rows, columns=["topic", "subject", "finding", "command"])
    monkeypatch.setattr(machine, "_findings", Mock(return_value=findings))
    page = open_page("efficiency", view="machine")
    assert "on the CPU" in lead(page) and page.code[0].value == "export X=1"
    assert "/srv/&lt;secret&gt;" in markup(page)
    monkeypatch.setenv("WHYREC_READ_ONLY", "1")
    page = open_page("efficiency", view="machine")
    assert not page.code and "secret" not in markup(page)
