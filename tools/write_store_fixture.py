"""Write a small store of the current format, and its answers, into tests/fixtures.

Run it once for each new format version, from the checkout: python -m tools.write_store_fixture
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

import whyrec
from tests.support import samples
from whyrec.runs.recipe import MODELS
from whyrec.storage.files import FORMAT

TARGET = Path(__file__).parents[1] / "tests" / "fixtures" / f"store-{FORMAT}"
SMALL = {"d": 4, "epochs": 2, "clauses": 10, "teams": 2, "trees": 3, "leaf_rows": 50}


def fill(folder: Path) -> dict:
    whyrec.import_purchases("shop", *samples.shop_tables(customers=40, items=12), history=2)
    whyrec.import_photos("album", samples.write_album(folder, 4, 6), np.random.default_rng(0).random((24, 8)))
    runs = {}
    for dataset, kind in (("album", "photos"), ("shop", "purchases")):
        for name, model in MODELS[kind].items():
            settings = {key: value for key, value in SMALL.items() if key in model.schema.model_fields}
            runs[name] = whyrec.train(dataset, name, **settings)
    whyrec.race("album", ["centroid", "taste"])

    run = runs["tsetlin"]
    muted = (whyrec.ClauseEdit(attribute="Times bought"),)
    edits = (whyrec.Edit("add", item="i05", date="2024-06-20"),)
    whyrec.edit_clauses(run, muted)
    whyrec.remove_item(run, "i03")
    scenario = {
        "id": whyrec.save_scenario(whyrec.Scenario(run.id, "c001", None, edits, muted)),
        "items": run.preview(muted).recommend(run.record("c001", edits))["item"].tolist(),
    }
    scores = {}
    for run in map(whyrec.open_run, whyrec.list_runs()["id"]):
        table = run.rank("u1", "r1") if run.dataset == "album" else run.recommend("c001")
        scores[run.id] = table["score"].round(6).tolist()
    return {"scores": scores, "scenario": scenario}


if __name__ == "__main__":
    if TARGET.with_suffix(".zip").exists():
        raise SystemExit(f"The fixture of format {FORMAT} exists, and stands for stores that users have.")
    with tempfile.TemporaryDirectory() as store, tempfile.TemporaryDirectory() as photos:
        os.environ["WHYREC_HOME"] = store
        answers = fill(Path(photos))
        shutil.make_archive(str(TARGET), "zip", store)
    TARGET.with_suffix(".json").write_text(json.dumps(answers) + "\n")
