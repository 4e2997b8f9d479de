"""The public surface: its names, its help, its types, and what it does with a wrong argument."""

import inspect
import re
import subprocess
import sys
from dataclasses import fields, replace
from typing import get_args

import jedi
import numpy as np
import pandas as pd
import pytest

import whyrec
from tests.support import samples
from whyrec.purchases.explain.clauses.evidence import Evidence
from whyrec.purchases.what_if.customer_edits import KINDS
from whyrec.training import train
from whyrec.training.registry import MODELS

FUNCTIONS = {name: member for name in whyrec.__all__ if inspect.isfunction(member := getattr(whyrec, name))}
METHODS = {
    f"{kind.__name__}.{name}": member
    for kind in (whyrec.PurchaseRun, whyrec.PhotoRun, Evidence)
    for name, member in inspect.getmembers(kind)
    if inspect.isfunction(member) and not name.startswith("_")
}
WRONG = [None, 5.5, -1, "wrong", [None], [[1]], {"wrong": [1]}, object(), np.eye(2), pd.DataFrame({"a": [1]})]


@pytest.mark.parametrize(("name", "function"), (FUNCTIONS | METHODS).items())
def test_each_function_is_checked_and_has_help(name, function):
    assert hasattr(function, "__wrapped__") or not inspect.signature(function).parameters
    shape, text = inspect.signature(function), inspect.getdoc(function)
    documented = re.findall(r"\w+", " ".join(re.findall(r"(?m)^    \*{0,2}([\w, ]+):", text)))
    assert set(shape.parameters) - {"self"} <= set(documented)
    assert ("Returns:" in text or "Yields:" in text) == (shape.return_annotation is not None)


