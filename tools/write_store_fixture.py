"""Write a small store, and the answers that its runs give, into tests/fixtures.

Run it once for a release that stores something new: python -m tools.write_store_fixture NAME
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import whyrec
from tests.support import samples, stores

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
LAST_WEEK = samples.FIRST_DAY + pd.Timedelta(days=samples.DAYS - 7)
MODELS = {
    "card": {"lasso": 0.1},
    "tsetlin": {"clauses": 10, "lasso": 0.1},
    "tsetlin-paper": {"clauses": 6, "epochs": 2},
    "gbdt": {"trees": 3, "leaf_rows": 50},
    "ease": {},
    "popularity": {},
}


def fill_store(photo_folder: Path) -> dict:
    """Store one of everything, and return what each run and the scenario answer."""
    sales, items, customers = samples.shop_tables(customers=60, items=15)
    whyrec.import_purchases("shop", sales[sales["date"] < LAST_WEEK], items, customers, history=2)
    runs = {name: whyrec.train("shop", name, **settings) for name, settings in MODELS.items()}
    final = whyrec.train("shop", "card", final=True, **MODELS["card"])
    edited = whyrec.edit_clauses(runs["tsetlin"], whyrec.ClauseEdit("S1", 3))
    whyrec.add_item(whyrec.remove_item(runs["card"], "i03"), "i03")
    day = runs["card"].test_start
    lists = pd.concat(runs["ease"].lists(as_of=day, voice="none"))[["customer", "item", "rank"]]
    whyrec.import_lists("shop", "production", lists, as_of=day)
    whyrec.save_policy("shop", whyrec.Policy(exclude={"department": "toys"}, new_at_least=2, not_bought_in=7))
    edits, muted = (whyrec.Edit("add", item="i05", date="2024-06-20"),), (whyrec.ClauseEdit("S2"),)
    scenario = whyrec.save_scenario(whyrec.Scenario(runs["tsetlin"].id, "c001", None, edits, muted))

    whyrec.append_purchases("shop", sales[sales["date"] >= LAST_WEEK])
    whyrec.update(final)
    whyrec.update(edited)

    embeddings = np.random.default_rng(0).random((24, 8))
    whyrec.import_photos("album", samples.write_album(photo_folder, 4, 6), embeddings)
    whyrec.train("album", "brie", d=4, epochs=2)
    whyrec.race("album", ["centroid", "taste"])
    return {"scenario": scenario} | stores.answers(scenario)


if __name__ == "__main__":
    target = FIXTURES / f"store-{sys.argv[1]}"
    if target.with_suffix(".zip").exists():
        raise SystemExit(f"{target.name} exists, and stands for stores that users have.")
    with tempfile.TemporaryDirectory() as store, tempfile.TemporaryDirectory() as photos:
        os.environ["WHYREC_HOME"] = store
        answers = fill_store(Path(photos))
        shutil.make_archive(str(target), "zip", store)
    target.with_suffix(".json").write_text(json.dumps(answers) + "\n")
