"""The BRIE paper's metrics. A case is one held-out photo against other users' training photos of its item."""

import numpy as np
import pandas as pd

from whyrec.intervals import bootstrap_mean
from whyrec.photos.ranker import Ranker

# Recall and NDCG count a case only with this many photos to rank, and this many training photos by its user.
ENOUGH = 10


def place(scores: np.ndarray, rivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of `scores`, how many `rivals` are above it and how many are level with it."""
    return (rivals > scores[:, None]).sum(axis=1), (rivals == scores[:, None]).sum(axis=1)


def evaluate_cases(ranker: Ranker, history: int | None = None, seed: int = 0) -> pd.DataFrame:
    """[row, user, history, rivals, above, level] for each case of the ranker's fold.

    With `history`, each user is served as a newcomer, from that many of their training photos.
    """
    fold, data = ranker.fold, ranker.data
    rng = np.random.default_rng(seed)
    vectors, held_out = ranker.all_vectors, fold.held_out
    # Rows are sorted by item and user, so each visit is one run of them.
    visits = data.item_of[held_out] * len(data.users) + data.user_of[held_out]
    cases = [np.empty((0, 6), int)]
    starts = np.flatnonzero(np.diff(visits, prepend=-1))
    for rows in np.split(held_out, starts)[1:]:
        user = data.user_of[rows[0]]
        gallery, own = fold.gallery(data.item_of[rows[0]]), fold.history(user)
        rivals = gallery[data.user_of[gallery] != user]
        if not len(rivals) or not len(own):
            continue
        if history is None:
            profile = ranker.profile(user)
        else:
            profile = ranker.profile_from(vectors[rng.permutation(own)[:history]])
        scores = ranker.scores(profile, np.concatenate([rows, rivals]))
        above, level = place(scores[: len(rows)], scores[len(rows) :])
        cases.append(np.column_stack(np.broadcast_arrays(rows, user, len(own), len(rivals), above, level)))
    return pd.DataFrame(np.concatenate(cases), columns=["row", "user", "history", "rivals", "above", "level"])


def auc(cases: pd.DataFrame) -> pd.Series:
    return 1 - (cases["above"] + cases["level"] / 2) / cases["rivals"]


def positions(cases: pd.DataFrame) -> pd.DataFrame:
    """[position, out_of, auc]. Position 1 is the best, and a tie counts half."""
    position = 1 + cases["above"] + cases["level"] / 2
    return pd.DataFrame({"position": position, "out_of": cases["rivals"] + 1, "auc": auc(cases)})


def percentile(cases: pd.DataFrame) -> pd.Series:
    """The 0-based position as a percentage of the photos ranked, as in the authors' code. Lower is better."""
    return 100 * (cases["above"] + cases["level"] / 2) / (cases["rivals"] + 1)


def case_values(cases: pd.DataFrame, k: int = 10) -> pd.DataFrame:
    """Each case's AUC, Recall@k and NDCG@k. A tied photo gets the mean over the places that it shares."""
    places = np.arange(k)
    above, level = cases["above"].to_numpy()[:, None], cases["level"].to_numpy()[:, None]
    chances = ((places >= above) & (places <= above + level)) / (level + 1)
    counted = (cases["rivals"] + 1 >= ENOUGH) & (cases["history"] >= ENOUGH)
    return pd.DataFrame(
        {
            "mauc": auc(cases),
            f"recall@{k}": np.where(counted, chances.sum(axis=1), np.nan),
            f"ndcg@{k}": np.where(counted, chances @ (1 / np.log2(places + 2)), np.nan),
        }
    )


def summarise(cases: pd.DataFrame) -> dict[str, float]:
    means = {name: float(value) for name, value in case_values(cases).mean().items()}
    return means | {"median_percentile": float(percentile(cases).median())}


def report(cases: pd.DataFrame, k: int = 10) -> pd.DataFrame:
    """[value, low, high, cases] for each metric, with a 95% interval from resampling users."""
    values = case_values(cases, k)
    return pd.DataFrame(
        [bootstrap_mean(values[name], cases["user"]) for name in values], index=values.columns
    )


def by_activity(cases: pd.DataFrame, largest: int = 100) -> pd.DataFrame:
    """The paper's Figure 4: the median percentile among users with at least `minimum` training photos."""
    percentiles, history = percentile(cases).to_numpy(), cases["history"].to_numpy()
    rows = [
        (minimum, np.median(percentiles[history >= minimum]), int((history >= minimum).sum()))
        for minimum in range(1, min(largest, history.max(initial=0)) + 1)
    ]
    return pd.DataFrame(rows, columns=["minimum", "median_percentile", "cases"])
