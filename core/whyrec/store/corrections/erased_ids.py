"""Salted hashes of erased customers' ids, in erased/<dataset>.json, so that no file brings them back."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from whyrec.store.files import read_json, reading
from whyrec.store.paths import home


def erased_ids_file(dataset: str) -> Path:
    return home() / "erased" / f"{dataset}.json"


def comparable_id(customer: str) -> str:
    """Return an id as it is compared, which for an email address is in small letters."""
    return customer.lower() if "@" in customer else customer


@dataclass(frozen=True)
class ErasedIds:
    """The hashes of the ids that were erased from one dataset."""

    hashes: list[str] = field(default_factory=list)
    salt: str = field(default_factory=lambda: os.urandom(16).hex())

    @classmethod
    def of(cls, dataset: str) -> "ErasedIds":
        with reading(path := erased_ids_file(dataset)):
            return cls(**read_json(path)) if path.exists() else cls()

    def _hash(self, customer: str) -> str:
        return hashlib.sha256((self.salt + comparable_id(customer)).encode()).hexdigest()[:24]

    def including(self, customers: Iterable[str]) -> "ErasedIds":
        return ErasedIds(sorted({*self.hashes, *map(self._hash, customers)}), self.salt)

    def among(self, customers: Iterable[str]) -> np.ndarray:
        """Return a mask of the erased ones among `customers`."""
        known = set(self.hashes)
        return np.array([self._hash(customer) in known for customer in customers], bool)
