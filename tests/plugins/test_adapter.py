"""A user's class is a model like any other, sees nothing that it is judged on, and fails in plain words."""

import re

import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples
from tests.support.browser import ROOT
from tests.support.own_models import ById, Saved, Together
from whyrec.plugins import adapter

pytestmark = pytest.mark.usefixtures("small_shop")


def trained(kind, **settings):
    whyrec.register_model("mine", kind)
    return whyrec.train("shop", "mine", **settings)


def variant(base=Saved, **members):
    return type("Variant", (base,), members)


def test_it_is_handed_its_own_ids_and_no_purchase_of_a_window_that_it_is_judged_on():
    seen = []

    class Spy(Saved):
        def fit(self, purchases, items):
            seen.append([purchases])
            super().fit(purchases, items)

        def score(self, purchases, customers):
            seen[-1].append(purchases)
            return super().score(purchases, customers)

    run, sales = trained(Spy), samples.shop_tables(customers=60, items=18)[0].drop_duplicates()
    for tables, start in zip(seen, [run.test_start - pd.Timedelta(days=30), run.test_start], strict=True):
        assert all(table["date"].max() < start == pd.Timestamp(table.attrs["as_of"]) for table in tables)
        assert sorted(tables[0].values.tolist()) == sorted(sales[sales["date"] < start].values.tolist())


def test_it_does_all_that_our_models_do(tmp_path):
    run = whyrec.open_run(trained(Saved).id)
    assert run.metrics["map@12"] > whyrec.train("shop", "popularity").metrics["map@12"]
    assert run.cost["seconds"] > 0 and run.cost["bytes"] > 1000 and run.cost["parameters"] is None
    twice = run.recommend(["c003", "c001", "c003"], 2)["score"].tolist()
    assert twice[:2] == twice[4:] == pytest.approx(run.recommend(run.record("c003"), 2)["score"].tolist())
    policy = whyrec.Policy(exclude={"department": ["toys"]}, new_at_least=2)
    sent = next(run.lists(top=4, policy=policy, voice="shopper"))
    assert "toys" not in set(run.data.items["department"][sent["item"]])
    assert {"You", "Goes"} <= set(sent["reasons"].str.split().str[0])
    assert not any(re.search(rf"Thing {toy}\b", " ".join(sent["reasons"])) for toy in range(2, 18, 3))
    assert next(run.lists("c001"))["reasons"].str.startswith("because they bought").all()
    assert run.audit("region")["customers"].sum() == len(run.cases)
    assert run.prospects("i01", 3)["chance"].between(0, 1).all()
    fourth = run.recommend("c001", 4)["item"].iloc[-1]
    options = run.counterfactuals("c001", fourth).options
    assert options and all(run.recommend(run.record("c001", one), 1)["item"][0] == fourth for one in options)
    assert set(whyrec.race("shop", ["mine", "ease"]).table["model"]) == {"mine", "ease"}
    final = whyrec.train("shop", "mine", final=True)
    assert final.metrics == run.metrics and not final.recommend("c001").equals(run.recommend("c001"))


def test_another_version_or_setting_is_another_run_and_the_earlier_keeps_its_figures():
    first = trained(Saved)
    assert trained(Saved).manifest.created == first.manifest.created
    other = trained(Saved, shrink="50", note="hello")
    assert other.settings["shrink"] == 50 and other.label == "mine, shrink 50.0, note hello"
    assert len({first.id, other.id, trained(variant(version="2b")).id}) == 3
    earlier = whyrec.open_run(first.id)
    assert earlier.metrics == first.metrics
    with pytest.raises(whyrec.ModelError, match="another version"):
        earlier.recommend("c001")
    with pytest.raises(whyrec.SettingError, match="'shrink' must be a valid number"):
        whyrec.train("shop", "mine", shrink="much")


def test_without_save_it_lasts_for_the_process_and_says_so(monkeypatch):
    run = trained(Together)
    assert "only as long as this process" in run.warnings[0] and len(
        whyrec.open_run(run.id).recommend("c001")
    )
    monkeypatch.setattr(adapter, "_living", {})
    later = whyrec.open_run(run.id)
    assert later.metrics == run.metrics
    with pytest.raises(whyrec.ModelError, match="lacked save or load"):
        later.recommend("c001")
    assert len(trained(Together).recommend("c001")) == 12


def test_one_that_looks_up_ids_is_judged_and_is_not_explained():
    run = trained(ById)
    assert run.metrics["map@12"] > 0.5 and "another customer's id" in run.warnings[0]
    assert "reasons" not in next(run.lists("c001"))
    for call in (lambda: run.reasons("c001", "i01"), lambda: run.recommend({}), lambda: run.prospects("i01")):
        with pytest.raises(whyrec.ModelError, match="another customer's id"):
            call()


def panic(*arguments):
    raise BaseException


def fail(*arguments):
    raise KeyError("two\nlines")


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"fit": fail}, r"'mine' failed in fit \(test_adapter.py, line \d+\): KeyError"),
        ({"score": fail}, "'mine' failed in score"),
        ({"fit": panic}, "'mine' failed in fit.*BaseException"),
        ({"save": fail}, "'mine' failed in save"),
        ({"fit": lambda self, purchases, items: exit(3)}, "'mine' failed in fit.*SystemExit"),
        ({"score": lambda self, rows, who: np.ones((len(who), 3))}, r"shape \(\d+, 3\) from score.*× 19"),
        ({"score": lambda self, rows, who: None}, "'mine' returned None from score"),
        ({"score": lambda *given: Saved.score(*given) * np.nan}, "NaN from score, first for customer 'c0"),
        ({"score": lambda *given: Saved.score(*given) - np.inf}, "infinity from score"),
        ({"influences": lambda self, rows, items: [1]}, r"returned \[1\] from influences"),
        ({"influences": lambda self, rows, items: self.weights * 9}, "influences that do not add up"),
        ({"score": None}, r"needs a method score\(purchases, customers\)"),
        ({"__init__": lambda self, size: None}, "needs a default for 'size'"),
        ({"__init__": lambda self, window=5: None}, "'window', which is one of whyrec's own"),
    ],
)
def test_a_fault_names_the_model_and_the_method_and_stores_nothing(members, message):
    with pytest.raises(whyrec.ModelError, match=message) as error:
        trained(variant(**members), validation=False)
    assert "\n" not in str(error.value) and whyrec.list_runs().empty


def test_a_labelled_table_of_scores_may_be_in_any_order():
    def shuffled(self, purchases, customers):
        return pd.DataFrame(Saved.score(self, purchases, customers), customers, self.weights.columns).iloc[
            ::-1, ::-1
        ]

    assert trained(Saved).metrics == trained(variant(score=shuffled, version=2)).metrics


@pytest.mark.parametrize("name", ["card", "als", "brie", "", "../up", "a" * 41, "<b>"])
def test_a_name_that_is_ours_or_unfit_for_a_folder_is_refused(name):
    with pytest.raises(whyrec.SettingError):
        whyrec.register_model(name, Saved)


def test_the_example_in_the_guide_runs():
    exec(
        re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "own-model.md").read_text("utf-8"))[1],
        found := {},
    )
    assert set(whyrec.check_model(found["Together"])["result"]) == {"passed"}
    assert whyrec.train("shop", "together").metrics["map@12"] > 0.5
