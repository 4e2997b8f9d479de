"""Stores that a release wrote, and what any store should hold."""

import json
import shutil

import whyrec
from tests.support.browser import ROOT
from whyrec.data.dataset_info import BUILTIN_NAMES
from whyrec.store import datasets, paths
from whyrec.store.runs import dataset_of_run

_FIRST_POLICY_FIELDS = ("exclude", "at_most", "new_at_least", "not_bought_in", "in_stock")


def unpack(name, store):
    """Gives the release's own answers. A fixture stands for users' stores, so it is never made again."""
    fixtures = ROOT / "tests" / "fixtures"
    shutil.unpack_archive(fixtures / f"{name}.zip", store)
    return json.loads((fixtures / f"{name}.json").read_text())


def restart():
    """Forget what this process holds in memory."""
    paths._opened.cache_clear()
    datasets.forget_loaded()


def contents(store):
    return {path.name for path in store.glob("datasets/*")}


def needed_contents():
    infos = whyrec.list_datasets() + [dataset_of_run(run) for run in whyrec.list_runs()["id"]]
    return {info.fingerprint for info in infos if info.name not in BUILTIN_NAMES}


def leftovers(store):
    """The files of a store, apart from those that hold nothing."""
    files = [path for path in store.rglob("*") if path.is_file() and path.stat().st_size]
    return sorted(str(path.relative_to(store)) for path in files if path.name != "store.json")


def answers(scenario_id):
    """What a fixture's store says through the public API, as JSON would hold it."""
    scenario = whyrec.open_scenario(scenario_id)
    preview = whyrec.open_run(scenario.run).preview(scenario.clause_edits)
    found = {
        "runs": {run_id: _answers_of(whyrec.open_run(run_id)) for run_id in whyrec.list_runs()["id"]},
        "what if": preview.recommend(preview.record(scenario.customer, scenario.edits)).to_dict("list"),
        "policy": {name: getattr(whyrec.open_policy("shop"), name) for name in _FIRST_POLICY_FIELDS},
        "counts": {info.name: info.counts for info in whyrec.list_datasets() if not info.credit},
    }
    return json.loads(json.dumps(found))


def _answers_of(run):
    if run.dataset == "album":
        return {"metrics": run.metrics, "rank": run.rank("u1", "r1").to_dict("list")}
    tables = {"recommend": run.recommend("c001")}
    if not run.imported:
        first, second = tables["recommend"]["item"][:2]
        tables["reasons"] = run.reasons("c001", first)
        tables["contrast"] = run.contrast("c001", first, second)
        tables["analyst"] = next(run.lists(["c001", "c002"], 3))
        tables["shopper"] = next(run.lists("c001", 3, voice="shopper", policy=whyrec.open_policy("shop")))
    if run.model in ("card", "tsetlin", "tsetlin-paper"):
        tables["clauses"] = run.clauses(first)[["clause", "weight", "text"]]
    return {"metrics": run.metrics} | {name: table.to_dict("list") for name, table in tables.items()}
