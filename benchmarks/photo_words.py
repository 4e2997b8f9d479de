"""How much of a pick's lead the reasons carry, whether they are those that matter, and whether wishes work.

`kind` is model-labelled. It checks the wishes here, and no model reads it.
"""

from functools import lru_cache

import numpy as np
import pandas as pd

import whyrec
from benchmarks.common import empty_store
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.explain.reasons import Comparison, explain_photo
from whyrec.photos.target_user import TargetUser
from whyrec.photos.whitening import unit

# None of them uses its label.
WISHES = {
    "baked": "something hot from the oven, such as a pie, a pizza or a gratin",
    "bread": "a crusty loaf or fresh rolls",
    "dessert": "something sweet to finish the meal",
    "drink": "a refreshing beverage",
    "meat": "beef, pork or chicken",
    "noodles": "spaghetti or ramen",
    "rice": "risotto, paella or pilaf",
    "seafood": "fish or prawns",
    "soup": "a warming bowl of broth",
    "vegetables": "healthy greens and veggies",
}
PICKS = 300
MODELS = (("brie", {"inputs": "full"}), ("brie", {}), ("mf-elvis", {}), ("taste", {}))


def drop(target, row, directions):
    """Return how far a photo falls, in places and in score, when it is made average along directions."""
    ranker, (axes, _) = target.ranker, np.linalg.qr(directions.T)
    item = ranker.data.item_of[row]
    rows, vectors = ranker.data.item_rows(item), ranker.item_vectors(item)
    vector, scores = vectors[row - rows[0]], ranker.model.score(target.profile, vectors)
    (after,) = ranker.model.score(
        target.profile, (vector - (vector - vectors.mean(axis=0)) @ axes @ axes.T)[None]
    )
    rivals = scores[~np.isin(rows, np.r_[target.own_rows, row])]
    return np.count_nonzero(rivals > after), scores[row - rows[0]] - after


def removal(target, row, reasons, rng):
    """Return the falls without the named reasons, and without as many others of the same kinds.

    The others are traits that the photo shows too, and a likeness to the other people's photos that are
    most like it. So both sets are things that can be seen in the photo.
    """
    ranker, without = target.ranker, np.r_[target.own_rows, row]
    named = [reason.trait for reason in reasons if reason.trait is not None]
    others = np.setdiff1d(np.flatnonzero(Comparison(target, row).shown), named)
    if len(others) < len(named):
        return {}
    sets = [
        ranker.trait_directions(np.array(traits, int), without)
        for traits in (named, rng.permutation(others)[: len(named)])
    ]
    falls = {"traits": [drop(target, row, each) for each in sets]} if named else {}
    for reason in (reason for reason in reasons if reason.kind == "likeness"):
        strangers = np.setdiff1d(ranker.traits.rows, without)
        looks = all_looks(ranker)
        nearest = strangers[np.argsort(-(looks @ looks[row])[strangers])[: len(reason.photos)]]
        for index, rows in enumerate((ranker.data.photos.get_indexer(reason.photos), nearest)):
            sets[index] = np.vstack(
                [sets[index], unit(ranker.photo_directions(ranker.vectors(rows)).sum(axis=0))]
            )
    falls |= {"all": [drop(target, row, each) for each in sets]} if len(sets[0]) else {}
    found = {}
    for name, ((places, fall), (other_places, other_fall)) in falls.items():
        found |= {
            f"{name}: places": places,
            f"{name}: others' places": other_places,
            f"{name}: further": float(fall > other_fall),
        }
    return found


@lru_cache(maxsize=1)
def all_looks(ranker):
    return ranker.traits.looks(PhotoEmbeddings.from_rows(ranker.data, np.arange(len(ranker.data.table))))


def picks(run, rng):
    """Yield figures about the reasons for the pick of random users and items."""
    data, ranker = run.data, run.ranker
    users = np.flatnonzero(ranker.fold.photo_counts >= 3)
    for user, item in zip(rng.choice(users, PICKS), rng.integers(len(data.items), size=PICKS)):
        target = TargetUser.from_dataset(ranker, user)
        rows = ranker.rank_item_photos(target.scores, item)["row"].to_numpy()
        row = rows[~np.isin(rows, target.own_rows)][0]
        *named, rest = explain_photo(target, row)
        lead = sum(reason.contribution for reason in (*named, rest))
        traits = [reason for reason in named if reason.trait is not None]
        yield {
            "share": 1 - rest.contribution / lead,
            "share of traits": sum(reason.contribution for reason in traits) / lead,
            "no reason": not named,
            "no trait": not traits,
            "no phrase": all(reason.kind != "reason" for reason in named),
            **removal(target, row, named, rng),
        }


def reasons(dataset):
    """Print, for each model, the median shares of a pick's lead, and the means of the other figures."""
    for model, settings in MODELS:
        run = whyrec.train(dataset, model, validation=False, **settings)
        table = pd.DataFrame(picks(run, np.random.default_rng(1))).astype(float)
        figures = table.mean().to_dict() | table[["share", "share of traits"]].median().to_dict()
        print(
            f"{dataset} | {run.label}:",
            ", ".join(f"{name} {value:.3f}" for name, value in figures.items()),
            flush=True,
        )


def wishes():
    """Print how often a wish in other words puts that kind of dish among the first two photos."""
    run, hits = whyrec.train("restaurants", "taste", validation=False), []
    table = run.data.table.set_index("photo")
    for kind, wish in WISHES.items():
        for item in table.loc[table["kind"] == kind, "item"].unique():
            first = run.rank({"likes": wish}, item)["photo"][:2]
            hits.append((kind, (table.loc[first, "kind"] == kind).any()))
    found = pd.DataFrame(hits, columns=["kind", "hit"])
    by_kind = found.groupby("kind")["hit"].mean().round(2).to_dict()
    print(f"wishes: {found['hit'].mean():.0%} of {len(found)}, {by_kind}")


if __name__ == "__main__":
    with empty_store():
        reasons("restaurants")
        reasons("flowers")
        wishes()
