"""`gbdt` and `tree`: LightGBM over (customer, item) pairs, on the unbinned attributes."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from whyrec.errors import SettingError
from whyrec.model import Arrays, Step
from whyrec.purchases.features.examples import Examples
from whyrec.purchases.features.inputs import Features, Inputs
from whyrec.purchases.models.base import InputSettings, PurchaseModel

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

    @classmethod
    def reads_pairs(cls, features: Features) -> bool:
        return True

    @classmethod
    def options(cls, settings: Any) -> tuple[dict[str, Any], int]:
        """Return LightGBM's parameters, and the number of trees."""
        raise NotImplementedError

    @classmethod
    def warm_up(cls, device: str) -> None:
        _lightgbm()

    @classmethod
    def fit(cls, examples: Examples, settings: Any, seed: int, device: str) -> Iterator[Step]:
        lightgbm = _lightgbm()
        pairs, priors = examples.pairs, examples.bought.mean(axis=0)
        table = _pair_table(pairs.facts, examples.profile, pairs.rows, pairs.places, priors)
        attributes = examples.features.attributes
        categorical = [index for index, about in enumerate(attributes) if about.categories is not None]
        if not examples.features.has_facts:
            # The candidate's id, which follows the attributes.
            categorical.append(len(attributes))
        options, trees = cls.options(settings)
        options |= {"seed": seed, "deterministic": True, "force_col_wise": True}
        options |= {"verbosity": -1, "max_bin": 63}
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
    def booster(self) -> Any:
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
            facts = inputs.pair_facts[:, pairs]
            table = _pair_table(facts, inputs.profile, pairs // items, places, self.arrays["priors"])
            scores[pairs] = self.booster.predict(table, raw_score=True)
        return scores.reshape(inputs.shape)


class GbdtSettings(InputSettings):
    """The settings of `gbdt`."""

    trees: int = Field(200, ge=1, description="Boosting rounds")
    lr: float = Field(0.05, gt=0, le=1, description="Shrinkage of each tree")
    leaves: int = Field(63, ge=2, le=131_072, description="Most leaves in a tree")
    leaf_rows: int = Field(1000, ge=1, description="Fewest pairs in a leaf")
    columns: float = Field(0.5, gt=0, le=1, description="Share of the attributes that a tree may use")


class Gbdt(TreeModel):
    """A LightGBM classifier of whether a customer will buy an item."""

    name = "gbdt"
    label = "Boosted trees"
    summary = "LightGBM: hundreds of small trees. Accurate, and too many to read."
    schema = GbdtSettings

    @classmethod
    def options(cls, settings: GbdtSettings) -> tuple[dict[str, Any], int]:
        options = {
            "objective": "binary",
            "learning_rate": settings.lr,
            "num_leaves": settings.leaves,
            "min_data_in_leaf": settings.leaf_rows,
            "feature_fraction": settings.columns,
            "lambda_l2": 10,
        }
        return options, settings.trees


class TreeSettings(InputSettings):
    """The settings of `tree`."""

    leaves: int = Field(63, ge=2, le=131_072, description="Most leaves")
    leaf_rows: int = Field(1000, ge=1, description="Fewest pairs in a leaf")


class Tree(TreeModel):
    """A single LightGBM tree, whose leaves hold the share of their pairs that were bought."""

    name = "tree"
    label = "Decision tree"
    summary = "One decision tree, whose leaves hold how often such a pair was bought."
    schema = TreeSettings

    @classmethod
    def options(cls, settings: TreeSettings) -> tuple[dict[str, Any], int]:
        limits = {"num_leaves": settings.leaves, "min_data_in_leaf": settings.leaf_rows}
        # On 0/1 labels, squared error is Gini impurity, and a full step makes each leaf its rows' mean.
        return {"objective": "l2", "learning_rate": 1} | limits, 1
