"""The one training loop of BRIE, ELVis and MF-ELVis. They differ only in their loss and their sampler."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whyrec.model import Arrays, Step
from whyrec.photos.models.negative_sampling import PairBatch
from whyrec.photos.split import Fold

_MASK_OFFSETS = 1 << 20
# Above this many numbers, updating every user at every step would dominate an epoch.
_DENSE_USER_LIMIT = 1 << 18


class Dropout:
    """Dropout whose masks are slices of one pool: on a CPU, fresh ones cost more than the model."""

    def __init__(self, rng: np.random.Generator, device: str) -> None:
        self.rng, self.device = rng, device
        self.pools: dict[float, Tensor] = {}

    def __call__(self, values: Tensor, rate: float) -> Tensor:
        if rate == 0:
            return values
        size = values.numel()
        if len(self.pools.get(rate, ())) < size + _MASK_OFFSETS:
            kept = self.rng.random(size + 2 * _MASK_OFFSETS, np.float32) >= rate
            self.pools[rate] = torch.from_numpy(kept / np.float32(1 - rate)).to(self.device)
        start = int(self.rng.integers(_MASK_OFFSETS))
        return values * self.pools[rate][start : start + size].view(values.shape)


@dataclass(frozen=True)
class PairTensors:
    """The tensors that a loss needs for one batch.

    `users` and the projected `photos` are both [photos, d]. `positives` and `negatives` index them.
    """

    users: Tensor
    photos: Tensor
    positives: Tensor
    negatives: Tensor
    weights: dict[str, Tensor]
    dropout: Dropout

    def vectors(self) -> tuple[Tensor, Tensor, Tensor]:
        """Return the user, their photo and the negative photo of each pair, all [pairs, d]."""
        user = self.users.index_select(0, self.positives)
        return user, self.photos.index_select(0, self.positives), self.photos.index_select(0, self.negatives)


def xavier_weights(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Return initial weights: Xavier-uniform for a matrix, and zeros for a bias."""
    if len(shape) == 1:
        return np.zeros(shape, np.float32)
    return (2 * rng.random(shape, np.float32) - 1) * np.float32(np.sqrt(6 / sum(shape)))


def train_weights(
    fold: Fold,
    read: Callable[[np.ndarray], np.ndarray],
    fixed: Arrays,
    shapes: dict[str, tuple[int, ...]],
    loss: Callable[[PairTensors], Tensor],
    epochs: Iterator[Iterator[PairBatch]],
    epoch_count: int,
    rate: float,
    rng: np.random.Generator,
    device: str,
) -> Iterator[Step]:
    """Fit the weights in `shapes` with Adam, yielding a step after each epoch.

    The weights include `users`, `projection` and `bias`. `read` gives the projection's inputs for some
    rows, and the `fixed` arrays are stored beside the weights.
    """
    embeddings = torch.empty((len(fold.rows), shapes["projection"][0]), device=device)
    for start in range(0, len(fold.rows), 8192):
        chunk = slice(start, start + 8192)
        embeddings[chunk] = torch.from_numpy(read(fold.rows[chunk]))
    owners = fold.data.user_of[fold.rows]
    weights = {
        name: torch.from_numpy(xavier_weights(shape, rng)).to(device).requires_grad_()
        for name, shape in shapes.items()
    }
    table = weights["users"]
    lazy = table.numel() > _DENSE_USER_LIMIT
    dense = [weight for weight in weights.values() if not (lazy and weight is table)]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.Adam(dense, rate, fused=True)]
    if lazy:
        optimisers.append(torch.optim.SparseAdam([table], rate))
    dropout = Dropout(rng, device)
    # Gathering into one buffer spares the allocator tens of megabytes at each step.
    gathered = embeddings.new_empty(0)

    def on_device(indices: np.ndarray) -> Tensor:
        return torch.from_numpy(indices).to(device)

    def arrays() -> Arrays:
        return fixed | {name: weight.detach().cpu().numpy().copy() for name, weight in weights.items()}

    for epoch, batches in zip(range(epoch_count), epochs):
        for batch in batches:
            torch.index_select(embeddings, 0, on_device(batch.photos), out=gathered.resize_(0))
            photos = torch.addmm(weights["bias"], gathered, weights["projection"])
            users = torch.nn.functional.embedding(on_device(owners[batch.photos]), table, sparse=lazy)
            positives, negatives = on_device(batch.positives), on_device(batch.negatives)
            loss(PairTensors(users, photos, positives, negatives, weights, dropout)).backward()
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
        yield Step((epoch + 1) / epoch_count, arrays)
