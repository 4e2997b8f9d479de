"""Whitening: a learned projection of embeddings that keeps what sets a photo apart within its item.

A view is one kind of embedding: subject, style or meaning.
"""

import numpy as np
from scipy import sparse

from whyrec.model import Arrays
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.split import Fold

_SAMPLE = 20_000
# An item's mean is drawn toward the overall mean, as if it had this many more, average, photos.
_SHRINKAGE = 3


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors to length 1 along the last axis."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def group_sums(vectors: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Sum `vectors` [rows, n] within each row's group, giving [count, n]."""
    rows = np.arange(len(groups))
    return sparse.csr_array((np.ones(len(rows), np.float32), (groups, rows)), (count, len(rows))) @ vectors


def fit_view(fold: Fold, name: str, dimensions: int, whitening: float, rng: np.random.Generator) -> Arrays:
    """Fit the whitening projection of the view called `name`, and return its matrix and item centres.

    It centres on the item, standardises, keeps the main components, and divides by spread ** whitening.
    """
    from sklearn.utils.extmath import randomized_svd

    source, items = getattr(fold.data, name), fold.data.item_of
    sums = np.zeros((len(fold.data.items) + 1, source.shape[1]), np.float32)
    for rows in np.array_split(fold.rows, 1 + len(fold.rows) // 8192):
        present, groups = np.unique(items[rows], return_inverse=True)
        sums[present] += group_sums(source[rows].astype(np.float32), groups, len(present))
    overall = sums.sum(axis=0) / np.float32(len(fold.rows))
    # The last row has no photos, so it is the overall mean: the centre for a photo of no known item.
    counts = np.bincount(items[fold.rows], minlength=len(sums)).astype(np.float32)[:, None]
    centres = (sums + _SHRINKAGE * overall) / (counts + _SHRINKAGE)

    rows = np.sort(rng.choice(fold.rows, min(_SAMPLE, len(fold.rows)), replace=False))
    centred = source[rows].astype(np.float32) - centres[items[rows]]
    deviation = centred.std(axis=0)
    scale = 1 / (deviation + 0.05 * deviation.mean() + 1e-12)
    # Components beyond a quarter of the photos are mostly noise, which whitening would amplify.
    kept = max(1, min(dimensions, len(rows) // 4, centred.shape[1]))
    _, spread, components = randomized_svd(centred * scale, kept, n_iter=2, random_state=0)
    matrix = scale[:, None] * components.T / np.maximum(spread, 1e-3 * spread[0] + 1e-12) ** whitening
    return _view_arrays(name, matrix, centres @ matrix)


def _view_arrays(name: str, matrix: np.ndarray, centres: np.ndarray) -> Arrays:
    return {f"{name}.matrix": matrix.astype(np.float32), f"{name}.centres": centres.astype(np.float32)}


def lean_view(arrays: Arrays, name: str, fold: Fold, lean: float, rng: np.random.Generator) -> Arrays:
    """Return a view's projection, shrunk in the directions in which one user's photos disagree.

    At `lean` 1 they would vanish. So a single photo stands for the kind of thing that its owner photographs,
    and less for its accidents.
    """
    data = fold.data
    users = rng.permutation(np.flatnonzero(fold.photo_counts > 1))
    users = users[: 1 + np.searchsorted(fold.photo_counts[users].cumsum(), _SAMPLE)]
    rows = fold.rows[np.isin(data.user_of[fold.rows], users)]
    matrix, centres = arrays[f"{name}.matrix"], arrays[f"{name}.centres"]
    vectors = unit(getattr(data, name)[rows].astype(np.float32) @ matrix - centres[data.item_of[rows]])
    _, owners, counts = np.unique(data.user_of[rows], return_inverse=True, return_counts=True)
    # Each photo against the mean of its owner's others.
    others = (group_sums(vectors, owners, len(counts))[owners] - vectors) / (counts[owners, None] - 1)
    agreement, axes = np.linalg.eigh(vectors.T @ others)
    turn = axes * np.sqrt(1 - lean + lean * agreement.clip(0) / max(agreement[-1], 1e-12))
    return _view_arrays(name, matrix @ turn, centres @ turn)


def project(arrays: Arrays, name: str, photos: PhotoEmbeddings) -> np.ndarray:
    """Apply the fitted projection of the view called `name` to photos, centring each on its item."""
    return getattr(photos, name) @ arrays[f"{name}.matrix"] - arrays[f"{name}.centres"][photos.items]
