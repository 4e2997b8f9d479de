"""The purchase models by name, with those of installed packages and of the files that the user names.

Nothing else is ever imported: not what the store names, and not an upload.
"""

import logging
import os
import re
import sys
import threading
from collections import UserDict
from collections.abc import Collection
from importlib.machinery import SourceFileLoader
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from typing import Any

from whyrec.arguments import Text, public
from whyrec.errors import ModelError, SettingError, WhyrecError
from whyrec.photos.models import MODELS as PHOTO_MODELS
from whyrec.plugins.adapter import adapt
from whyrec.plugins.als import Als
from whyrec.plugins.ease import Ease
from whyrec.plugins.user_code import as_model_error
from whyrec.purchases.models import MODELS
from whyrec.purchases.models.base import PurchaseModel
from whyrec.purchases.models.points.points_model import PointsModel

GROUP = "whyrec.models"
# The files of `--plugin`, which reach the dashboard and its workers by this.
VARIABLE = "WHYREC_PLUGINS"


def check_model_name(name: str, taken: Collection[str]) -> None:
    """Raise unless `name` is not `taken`, and is safe as part of a folder's name."""
    if not re.fullmatch(r"\w([\w .-]{0,38}\w)?", name):
        raise SettingError(
            f"{name!r} cannot name a model. Use up to 40 letters and digits, with any - _ . or space between."
        )
    if name in taken:
        raise SettingError(f"{name!r} is the name of one of whyrec's models. Choose another.")


class ModelRegistry(UserDict[str, type[PurchaseModel]]):
    """The purchase models by name. Plugins are loaded when it is first read.

    One that fails to load is left out, and its reason is in `broken`.
    """

    def __init__(self, *built_in: type[PurchaseModel]) -> None:
        self._models = {model.name: model for model in built_in}
        self.built_in = frozenset(self._models)
        self.broken: dict[str, str] = {}
        self._files: set[Path] = set()
        self._source, self._registered, self._is_loaded = "", 0, False
        self._lock = threading.RLock()

    @property
    def data(self) -> dict[str, type[PurchaseModel]]:  # type: ignore[override]
        with self._lock:
            if not self._is_loaded:
                self._is_loaded = True
                self._load_plugins()
        return self._models

    def register(self, name: str, kind: Any, source: str = "") -> None:
        """Add a user's class as a model. `source` says how to load it, for the message when it is absent."""
        check_model_name(name, self.built_in)
        source = source or self._source or f"call whyrec.register_model({name!r}, ...) first"
        self[name] = adapt(name, kind, source)
        self._registered += 1

    def load_file(self, file: Path) -> None:
        """Run a file that calls `register_model`, once. It can import its neighbours, as a script can."""
        if not (file := file.expanduser().resolve()).is_file():
            raise SettingError(f"The plugin {str(file)!r} is not a file. Name a Python file.")
        with self._lock:
            _ = self.data
            if file in self._files:
                return
            loader = SourceFileLoader(f"whyrec_plugin_{file.stem}", str(file))
            spec, before = spec_from_loader(loader.name, loader), self._registered
            assert spec is not None
            sys.modules[loader.name] = module = module_from_spec(spec)
            sys.path.append(str(file.parent))
            self._source = f"start whyrec with --plugin {file.name}"
            try:
                with as_model_error(f"The plugin {file.name}", "to load"):
                    loader.exec_module(module)
            finally:
                self._source = ""
            if self._registered == before:
                raise ModelError(
                    f"{file.name} registers no model. End it with whyrec.register_model(name, cls)."
                )
            self._files.add(file)

    def _load_plugins(self) -> None:
        for point in entry_points(group=GROUP):
            package = point.dist.name if point.dist else point.module
            try:
                with as_model_error(f"Model {point.name!r} of the package {package}", "to load"):
                    kind = point.load()
                self.register(point.name, kind, f"install the package {package}")
            except WhyrecError as error:
                self._leave_out(point.name, error)
        for file in filter(None, os.environ.get(VARIABLE, "").split(os.pathsep)):
            try:
                self.load_file(Path(file))
            except WhyrecError as error:
                self._leave_out(file, error)

    def _leave_out(self, name: str, error: WhyrecError) -> None:
        self.broken[name] = str(error)
        logging.getLogger("whyrec").warning(str(error))


# `als` and `ease` are written as plugins. whyrec's own readable models come last wherever models are listed.
_BUILT_IN: list[Any] = [*MODELS, adapt("als", Als, "upgrade whyrec"), adapt("ease", Ease, "upgrade whyrec")]
PURCHASE_MODELS = ModelRegistry(*sorted(_BUILT_IN, key=lambda model: issubclass(model, PointsModel)))


@public
def register_model(name: Text, cls: type[Any]) -> None:
    """Make a recommender of your own a model like any other, for the life of this process.

    Args:
        name: What `train`, `race` and the pages call it. Registering a name again replaces its class.
        cls: A class with `fit(purchases, items)` and `score(purchases, customers)`. To be stored, it also
            needs `save(folder)` and a class method `load(folder)`. The arguments of its constructor are its
            settings.

    Examples:
        >>> class BestSellers:
        ...     def fit(self, purchases, items):
        ...         self.sales = purchases["item"].value_counts().reindex(items, fill_value=0)
        ...
        ...     def score(self, purchases, customers):
        ...         return [self.sales.to_numpy()] * len(customers)
        >>> whyrec.register_model("best-sellers", BestSellers)
        >>> top = whyrec.train("shop", "best-sellers").recommend("c001")
    """
    check_model_name(name, PHOTO_MODELS)
    PURCHASE_MODELS.register(name, cls)
