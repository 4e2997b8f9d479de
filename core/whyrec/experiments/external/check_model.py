"""The checks that every purchase model passes, on a small generated shop. Nothing is stored."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whyrec.arguments import public
from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.purchase_data import PurchaseData
from whyrec.data.time_windows import PredictionTask
from whyrec.errors import ModelError, unknown
from whyrec.plugins.adapter import PluginModel, adapt, nearly_equal
from whyrec.plugins.discovery import PURCHASE_MODELS
from whyrec.purchases.evaluation.metrics import LIST_LENGTH, average_precision, evaluate_test
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.models.base import PurchaseModel
from whyrec.runs.config import RunConfig

_CUSTOMERS, _ITEMS, _DAYS = 300, 60, 180
PASSED = "passed"


@public
def check_model(cls: type[Any] | str, **settings: Any) -> pd.DataFrame:
    """Try a model on a small generated shop, with the checks that whyrec's own models pass.

    The model must beat chance, score a customer the same in any company, repeat under one seed, survive
    saving and loading, and cope with newcomers and unseen items. Nothing is stored.

    Args:
        cls: A class for `register_model`, or the name of any purchase model.
        **settings: Its settings, where the defaults do not suit 300 customers and 60 items.

    Returns:
        [check, result]. A result is "passed", or says what the model will have to do without.

    Raises:
        ModelError: If a check fails. The message names every failure.

    Examples:
        >>> checks = whyrec.check_model("ease")
    """
    if isinstance(cls, str) and cls not in PURCHASE_MODELS:
        raise unknown("model", cls, PURCHASE_MODELS)
    model = PURCHASE_MODELS[cls] if isinstance(cls, str) else adapt(getattr(cls, "__name__", "?"), cls, "")
    shop = _generate_shop()
    config = RunConfig(shop.info, model, model.schema.parse({"catalogue": _ITEMS - 10} | settings), 0)
    results, failures = [], []
    for name, check in _ModelChecks(config, shop).checks().items():
        try:
            results.append((name, check() or PASSED))
        except ModelError as error:
            failures.append(f"“{name}”: {error}")
    if failures:
        raise ModelError(f"Model {model.name!r} failed {len(failures)} of its checks. {' '.join(failures)}")
    return pd.DataFrame(results, columns=["check", "result"])


def _generate_shop() -> PurchaseData:
    """Generate a small shop in which each customer has a department, and favourites in it.

    Its ids have leading zeros, so a model that turns them into numbers fails.
    """
    rng, rows = np.random.default_rng(0), []
    appeal = 1 / np.sqrt(1 + np.arange(_ITEMS))
    for customer in range(_CUSTOMERS):
        odds = appeal * np.where(np.arange(_ITEMS) % 3 == customer % 3, 8, 1)
        odds[rng.choice(_ITEMS, 3, replace=False, p=odds / odds.sum())] *= 6
        for day in sorted({customer // 10, *rng.integers(_CUSTOMERS // 10, _DAYS, 8)}):
            basket = np.unique(rng.choice(_ITEMS, 3, p=odds / odds.sum()))
            rows += [(customer, item, np.datetime64("2024-01-01", "s") + 86_400 * day) for item in basket]
    # The last item has never sold.
    ids = pd.Index([f"{item:04}" for item in range(_ITEMS + 1)], name="item")
    customers = pd.DataFrame(index=pd.Index([f"0{one:03}" for one in range(_CUSTOMERS)], name="customer"))
    purchases = pd.DataFrame(rows, columns=["customer", "item", "date"])
    info = DatasetInfo("checks", "purchases", "", {})
    return PurchaseData(info, purchases, customers, pd.DataFrame({"name": ids}, ids), len(ids))


class _ModelChecks:
    """A fitted model, and the checks to run on it.

    A check raises `ModelError` if it fails. Otherwise it may return a sentence about the model's limits.
    """

    def __init__(self, config: RunConfig, data: PurchaseData) -> None:
        self.config, self.data, self.day = config, data, PredictionTask.test(data, config.protocol).start
        self.model, self.sample = self._fit(config), np.arange(0, _CUSTOMERS, 15)
        self.scores = self._scores(self.sample)

    def checks(self) -> dict[str, Callable[[], str | None]]:
        return {
            "It ranks better than chance": self._beats_chance,
            "A customer scores the same in any company": self._ignores_other_customers,
            "The same seed gives the same model": self._is_repeatable,
            "It scores the same once saved and loaded": self._survives_saving,
            "It ranks an item that has never sold": self._ranks_unsold_item,
            "It scores a newcomer, an empty history and an unseen item": self._scores_newcomers,
            "Its influences add up to the score": self._influences_add_up,
        }

    def _fit(self, config: RunConfig) -> PurchaseModel:
        task = PredictionTask.test(self.data, config.protocol)
        *_, last = config.model_class.start_training(task, config.seed, "cpu")
        if isinstance(model := last.build(), PluginModel):
            model.probe(task.start)
        return model

    def _scores(self, customers: np.ndarray, model: PurchaseModel | None = None) -> np.ndarray:
        model = model or self.model
        return model.score(model.features.inputs(Histories.before(self.data, customers, self.day)))

    def _beats_chance(self) -> None:
        window = self.model.test_window()
        shuffled = np.random.default_rng(0).permuted(window.bought.toarray() > 0, axis=1)
        chance = average_precision(shuffled, window.counted.sum(axis=1), LIST_LENGTH).mean()
        own = evaluate_test(self.model)["map@12"].mean()
        if not own > 1.5 * chance:
            raise ModelError(
                f"Its MAP@12 is {own:.3f}, and chance gives {chance:.3f}. Check that a higher score is "
                "better, and that the columns follow items."
            )

    def _ignores_other_customers(self) -> None:
        one_by_one = np.vstack([self._scores(self.sample[[row]]) for row in range(3)])
        backwards = self._scores(self.sample[::-1])
        if not (nearly_equal(self.scores[::-1], backwards) and nearly_equal(self.scores[:3], one_by_one)):
            fault = "Its scores change with the order or the number of customers."
            raise ModelError(f"{fault} Its rows must follow customers.")

    def _is_repeatable(self) -> None:
        if not nearly_equal(self.scores, self._scores(self.sample, self._fit(self.config))):
            raise ModelError("A second fit differs. Take seed in __init__, and draw from it.")

    def _survives_saving(self) -> str | None:
        model = self.model
        if isinstance(model, PluginModel):
            if not model.can_save:
                return "It lacks save or load, so it lasts for one process, and the dashboard cannot ask it."
            model.prepare_to_store()
        loaded = type(model)(model.settings, dict(model.arrays), model.features)
        if not nearly_equal(self.scores, self._scores(self.sample, loaded)):
            raise ModelError("Its scores differ after load.")
        return None

    def _ranks_unsold_item(self) -> None:
        settings = self.config.settings.model_copy(update={"catalogue": "all"})
        self._scores(self.sample, self._fit(replace(self.config, settings=settings)))

    def _scores_newcomers(self) -> str | None:
        if self.model.refuses_edits:
            return self.model.refuses_edits
        unseen, attributes = np.array([_ITEMS], np.int32), np.zeros((2, 0), np.float32)
        both = Histories(self.day, attributes, np.array([0, 0, 1]), unseen, np.ones(1, np.int32))
        for histories in (both, both.slice(0, 1)):
            self.model.score(self.model.features.inputs(histories))
        return None

    def _influences_add_up(self) -> str | None:
        if self.model.refuses_edits:
            return "It cannot be explained."
        history = Histories.before(self.data, self.sample[-1:], self.day)
        places = np.argsort(-self.scores[-1])[:12]
        found = self.model.explainer(0).influences(history, places, orders=1)
        if not nearly_equal(self.scores[-1, places], found.scores):
            raise ModelError("They leave a remainder.")
        return None
