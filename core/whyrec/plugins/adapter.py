"""A class with `fit` and `score` over DataFrames, as a purchase model like any other."""

import os
import threading
import weakref
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from inspect import cleandoc, isclass
from numbers import Integral
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from whyrec.arguments import describe_value
from whyrec.data.time_windows import PredictionTask, ProtocolSettings
from whyrec.errors import DamagedError, ModelError
from whyrec.model import Arrays, Step
from whyrec.plugins.constructor_settings import constructor_arguments, settings_from_constructor
from whyrec.plugins.user_code import as_model_error, checked_scores, purchases_table
from whyrec.purchases.explain.explainer import Explainer
from whyrec.purchases.explain.model_agnostic import ModelAgnosticExplainer
from whyrec.purchases.features.histories import Histories
from whyrec.purchases.features.inputs import Features, Inputs
from whyrec.purchases.models.base import PurchaseModel

# Among a run's arrays: each file that `save` wrote, or else the token of a model that lives in this process.
_FILE, _TOKEN, _BY_ID = "file/", "token", "by_id"
_PROBED = 20
_living: dict[bytes, Any] = {}


def nearly_equal(one: np.ndarray, other: np.ndarray) -> bool:
    """Return whether two arrays of scores are equal but for rounding, which depends on a batch's size."""
    return bool(np.abs(one - other).max(initial=0) <= 1e-3 * np.ptp(one) + 1e-6 * np.abs(one).max())


