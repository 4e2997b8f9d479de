"""What `run.lists` was asked for, checked once and then applied to any customers."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from whyrec.errors import SettingError, unknown
from whyrec.purchases.campaigns import batch_lists
from whyrec.purchases.campaigns.policy import Policy
from whyrec.purchases.campaigns.policy_filter import make_chooser
from whyrec.purchases.campaigns.shopper_reasons import ShopperWording
from whyrec.purchases.campaigns.shopper_templates import Templates
from whyrec.purchases.models.base import PurchaseModel

VOICES = ("analyst", "shopper", "none")

# From customers' positions in the dataset to their lists, a batch at a time.
ListMaker = Callable[[np.ndarray], Iterator[pd.DataFrame]]


@dataclass(frozen=True)
class ListOptions:
    """The arguments of `run.lists` that shape each list, with the run's seed."""

    top: int
    day: int
    exclude_bought: bool
    policy: Policy | None
    voice: str
    templates: Mapping[str, str] | None
    seed: int

    def __post_init__(self) -> None:
        if self.voice not in VOICES:
            raise unknown("voice", self.voice, VOICES)
        if self.templates and self.voice != "shopper":
            raise SettingError("Templates word a shopper's reasons. Choose the voice 'shopper' too.")

    def list_maker(self, model: PurchaseModel) -> ListMaker:
        """Return a function that makes `model`'s lists. A faulty policy or template raises here, at once."""
        templates = Templates(self.templates) if self.voice == "shopper" else None
        return partial(
            batch_lists.with_reasons,
            model,
            day=self.day,
            choose=make_chooser(model, self.top, self.exclude_bought, self.policy),
            voice=None if templates is None else ShopperWording(model, self.policy or Policy(), templates),
            seed=self.seed,
            bare=self.voice == "none",
        )
