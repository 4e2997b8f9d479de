"""One decision tree."""

from typing import Any

from pydantic import Field

from whyrec.purchases.models.base import InputSettings
from whyrec.purchases.models.rivals.lightgbm_model import TreeModel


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
        """Return LightGBM's parameters for a single tree, and 1 as the number of trees."""
        # On 0/1 labels, squared error is Gini impurity, and a full step makes each leaf its rows' mean.
        options = {
            "objective": "l2",
            "learning_rate": 1,
            "num_leaves": settings.leaves,
            "min_data_in_leaf": settings.leaf_rows,
        }
        return options, 1