class PluginModel(PurchaseModel):
    """A user's class, `kind`, as a purchase model. Its instance is loaded when first asked for a score.

    The meter does not count a GPU that it uses. Training and sampling run in workers, where Cancel stops a
    hang, but a page calls `score` and `influences` for one customer itself.
    """

    kind: ClassVar[Any]
    can_save: ClassVar[bool]
    has_influences: ClassVar[bool]

    def __init__(self, settings: Any, arrays: Arrays, features: Features) -> None:
        super().__init__(settings, arrays, features)
        self.items: pd.Index = features.data.items.index[features.catalogue]
        # Pages run in threads, for which the user's class was not written.
        self._turn = threading.Lock()

    @classmethod
    def who(cls) -> str:
        return f"Model {cls.name!r}"

    @classmethod
    def warm_up_inputs(cls, settings: Any) -> None:
        """Do nothing, since it reads the purchases as they are."""

    @classmethod
    def start_training(cls, task: PredictionTask, seed: int, device: str) -> Iterator[Step]:
        """Make the instance and its table now. Its `fit` is one step, so the curve is one point."""
        data, settings = task.data, task.settings
        own = {key: value for key, value in settings if key not in ProtocolSettings.model_fields}
        with as_model_error(cls.who(), "in __init__"):
            seeding = {"seed": seed} if "seed" in constructor_arguments(cls.kind) else {}
            instance = cls.kind(**own, **seeding)
        model = cls(settings, {}, Features(data, settings.history, {"catalogue": task.catalogue}))
        everyone = Histories.before(data, np.arange(data.customers_before(task.start)), task.start)
        purchases, _ = purchases_table(data, everyone)

        def fit() -> PluginModel:
            with as_model_error(cls.who(), "in fit"):
                instance.fit(purchases, model.items)
            model.instance = instance
            return model

        return iter([Step(1.0, fit)])

    def explainer(self, seed: int) -> Explainer:
        return ModelAgnosticExplainer(self, seed, self.influences if self.has_influences else None)

    def probe(self, day: int) -> None:
        """Find out whether it scores a history or an id, and that its own influences add up."""
        data = self.features.data
        known = np.arange(min(_PROBED, data.customers_before(day)))
        histories = Histories.before(data, known, day)
        scores = self._scores(histories)
        try:
            by_id = not nearly_equal(scores, self._scores(replace(histories, numbers=None)))
        except ModelError:
            by_id = True
        if by_id:
            self.arrays[_BY_ID] = np.ones(1, np.uint8)
        elif self.has_influences:
            first, places = histories.slice(0, 1), np.argsort(-scores[0])[:12]
            base = self._scores(first.within(0))[0, places]
            if not nearly_equal(scores[0, places], base + self.influences(first, places).sum(axis=0)):
                raise ModelError(
                    f"{self.who()} returned values from influences that do not add up to the score less that "
                    "of an empty history. Mend the method, or remove it to have them sampled."
                )

    def prepare_to_store(self) -> None:
        """Put what `save` writes among the arrays, so that it is stored and checked as any model is."""
        self.probe(self.learned_task.start)
        if not self.can_save:
            _living[token := os.urandom(16)] = self.instance
            self.arrays[_TOKEN] = np.frombuffer(token, np.uint8)
            return
        with TemporaryDirectory() as folder:
            with as_model_error(self.who(), "in save"):
                self.instance.save(Path(folder))
            for file in sorted(filter(Path.is_file, Path(folder).rglob("*"))):
                self.arrays[_FILE + file.relative_to(folder).as_posix()] = np.fromfile(file, np.uint8)

    @cached_property
    def instance(self) -> Any:
        """The user's fitted object, loaded from the run's files if need be."""
        if self.unavailable:
            raise ModelError(self.unavailable)
        if _TOKEN in self.arrays:
            return _living[self.arrays[_TOKEN].tobytes()]
        # The folder lasts as long as the model, which may map its files into memory.
        folder = Path(mkdtemp()).resolve()
        weakref.finalize(self, rmtree, folder, ignore_errors=True)
        for key, content in self.arrays.items():
            if key.startswith(_FILE):
                if not (file := (folder / key.removeprefix(_FILE)).resolve()).is_relative_to(folder):
                    raise DamagedError(f"A run of {self.name!r} names a file outside itself. Train it again.")
                file.parent.mkdir(parents=True, exist_ok=True)
                content.tofile(file)
        with as_model_error(self.who(), "in load"):
            loaded = self.kind.load(folder)
        if not callable(getattr(loaded, "score", None)):
            found = describe_value(loaded)
            raise ModelError(f"{self.who()} returned {found} from load. It must return the model.")
        return loaded

    @property
    def unavailable(self) -> str:
        token = self.arrays.get(_TOKEN)
        if "instance" in vars(self) or (self.can_save if token is None else token.tobytes() in _living):
            return ""
        return (
            f"{self.who()} lacked save or load, so it lasted only as long as the process that trained it. "
            "Its figures are kept. Give it both methods, and train it again."
        )

    @property
    def refuses_edits(self) -> str:
        if _BY_ID not in self.arrays:
            return self.unavailable
        return (
            f"{self.who()} scores a history differently under another customer's id, so it cannot be "
            "explained or tried on an edited history. For that, its score must read the purchases alone."
        )

    @property
    def limits(self) -> list[str]:
        if self.refuses_edits or _TOKEN not in self.arrays:
            return super().limits
        limit = f"{self.who()} lacks save or load, so it lasts only as long as this process."
        return [f"{limit} Its figures are kept."]

    @property
    def parameters(self) -> int:
        """Its number of parameters as the model states it, or 0 for not known."""
        with as_model_error(self.who(), "in parameters"):
            count = getattr(self.instance, "parameters", 0)
        return int(count) if isinstance(count, Integral) else 0

    def score(self, inputs: Inputs) -> np.ndarray:
        histories = inputs.histories
        assert histories is not None
        if histories.numbers is None:
            self.require_edits()
        elif len(once := np.unique(histories.numbers)) < len(histories):
            scores = self._scores(Histories.before(self.features.data, once, histories.day))
            return scores[np.ix_(np.searchsorted(once, histories.numbers), inputs.places)]
        return self._scores(histories)[:, inputs.places]

    def _scores(self, histories: Histories) -> np.ndarray:
        purchases, customers = purchases_table(self.features.data, histories)
        with self._turn:
            instance = self.instance
            with as_model_error(self.who(), "in score"):
                result = instance.score(purchases, customers)
            return checked_scores(result, customers, self.items, self.who(), "score", "customer")

    def influences(self, history: Histories, places: np.ndarray) -> np.ndarray:
        """Call the user's `influences`, and return [the customer's distinct items, places]."""
        data, items = self.features.data, self.items[places]
        purchases, _ = purchases_table(data, history)
        with self._turn:
            instance = self.instance
            with as_model_error(self.who(), "in influences"):
                result = instance.influences(purchases, items)
        if not isinstance(result, pd.DataFrame) or not result.index.is_unique:
            raise ModelError(
                f"{self.who()} returned {describe_value(result)} from influences. It must return a "
                "DataFrame with one row for each item that was bought, under that item's id."
            )
        bought = data.items.index[np.unique(history.items)]
        result = result.reindex(bought, fill_value=0)
        return checked_scores(result, bought, items, self.who(), "influences", "purchase")


def adapt(name: str, kind: Any, source: str) -> type[PluginModel]:
    """Make a purchase model's class from a user's class, after checking its methods.

    `source` finishes the sentence "To use it, ...". It is stored as words, and is never acted on.
    """
    if not isclass(kind):
        raise ModelError(f"Model {name!r} must be a class, not {describe_value(kind)}.")
    for method in ("fit(purchases, items)", "score(purchases, customers)"):
        if not callable(getattr(kind, method.partition("(")[0], None)):
            raise ModelError(f"Model {name!r} needs a method {method}.")
    label = getattr(kind, "label", name)
    members = {
        "name": name,
        "label": label if isinstance(label, str) and label else name,
        "summary": cleandoc(kind.__doc__ or "").partition("\n")[0] or "A model of your own.",
        "schema": settings_from_constructor(name, kind),
        "origin": {"version": str(getattr(kind, "version", 1)), "source": source},
        "kind": kind,
        "can_save": all(callable(getattr(kind, method, None)) for method in ("save", "load")),
        "has_influences": callable(getattr(kind, "influences", None)),
    }
    return type(kind.__name__, (PluginModel,), members)
