"""A run's configuration, and the key that it is stored under."""

import json
from collections.abc import Collection, Hashable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from whyrec.data.dataset_info import DatasetInfo
from whyrec.data.fingerprint import fingerprint
from whyrec.data.time_windows import ProtocolSettings
from whyrec.model import Settings
from whyrec.store.runs import find_run_id

# The kinds of edit. A stored run may also have the kinds "clauses", "add" and "remove".
REWEIGHT, ADD_ITEM, REMOVE_ITEM = "reweight", "add item", "remove item"
# (UPDATE, the run that was updated, the run that its line of updates began with). A run has at most one.
UPDATE = "update"
# The settings that a label does not give as "name value".
_PHRASES = {
    "inputs": "{} inputs",
    "catalogue": "ranking {} items",
    "final": "final (held-out twin’s scores)",
    "validation": "no validation",
}


@dataclass(frozen=True)
class RunConfig:
    """Everything that decides what a run will be, apart from the device.

    `edits` are changes made to the trained model afterwards, in order, such as (ADD_ITEM, item).
    """

    dataset: DatasetInfo
    model_class: type[Any]
    settings: Settings
    seed: int
    edits: tuple[tuple[Any, ...], ...] = ()

    def to_json(self) -> dict[str, Any]:
        content = {
            "dataset": asdict(self.dataset),
            "model": self.model,
            "settings": self.settings.model_dump(),
            "seed": self.seed,
            "edits": self.edits,
            "version": self.model_class.version,
        }
        if self.model_class.origin:
            content["origin"] = self.model_class.origin
        if self.dataset.kind == "purchases" and not self.catalogue_only:
            content["all_purchases"] = True
        return content

    @property
    def model(self) -> str:
        return self.model_class.name

    @property
    def is_plugged_in(self) -> bool:
        """Whether its model came through the plugin interface, or is imported lists."""
        return bool(self.model_class.origin)

    @property
    def is_imported(self) -> bool:
        """Whether it is another system's lists, which were not trained here and have no cost."""
        return "as_of" in self.model_class.origin

    @property
    def input_kind(self) -> str:
        """What its model reads: "paper" for only what the paper gave it, or the name of richer inputs."""
        return self.model_class.input_kind(self.settings)

    @property
    def protocol(self) -> ProtocolSettings:
        """The settings, as those of a purchase model."""
        assert isinstance(self.settings, ProtocolSettings)
        return self.settings

    @property
    def catalogue_only(self) -> bool:
        """Whether its figures count only purchases of its catalogue, as those of earlier releases do."""
        return self.dataset.kind == "purchases" and self.protocol.catalogue_only

    @property
    def items_ranked(self) -> int:
        """How many of its dataset's items it ranks, before any edit."""
        items, size = self.dataset.counts["items"], getattr(self.settings, "catalogue", "all")
        return items if size == "all" else min(items, int(size))

    def counting_all_purchases(self) -> "RunConfig":
        """Return the same configuration, to be tested as a new run is."""
        if not self.catalogue_only:
            return self
        return replace(self, settings=self.protocol.counting(catalogue_only=False))

    def with_seed(self, seed: int) -> "RunConfig":
        return replace(self, seed=seed)

    @property
    def user_edits(self) -> tuple[tuple[Any, ...], ...]:
        """Its edits, apart from any update."""
        return tuple(edit for edit in self.edits if edit[0] != UPDATE)

    @property
    def updated_from(self) -> tuple[str, ...]:
        """The ids of the run that it updates and of the first in that line, if its last edit is an update."""
        return self.edits[-1][1:] if self.edits and self.edits[-1][0] == UPDATE else ()

    @property
    def is_final(self) -> bool:
        return getattr(self.settings, "final", False)

    @property
    def twin(self) -> "RunConfig":
        """The same training with the test window held out, and with no edits."""
        return replace(self, settings=self.settings.model_copy(update={"final": False}), edits=())

    def after(self, *edits: tuple[Any, ...]) -> "RunConfig":
        return replace(self, edits=self.edits + edits)

    @property
    def key(self) -> str:
        """Its run's id without the device, so that the dashboard can find a run without loading PyTorch."""
        return f"{self.model}-{self.digest}"

    def device_for(self, requested: str) -> str:
        """Return where it trains, "cpu" or "cuda", and raise if it cannot use the requested device."""
        return self.model_class.device_for(self.settings.device_request(requested))

    def stored_run_id(self, device: str = "auto") -> str | None:
        """Return the id of its sound, stored run on a device, or with "auto" on any."""
        return find_run_id(self.key, ("cuda", "cpu") if device == "auto" else (device,))

    @cached_property
    def digest(self) -> str:
        """A hash of the dataset, the model and its version, the full settings, the seed and the edits."""
        content = self.to_json() | {"dataset": [self.dataset.name, self.dataset.fingerprint]}
        if "origin" in content:
            # The same class is the same model, whether it came from a file or from a package.
            content["origin"] = self.model_class.origin["version"]
        return fingerprint(json.dumps(content, sort_keys=True).encode())[:12]

    @property
    def family(self) -> str:
        """The key that its repeats with other seeds share. An edited run has no repeats."""
        return self.key if self.edits else self.with_seed(0).key

    @property
    def contest(self) -> Hashable:
        """A key for what it is tested on. Scores compare only where this is the same."""
        if self.dataset.kind == "photos":
            return self.dataset.fingerprint
        protocol = self.protocol
        test_cases = self.dataset.fingerprint, protocol.window, protocol.test_customers
        if not self.catalogue_only:
            return test_cases
        catalogue_edits = tuple(edit for edit in self.edits if edit[0] not in (REWEIGHT, "clauses", UPDATE))
        return *test_cases, protocol.catalogue, catalogue_edits

    @property
    def changed(self) -> dict[str, Any]:
        """The settings that differ from the model's defaults on this dataset."""
        usual = self.model_class.schema.parse(self.dataset.settings)
        return {name: value for name, value in self.settings if value != getattr(usual, name)}

    def changed_in_words(self, omit: Collection[str] = ()) -> list[str]:
        """Word each setting that differs from the model's defaults, unless it is one to `omit`."""
        changed = {name: value for name, value in self.changed.items() if name not in omit}
        is_whole = self.items_ranked == self.dataset.counts["items"]
        phrases = _PHRASES | ({"catalogue": "whole catalogue"} if is_whole else {})
        words = [phrases.get(name, name + " {}").format(value) for name, value in changed.items()]
        return words + ["scored on its catalogue only"] * self.catalogue_only

    @property
    def edited_model_label(self) -> str:
        """The model's name for people, with its edits, such as "Tsetlin without rule S3"."""
        edits = self.user_edits
        words = " and ".join(map(_edit_in_words, edits)) if len(edits) < 3 else f"with {len(edits)} edits"
        return f"{self.model_class.label} {words}".strip()

    @property
    def label(self) -> str:
        """The model's name for people, with any edits, and any settings that are not its defaults."""
        return ", ".join(
            [self.edited_model_label, *self.changed_in_words(), *["updated"] * bool(self.updated_from)]
        )


def _edit_in_words(edit: tuple[Any, ...]) -> str:
    """Word one of a configuration's edits, to follow a model's name."""
    match edit:
        case (kind, _, _, _, _, added, removed) if kind == REWEIGHT:
            return f"with {added} in taste {edit[1]}" if added else f"without {removed} in taste {edit[1]}"
        case (kind, clause, weight, item, attribute) if kind == REWEIGHT:
            rule = f"{'taste' if clause.startswith('T') else 'rule'} {clause}{item and f' of {item}'}"
            if attribute:
                return f"without “{attribute}”"
            return f"with {rule} at {weight:g} points" if weight else f"without {rule}"
        case (kind, item) if kind in (ADD_ITEM, REMOVE_ITEM):
            return f"{'with' if kind == ADD_ITEM else 'without'} item {item}"
    return "with an edit"
