"""What `gbdt` and `tree` share: LightGBM over (customer, item) pairs, on the unbinned attributes."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from whyrec.errors import SettingError
from whyrec.model import Arrays, Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Inputs
from whyrec.purchases.models.base import PurchaseModel

if TYPE_CHECKING:
    from lightgbm import Booster

_CHECKPOINTS = 5


def _lightgbm() -> Any:
    """Import LightGBM, or raise an error that says how to install its OpenMP runtime."""
    try:
        import lightgbm
    except OSError as error:
        raise SettingError(
            "LightGBM finds no OpenMP runtime. On macOS run `brew install libomp`; elsewhere `whyrec doctor` "
            "gives the command."
        ) from error
    return lightgbm


def _pair_table(
    facts: np.ndarray, paper: np.ndarray, rows: np.ndarray, places: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Build LightGBM's input table [pairs, columns] from the facts and the paper's input.

    The paper's input says nothing of the candidate item, so without facts a row gets the item's place and
    prior.
    """
    item = [] if len(facts) else [places[:, None], priors[places, None]]
    return np.hstack([facts.T, np.ascontiguousarray(paper.T)[rows], *item], dtype=np.float32)


class TreeModel(PurchaseModel):
    """The base class of the LightGBM models."""

    always_pairs = True

    @classmethod
    def options(cls, settings: Any) -> tuple[dict[str, Any], int]:
        """Return LightGBM's parameters, and the number of trees."""
        raise NotImplementedError

    @classmethod
    def warm_up(cls, device: str) -> None:
        """Import LightGBM, so that this does not count as training."""
        _lightgbm()

    @classmethod
    def fit(cls, examples: Examples, settings: Any, seed: int, device: str) -> Iterator[Step]:
        """Train LightGBM on the sampled pairs, yielding a few checkpoints on the way."""
        lightgbm = _lightgbm()
        pairs, priors = examples.pairs, examples.bought.mean(axis=0)
        table = _pair_table(pairs.facts, examples.profile, pairs.rows, pairs.places, priors)
        attributes = examples.features.attributes
        categorical = [
            index for index, attribute in enumerate(attributes) if attribute.categories is not None
        ]
        if not examples.features.has_facts:
            # The candidate's id, which follows the attributes.
            categorical.append(len(attributes))
        options, trees = cls.options(settings)
        options |= {
            "seed": seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbosity": -1,
            "max_bin": 63,
        }
        data = lightgbm.Dataset(
            table, pairs.labels, weight=pairs.weights, categorical_feature=categorical, params=options
        )
        booster = lightgbm.Booster(options, data)

        def arrays() -> Arrays:
            return {"trees": np.frombuffer(booster.model_to_string().encode(), np.uint8), "priors": priors}

        for chunk in np.array_split(np.arange(trees), min(trees, _CHECKPOINTS)):
            for _ in chunk:
                booster.update()
            yield Step((chunk[-1] + 1) / trees, arrays)

    @cached_property
    def booster(self) -> "Booster":
        """The stored trees, loaded into LightGBM."""
        return _lightgbm().Booster(model_str=self.arrays["trees"].tobytes().decode())

    @property
    def parameters(self) -> int:
        """The model's size: a value for each leaf, and a column and a threshold for each split."""
        return sum(3 * tree["num_leaves"] - 2 for tree in self.booster.dump_model()["tree_info"])

    def score(self, inputs: Inputs) -> np.ndarray:
        customers, items = inputs.shape
        scores = np.empty(customers * items)
        for pairs in np.array_split(np.arange(len(scores)), 1 + len(scores) // 65536):
            places = inputs.places[pairs % items]
            table = _pair_table(
                inputs.pair_facts[:, pairs], inputs.profile, pairs // items, places, self.arrays["priors"]
            )
            scores[pairs] = self.booster.predict(table, raw_score=True)
        return scores.reshape(inputs.shape)
