import re

import pytest

import whyrec
from tests.support import samples
from whyrec import ClauseEdit


@pytest.fixture
def card(store):
    whyrec.import_purchases("mine", *samples.shop_tables(customers=40, items=12))
    return whyrec.train("mine", "card", validation=False)


def test_a_run_is_named_for_what_it_is(card):
    assert re.fullmatch(r"Card, no validation, trained \d+ [A-Z][a-z]+ at \d\d:\d\d", card.title)
    edits = {
        "Card without rule S1": [ClauseEdit("S1")],
        "Card with rule S1 at 3 points and without rule S2": [ClauseEdit("S1", 3), ClauseEdit("S2")],
        "Card with 3 edits": [ClauseEdit("S1", points) for points in (1, 2, 3)],
    }
    for name, made in edits.items():
        assert whyrec.edit_clauses(card, made).title == f"{name}, no validation"
    last = samples.shop_tables(customers=40, items=12)[0]["date"].max()
    monday = last.to_period("W").start_time
    assert (
        whyrec.train("mine", "popularity", final=True).title
        == f"Popularity, week of {monday.day} {monday:%B}"
    )


def test_a_missed_week_that_is_added_late_does_not_name_the_run(store):
    sales, *_ = samples.shop_tables(customers=40, items=12)
    weeks = sales["date"].dt.to_period("W")
    is_missed = weeks == weeks.max() - 3
    whyrec.import_purchases("mine", sales[~is_missed])
    whyrec.append_purchases("mine", sales[is_missed])
    monday = weeks.max().start_time
    assert whyrec.train("mine", "popularity", final=True).title.endswith(f"week of {monday.day} {monday:%B}")


def test_a_given_name_outlasts_a_race_and_goes_with_its_run(store):
    whyrec.import_purchases("mine", *samples.shop_tables(customers=40, items=12))
    run = whyrec.train("mine", "popularity")
    whyrec.rename_run(run.id, "  Plan\nA ")
    whyrec.race("mine", ["popularity"])
    assert whyrec.list_runs()["title"].tolist() == ["Plan A"] and run.title == "Plan A"
    with pytest.raises(whyrec.SettingError, match="at most 80"):
        whyrec.rename_run(run.id, "x" * 81)
    with pytest.raises(whyrec.UnknownNameError):
        whyrec.rename_run("../absent", "x")
    whyrec.delete_run(run.id)
    assert whyrec.train("mine", "popularity").title.startswith("Popularity, trained")
    whyrec.rename_run(run.id, "Plan B")
    whyrec.delete_dataset("mine")
    assert not list(store.glob("titles/*"))
