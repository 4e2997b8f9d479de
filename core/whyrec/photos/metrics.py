"""The BRIE paper's metrics: MAUC, recall, NDCG and the median percentile.

A case is one held-out photo, ranked against its rivals: other users' training photos of the same item.
"""

import numpy as np
import pandas as pd

from whyrec.intervals import bootstrap_mean
from whyrec.photos.ranker import Ranker

# Recall and NDCG count a case only with this many photos to rank, and this many training photos by its user.
MIN_PHOTOS_FOR_TOP_K = 10


def count_rivals(scores: np.ndarray, rivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Count, for each of `scores`, the rival scores above it and those level with it."""
    return (rivals > scores[:, None]).sum(axis=1), (rivals == scores[:, None]).sum(axis=1)


def evaluate_cases(ranker: Ranker, history: int | None = None, seed: int = 0) -> pd.DataFrame:
    """Rank each held-out photo among its rivals, as [row, user, history, rivals, above, level].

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
        gallery, own = fold.item_photos(data.item_of[rows[0]]), fold.user_photos(user)
        rivals = gallery[data.user_of[gallery] != user]
        if not len(rivals) or not len(own):
            continue
        if history is None:
            profile = ranker.profile(user)
        else:
            profile = ranker.profile_from(vectors[rng.permutation(own)[:history]])
        scores = ranker.scores(profile, np.concatenate([rows, rivals]))
        above, level = count_rivals(scores[: len(rows)], scores[len(rows) :])
        cases.append(np.column_stack(np.broadcast_arrays(rows, user, len(own), len(rivals), above, level)))
    return pd.DataFrame(np.concatenate(cases), columns=["row", "user", "history", "rivals", "above", "level"])


def auc(cases: pd.DataFrame) -> pd.Series:
    """Return each case's AUC: the share of its rivals that it outranks, where a tie counts half."""
    return 1 - (cases["above"] + cases["level"] / 2) / cases["rivals"]


def positions(cases: pd.DataFrame) -> pd.DataFrame:
    """Return each case's rank as [position, out_of, auc]. Position 1 is best, and a tie counts half."""
    position = 1 + cases["above"] + cases["level"] / 2
    return pd.DataFrame({"position": position, "out_of": cases["rivals"] + 1, "auc": auc(cases)})


def percentile(cases: pd.DataFrame) -> pd.Series:
    """Return each case's 0-based rank as a percentage of the photos ranked, as in the authors' code."""
    return 100 * (cases["above"] + cases["level"] / 2) / (cases["rivals"] + 1)


def case_values(cases: pd.DataFrame, k: int = 10) -> pd.DataFrame:
    """Return each case's AUC, Recall@k and NDCG@k. A tied photo gets the mean over its shared ranks."""
    ranks = np.arange(k)
    above, level = cases["above"].to_numpy()[:, None], cases["level"].to_numpy()[:, None]
    chances = ((ranks >= above) & (ranks <= above + level)) / (level + 1)
    counted = (cases["rivals"] + 1 >= MIN_PHOTOS_FOR_TOP_K) & (cases["history"] >= MIN_PHOTOS_FOR_TOP_K)
    recall = np.where(counted, chances.sum(axis=1), np.nan)
    ndcg = np.where(counted, chances @ (1 / np.log2(ranks + 2)), np.nan)
    return pd.DataFrame({"mauc": auc(cases), f"recall@{k}": recall, f"ndcg@{k}": ndcg})


def summarise(cases: pd.DataFrame) -> dict[str, float]:
    """Return the mean MAUC, Recall@10 and NDCG@10 of the cases, and their median percentile."""
    means = {name: float(value) for name, value in case_values(cases).mean().items()}
    return means | {"median_percentile": float(percentile(cases).median())}


def metrics_with_intervals(cases: pd.DataFrame, k: int = 10) -> pd.DataFrame:
    """Return [value, low, high, cases] for each metric, with a 95% interval from resampling users."""
    values = case_values(cases, k)
    rows = [bootstrap_mean(values[name], cases["user"]) for name in values]
    return pd.DataFrame(rows, index=values.columns)


def by_activity(cases: pd.DataFrame, largest: int = 100) -> pd.DataFrame:
    """Return the median percentile among users with at least `minimum` training photos (Figure 4)."""
    percentiles, history = percentile(cases).to_numpy(), cases["history"].to_numpy()
    rows = [
        (minimum, np.median(percentiles[history >= minimum]), int((history >= minimum).sum()))
        for minimum in range(1, min(largest, history.max(initial=0)) + 1)
    ]
    return pd.DataFrame(rows, columns=["minimum", "median_percentile", "cases"])
