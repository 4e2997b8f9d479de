"""Training the towers of `networks.py` in PyTorch."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from whyrec.model import Arrays, Step
from whyrec.purchases.features.examples import Examples


class Tower(nn.Module):
    """Dense layers with sigmoids between them. Each layer's input is centred, which folds into its bias."""

    def __init__(self, bits: np.ndarray, sizes: tuple[int, ...], rng: np.random.Generator) -> None:
        super().__init__()
        self.layers = [nn.Linear(*shape) for shape in pairwise((bits.shape[1], *sizes))]
        self.registered = nn.ModuleList(self.layers)
        self.centre: Tensor
        self.register_buffer("centre", torch.from_numpy(bits.mean(axis=0, dtype=np.float32)))
        for layer in self.layers:
            # A sigmoid has a slope of 1/4, so hidden layers start four times wider than Xavier's.
            limit = 0 if layer is self.layers[-1] else 4 * np.sqrt(6 / sum(layer.weight.shape))
            weights = rng.uniform(-limit, limit, layer.weight.shape)
            layer.weight.data = torch.from_numpy(weights.astype(np.float32))
            layer.bias.data.zero_()

    def forward(self, bits: Tensor) -> Tensor:
        values = self.layers[0](bits.float() - self.centre)
        for index in range(1, len(self.layers)):
            values = self.layers[index](values.sigmoid() - 0.5)
        return values

    def arrays(self, name: str) -> Arrays:
        """Return the layers' weights and biases to store under `name`, with the centring folded in."""
        arrays: dict[str, Tensor] = {}
        for index, layer in enumerate(self.layers):
            bias = layer.bias - (layer.weight * (0.5 if index else self.centre)).sum(dim=1)
            arrays |= {f"{name}.{index}.weight": layer.weight, f"{name}.{index}.bias": bias}
        return {key: value.detach().cpu().numpy().copy() for key, value in arrays.items()}


def _binary_loss(scores: Tensor, labels: Tensor, hinge: bool) -> Tensor:
    margins = scores * (2 * labels - 1)
    return (1 - margins).relu().square() if hinge else nn.functional.softplus(-margins)


def train(
    examples: Examples, hidden: tuple[int, ...], hinge: bool, settings: Any, seed: int, device: str
) -> Iterator[Step]:
    """Train a tower for each input with Adam, and yield a step with the arrays after each epoch.

    With facts the loss is over the sampled pairs. On the paper's input alone it is over the whole catalogue.
    """
    features, rng = examples.features, np.random.default_rng(seed)
    row_count, item_count = examples.bought.shape
    bits, towers = {}, {}
    if features.has_facts:
        pairs = examples.pairs
        bounds = np.searchsorted(pairs.rows, np.arange(row_count + 1))
        positives = float(pairs.weights[pairs.labels].sum())
        bits["facts"] = features.fact_encoding.bits(pairs.facts)
        towers["facts"] = Tower(bits["facts"], (*hidden, 1), rng)
        rate = np.clip(np.average(pairs.labels, weights=pairs.weights), 1e-6, 1 - 1e-6)
        towers["facts"].layers[-1].bias.data += 2 * rate - 1 if hinge else np.log(rate / (1 - rate))
    if features.has_paper:
        bits["paper"] = features.profile_encoding.bits(examples.profile)
        towers["paper"] = Tower(bits["paper"], (*hidden, item_count), rng)
        if not features.has_facts:
            rates = (examples.bought.sum(axis=0) + 0.5) / (row_count + 1)
            biases = 2 * rates - 1 if hinge else np.log(rates)
            towers["paper"].layers[-1].bias.data += torch.from_numpy(biases)
    network = nn.ModuleDict(towers).to(device)

    def on_device(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device)

    tables = {name: on_device(table) for name, table in bits.items()}

    def class_loss(rows: np.ndarray) -> Tensor:
        scores = towers["paper"](tables["paper"][on_device(rows)])
        bought = on_device(examples.bought[rows].toarray())
        # Summed over a row's purchases, this is the paper's loss with one training row for each purchase.
        losses = _binary_loss(scores, bought, hinge) if hinge else -bought * scores.log_softmax(dim=1)
        return losses.sum() * row_count / (examples.bought.nnz * len(rows))

    def pair_loss(rows: np.ndarray) -> Tensor:
        chosen = np.concatenate([np.arange(*bounds[row : row + 2]) for row in rows])
        scores = towers["facts"](tables["facts"][on_device(chosen)])[:, 0]
        if features.has_paper:
            row_of_pair = np.arange(len(rows)).repeat(np.diff(bounds)[rows])
            by_item = towers["paper"](tables["paper"][on_device(rows)])
            places = on_device(pairs.places[chosen].astype(np.int64))
            scores = scores + by_item[on_device(row_of_pair), places]
        losses = _binary_loss(scores, on_device(pairs.labels[chosen]).float(), hinge)
        return (losses * on_device(pairs.weights[chosen])).sum() * len(usable) / (positives * len(rows))

    usable = np.unique(pairs.rows) if features.has_facts else np.arange(row_count)
    steps = -(-len(usable) // settings.batch)
    # Beside the facts, the paper's input adds little and overfits fast, so it has its own, stronger penalty.
    ridge = settings.full_ridge if features.has_facts else settings.ridge
    groups = []
    for name, weight in network.named_parameters():
        # On the paper's input alone the biases hold each item's popularity, and are left free.
        penalised = name.startswith("paper") and (weight.ndim > 1 or features.has_facts)
        groups.append({"params": [weight], "weight_decay": ridge if penalised else 0.0})
    optimiser = torch.optim.Adam(groups, settings.lr, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps * settings.epochs)

    def arrays() -> Arrays:
        return {key: array for name, tower in towers.items() for key, array in tower.arrays(name).items()}

    for epoch in range(settings.epochs):
        for rows in np.array_split(rng.permutation(usable), steps):
            loss = pair_loss(rows) if features.has_facts else class_loss(rows)
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        yield Step((epoch + 1) / settings.epochs, arrays)
