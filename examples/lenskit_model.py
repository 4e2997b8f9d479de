"""LensKit's item k-NN, as a whyrec plugin.

Train it with `whyrec train giftshop lenskit-knn --plugin examples/lenskit_model.py`.
"""

import numpy as np
from lenskit.data import ItemList, RecQuery, from_interactions_df
from lenskit.knn import ItemKNNScorer

import whyrec


class LensKitKnn:
    """LensKit's ItemKNNScorer, with implicit feedback."""

    def __init__(self, neighbours=20):
        self.scorer = ItemKNNScorer(max_nbrs=neighbours, save_nbrs=500, feedback="implicit")

    def fit(self, purchases, items):
        pairs = purchases[["customer", "item"]].drop_duplicates().set_axis(["user_id", "item_id"], axis=1)
        self.scorer.train(from_interactions_df(pairs.astype(object)))
        self.items = ItemList(np.array(items))

    def score(self, purchases, customers):
        # The scorer panics on an item that it was not trained on.
        known = purchases[purchases["item"].isin(self.scorer.items.ids())]
        bought = known.groupby("customer")["item"].unique()
        histories = (ItemList(np.array(bought.get(customer, []), object)) for customer in customers)
        scores = [self.scorer(RecQuery(user_items=history), self.items).scores() for history in histories]
        # LensKit gives NaN for an item that has no neighbour in the history.
        return np.nan_to_num(scores)


whyrec.register_model("lenskit-knn", LensKitKnn)