def test_an_editor_knows_which_kind_of_run_a_model_gives():
    assert set(get_args(train._PhotoModel)) <= set(MODELS["photos"])
    assert set(get_args(train._PurchaseModel)) <= set(MODELS["purchases"])
    script = jedi.Script(
        'import whyrec\nwhyrec.train("giftshop", "tsetlin").', environment=jedi.InterpreterEnvironment()
    )
    assert {"recommend", "reasons", "metrics"} <= {completion.name for completion in script.complete()}


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, whyrec, whyrec.cli.main; assert not {'pandas', 'numba', 'numpy'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def calls(tmp_path):
    """Each function, with arguments that it accepts. Those that would train for long end in a mistake."""
    sales, items, _ = samples.shop_tables(customers=12, items=9)
    gallery, embeddings = samples.gallery_tables(users=6, each=4)
    whyrec.import_purchases("shop", sales, items)
    whyrec.import_photos("gallery", gallery, embeddings)
    shop, photos = whyrec.train("shop", "tsetlin", lasso=0.1), whyrec.train("gallery", "taste")
    race, evidence = whyrec.race("gallery", ["centroid"]), shop.evidence("i01")
    scenario, mute = whyrec.Scenario(shop.id, "c001"), whyrec.ClauseEdit("S1")
    return [
        (whyrec.import_purchases, "new", sales),
        (whyrec.import_photos, "newer", gallery, embeddings),
        (whyrec.add_words, "gallery"),
        (whyrec.import_hm, "hm", tmp_path),
        (whyrec.list_datasets,),
        (whyrec.list_runs,),
        (whyrec.dataset_names,),
        (whyrec.is_read_only,),
        (whyrec.dataset_info, "shop"),
        (whyrec.open_dataset, whyrec.dataset_info("shop")),
        (whyrec.list_models, "photos"),
        (whyrec.run_config, "shop", "card"),
        (whyrec.doctor,),
        (whyrec.delete_dataset, "absent"),
        (whyrec.delete_run, "absent"),
        (whyrec.open_run, shop.id),
        (whyrec.train, "gallery", "centroid"),
        (whyrec.tune, "gallery", "centroid"),
        (whyrec.race, "gallery", ["centroid"]),
        (whyrec.project, race.table, 10, 7),
        (whyrec.study, "absent", "gallery"),
        (whyrec.report, tmp_path / "report.html", "absent", "absent"),
        (whyrec.prepare, "absent"),
        (whyrec.add_item, shop, "i01"),
        (whyrec.remove_item, shop, "i01"),
        (whyrec.edit_clauses, shop, mute),
        (whyrec.save_scenario, scenario),
        (whyrec.open_scenario, "absent"),
        *((method, "c001") for method in (shop.recommend, shop.lists, shop.record, shop.ties)),
        *((method, "c001", "i01") for method in (shop.explain, shop.reasons, shop.counterfactuals)),
        *((method, "i01") for method in (shop.clauses, shop.evidence)),
        *((method, mute) for method in (shop.preview, shop.effect, shop.affected)),
        *((method, "u01") for method in (photos.feed, photos.held_out, photos.describe)),
        *((method, "r1") for method in (photos.audience, photos.shortlist)),
        (photos.try_photo, "p001", "r1"),
        *((method, "u01", "r1") for method in (photos.rank, photos.typical)),
        *((method, "u01", "p001") for method in (photos.closest, photos.regions, photos.reasons)),
        *((method, "u01", "p001") for method in (photos.explain, photos.influence)),
        (photos.concepts,),
        (photos.read_wish, "no soup"),
        *((method,) for method in (shop.evaluate, photos.evaluate, photos.by_activity, evidence.search)),
        *((method,) for method in (evidence.audience, evidence.to_csv, evidence.to_json)),
        (shop.contrast, "c001", "i01", "i02"),
        (shop.card,),
        *((method,) for method in (shop.audit, shop.calibration, shop.to_sql)),
        (shop.write_lists, tmp_path / "lists.csv"),
        (shop.left_out, "c001", whyrec.Policy(new_at_least=2)),
        (shop.policy_cost, whyrec.Policy()),
        *((method, "i01") for method in (shop.prospects, shop.goes_with)),
        (shop.write_goes_with, tmp_path / "blocks.csv"),
        (whyrec.save_policy, "shop", whyrec.Policy()),
        (whyrec.open_policy, "shop"),
        (whyrec.append_purchases, "shop", sales),
        (whyrec.update, shop),
        (whyrec.undo_append, "absent"),
        (whyrec.erase_customers, "absent", ["c001"]),
        *(
            (function, "shop")
            for function in (whyrec.lift, whyrec.detectable_lift, whyrec.recipients, whyrec.current_run)
        ),
        (whyrec.set_current_run, shop),
        (whyrec.rename_run, shop.id, ""),
        (shop.tastes,),
        (shop.taste, "T1"),
        (shop.ablation,),
        (whyrec.changes, shop, shop),
        (shop.influences, {}, "i01"),
        (shop.faithfulness, 1),
        (whyrec.register_model, "card", object),
        (whyrec.check_model, "absent"),
        (whyrec.import_lists, "shop", "card", sales),
        (whyrec.compare, shop, photos),
        (shop.sweep, "c001", "i01", "times bought"),
        (shop.rule_path,),
        *((method, "c001") for method in (shop.repeats_and_new, shop.what_if)),
        *((method, "i01") for method in (shop.item_clauses, shop.cohorts)),
        (shop.shared_rules, 5),
        (shop.check_policy, whyrec.Policy()),
        (shop.changes_since, shop, "c001"),
        (photos.describe_group, ["u01"]),
        (photos.captions, ["p001"]),
        (photos.wish, "soups"),
        (photos.score_details, "u01", "p001"),
        (photos.new_photo, (np.ones((49, 2)), np.ones((49, 2)))),
        (evidence.examples, "S1"),
        (evidence.compare, evidence),
    ]


def escapes(call):
    """What a call raises, unless that is nothing or one line of ours."""
    try:
        result = call()
        if inspect.isgenerator(result):
            list(result)
    except whyrec.WhyrecError as error:
        return [error] if "\n" in str(error) else []
    except Exception as error:
        return [error]
    return []


def test_a_wrong_argument_never_escapes_as_a_bare_error(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    faults, tried = [], set()
    for function, *arguments in calls(tmp_path):
        owner = f"{type(function.__self__).__name__}." if inspect.ismethod(function) else ""
        tried.add(owner + function.__name__)
        shape = inspect.signature(function)
        usual = shape.bind(*arguments).arguments
        # A scheduler's name would be looked up on the network.
        for name in shape.parameters.keys() - {"scheduler"}:
            for value in WRONG:
                found = escapes(lambda: function(**usual | {name: value}))  # noqa: B023
                faults += [(function.__qualname__, name, value, error) for error in found]
    assert not faults and tried == {*FUNCTIONS, *METHODS}


def test_nor_does_a_wrong_part_of_one():
    run = whyrec.train("shop", "tsetlin", epochs=2)
    item, date = run.record("c001")["purchases"][0]
    uses = [
        (whyrec.Edit(kind, item, date, "price", 2), lambda edit: run.record("c001", edit)) for kind in KINDS
    ]
    uses += [
        (whyrec.ClauseEdit("S1", 1, "i01"), run.preview),
        (whyrec.Scenario(run.id, "c001"), whyrec.save_scenario),
    ]
    faults = []
    for value in WRONG:
        for usual, use in uses:
            for field in fields(usual):
                faults += escapes(lambda: use(replace(usual, **{field.name: value})))  # noqa: B023
        records = [
            {"attributes": value},
            {"attributes": {"age": value, "region": value}},
            {"purchases": value},
        ]
        records += [
            {"purchases": [one]} for one in (value, (value, date), (item, value), (item, date, value))
        ]
        for record in records:
            faults += escapes(lambda: run.recommend(record))  # noqa: B023
        faults += escapes(lambda: whyrec.race("absent", [("brie", value)]))  # noqa: B023
        faults += escapes(lambda: whyrec.train("shop", "tsetlin", window=[value]))  # noqa: B023
    assert not faults


def test_arguments_of_numpys_types_and_generators_are_accepted():
    run = whyrec.train("shop", "buy-again", np.int64(0), force=np.False_)
    expected = run.recommend(["c001", "c002"], 3, exclude_bought=True)
    found = run.recommend((f"c00{n}" for n in (1, 2)), np.int32(3), exclude_bought=1)
    pd.testing.assert_frame_equal(found, expected)
