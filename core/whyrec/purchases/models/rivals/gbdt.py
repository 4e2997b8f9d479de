"""Gradient-boosted trees."""

from typing import Any

from pydantic import Field

from whyrec.purchases.models.base import InputSettings
from whyrec.purchases.models.rivals.lightgbm_model import TreeModel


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
        """Return LightGBM's parameters for boosting, and the number of trees."""
        options = {
            "objective": "binary",
            "learning_rate": settings.lr,
            "num_leaves": settings.leaves,
            "min_data_in_leaf": settings.leaf_rows,
            "feature_fraction": settings.columns,
            "lambda_l2": 10,
        }
        return options, settings.trees
