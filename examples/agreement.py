"""Check the two wrapped models, and whyrec's MAP@12 against each library's own. A difference fails it.

Each library also makes its lists with no help from whyrec, and these are judged through `import_lists`.

python -m examples.agreement
"""

import os
import tempfile

import numpy as np
import pandas as pd
from lenskit import recommend, topn_pipeline
from lenskit.data import ItemList, from_interactions_df
from lenskit.knn import ItemKNNScorer
from lenskit.metrics.ranking import AveragePrecision
from rectools.dataset import Dataset
from rectools.metrics import MAP
from rectools.models import EASEModel

import whyrec
from examples.lenskit_model import LensKitKnn
from examples.rectools_model import RecToolsEase

PAIR = ["user_id", "item_id"]


def split(run):
    """Return the distinct pairs before the test window, and those in it that a model can be judged on."""
    data = run.data
    rows = pd.DataFrame(
        {
            "user_id": data.customers.index[data.purchases["customer"]].astype(object),
            "item_id": data.items.index[data.purchases["item"]].astype(object),
            "datetime": data.purchases["date"],
        }
    )
    past, later = rows[rows["datetime"] < run.test_start], rows[rows["datetime"] >= run.test_start]
    later = later[later["user_id"].isin(past["user_id"]) & later["item_id"].isin(run.catalogue)]
    return past.drop_duplicates(PAIR), later.drop_duplicates(PAIR)


def agree(what, run, lists, theirs):
    """Check the run and its imported lists against `theirs`, each customer's AP@12 by the library."""
    imported = whyrec.import_lists("giftshop", f"{run.model} lists", lists, as_of=run.test_start)
    for name, judged in (("wrapped", run), ("imported", imported)):
        ours = judged.cases["map@12"].set_axis(run.data.customers.index[judged.cases["customer"]])
        print(
            f"{what}, {len(theirs):,} customers: {theirs.mean():.6f}; {name} {ours[theirs.index].mean():.6f}"
        )
        np.testing.assert_allclose(ours[theirs.index], theirs, atol=1e-9)


def rectools():
    run = whyrec.train("giftshop", "rectools-ease", validation=False)
    past, later = split(run)
    data, counts = Dataset.construct(past.assign(weight=1.0)), later.groupby("user_id").size()
    lists = EASEModel(500.0).fit(data).recommend(counts.index, data, 12, False, np.array(run.catalogue))
    by_count, by_k = (MAP(12, divide_by_k=by_k).calc_per_user(lists, later) for by_k in (False, True))
    agree("RecTools' MAP(12), who bought up to 12", run, lists, by_count[counts <= 12])
    agree("RecTools' MAP(12, divide_by_k), who bought 12 or more", run, lists, by_k[counts >= 12])
    print(f"On everyone the definitions differ: RecTools {by_count.mean():.6f}; whyrec {run.quality:.6f}")
    return run


def lenskit():
    run = whyrec.train("giftshop", "lenskit-knn", validation=False)
    past, later = split(run)
    pipeline = topn_pipeline(ItemKNNScorer(max_nbrs=20, save_nbrs=500, feedback="implicit"))
    pipeline.train(from_interactions_df(past[PAIR]))
    lists, theirs, catalogue = [], {}, ItemList(np.array(run.catalogue))
    for customer, bought in later.groupby("user_id")["item_id"]:
        ranked = recommend(pipeline, customer, 13, catalogue)
        top = ItemList(ranked.ids()[:12], ordered=True)
        lists.append(pd.DataFrame({"user_id": customer, "item_id": top.ids()}))
        # LensKit divides by the length of a list that is shorter than 12, and whyrec does not.
        # Scores that differ only by rounding can stand in either order, so their AP is not defined.
        if len(top) == 12 and (-np.diff(ranked.scores()) > 1e-6 * ranked.scores()[1:]).all():
            theirs[customer] = AveragePrecision(12).measure_list(top, ItemList(np.array(bought)))
    agree(
        "LensKit's AveragePrecision(12), with 12 listed and no tie", run, pd.concat(lists), pd.Series(theirs)
    )
    return run


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as store:
        os.environ["WHYREC_HOME"] = store
        for model, check_agreement in ((RecToolsEase, rectools), (LensKitKnn, lenskit)):
            print(whyrec.check_model(model).to_string(index=False))
            run = whyrec.open_run(check_agreement().id)
            top = run.recommend("16401", 1).iloc[0]
            print(reasons := run.reasons("16401", top["item"]), end="\n\n")
            np.testing.assert_allclose(reasons["contribution"].sum(), top["score"], rtol=1e-4)
