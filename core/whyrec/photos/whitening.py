"""Whitening: a learned projection of embeddings that keeps what sets a photo apart within its item."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from whyrec.model import Arrays
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.split import Fold

_SAMPLE = 20_000
# An item's mean is drawn toward the overall mean, as if it had this many more, average, photos.
_SHRINKAGE = 3
# Whitening levels about this share of the components, the strongest, and lets the weaker ones fade.
_LEVELLED = 0.25

# A function that scales the rows of a matrix, such as `unit`.
Scaling = Callable[[np.ndarray], np.ndarray]


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors to length 1 along the last axis."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def unit_mean(cells: np.ndarray) -> np.ndarray:
    """Scale the vectors of one photo's cells together, so that their mean has length 1."""
    return cells / (np.linalg.norm(cells.mean(axis=0)) + 1e-12)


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
    floor = max(spread[int(_LEVELLED * kept)], 1e-3 * spread[0] + 1e-12)
    matrix = scale[:, None] * components.T / np.hypot(spread, floor) ** whitening
    return {
        f"{name}.matrix": matrix.astype(np.float32),
        f"{name}.centres": (centres @ matrix).astype(np.float32),
    }


def project(arrays: Arrays, name: str, photos: PhotoEmbeddings) -> np.ndarray:
    """Apply the fitted projection of the view called `name` to photos, centring each on its item.

    Photos that lack the view count as average in it.
    """
    centres, view = arrays[f"{name}.centres"][photos.items], getattr(photos, name)
    return np.zeros_like(centres) if view is None else view @ arrays[f"{name}.matrix"] - centres


def join_views(
    arrays: Arrays, shares: dict[str, float], photos: PhotoEmbeddings, scale: Scaling
) -> np.ndarray:
    """Project and `scale` each view, and concatenate them so that each gives its share of a dot product."""
    parts = [scale(project(arrays, name, photos)) * share**0.5 for name, share in shares.items() if share]
    return np.hstack(parts)
