"""How much of a pick's lead the phrases carry, whether they are those that matter, and whether wishes work.

`kind` is model-labelled. It checks the wishes here, and no model reads it.
"""

from unittest.mock import patch

import numpy as np
import pandas as pd

import whyrec
from benchmarks.common import empty_store
from whyrec.photos.target_user import TargetUser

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


def drop(run, target, row, directions):
    """Return how far a photo's score falls when its vector loses these directions."""
    vector, (axes, _) = run.ranker.vectors(np.array([row])), np.linalg.qr(directions.T)
    before, after = run.ranker.model.score(
        target.profile, np.vstack([vector, vector - vector @ axes @ axes.T])
    )
    return before - after


def picks(run, rng):
    """Yield, for random users and items, the phrases' share of the pick's lead, and the score's drops."""
    data, tagger = run.data, run.ranker.tagger
    users = np.flatnonzero(run.ranker.fold.photo_counts >= 3)
    for user, item in zip(rng.choice(data.users[users], PICKS), rng.choice(data.items, PICKS)):
        photo = run.rank(user, item).query("not own")["photo"].iloc[0]
        table, row, target = run.reasons(user, photo), data.photo(photo), TargetUser.parse(run.ranker, user)
        named = table.query("kind == 'reason'")
        found = {"share": named["contribution"].sum() / table["contribution"].sum(), "phrases": len(named)}
        chosen = [tagger.phrases.index(phrase) for phrase in named["reason"]]
        others = np.setdiff1d(np.flatnonzero(tagger.tag(tagger.meanings(np.array([row])))[0]), chosen)
        if chosen and len(others) >= len(chosen):
            directions = run.ranker.phrase_directions(
                np.arange(len(tagger.phrases)), np.r_[target.own_rows, row]
            )
            sets = {
                "named": chosen,
                "others shown": rng.choice(others, len(chosen), replace=False),
                "random": rng.choice(len(directions), len(chosen), replace=False),
            }
            found |= {name: drop(run, target, row, directions[phrases]) for name, phrases in sets.items()}
        yield found


def reasons(dataset):
    """Print how much of a pick's lead the phrases carry, beside a ceiling and a control."""
    run, rng = whyrec.train(dataset, "taste", validation=False), np.random.default_rng(0)
    table = pd.DataFrame(picks(run, rng))
    drops = table.dropna()
    print(
        f"{dataset}: median share {table['share'].median():.0%}, no phrase for "
        f"{(table['phrases'] == 0).mean():.0%}. Mean drops in {len(drops)} picks: "
        f"{drops[['named', 'others shown', 'random']].mean().round(3).to_dict()}; the named drop it further "
        f"than others that it shows in {(drops['named'] > drops['others shown']).mean():.0%}"
    )
    tagger = run.ranker.tagger
    # The most that this vocabulary could carry, if a reason needed no photo to show it.
    with patch("whyrec.photos.explain.phrase_reasons.in_common", lambda *_: np.arange(len(tagger.phrases))):
        print(f"  with any phrase allowed: {pd.DataFrame(picks(run, rng))['share'].median():.0%}")
    # The control: each phrase's direction comes from shuffled photos, and so means nothing.
    tagger.sample_tags = rng.permutation(tagger.sample_tags)
    print(f"  with shuffled directions: {pd.DataFrame(picks(run, rng))['share'].median():.0%}", flush=True)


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
