"""Banks of weighted conjunctions, which is all that is kept of a trained machine, and their scores."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from whyrec.tsetlin.kernels import scoring
from whyrec.tsetlin.kernels.lanes import BITS, WORDS, popcount
from whyrec.tsetlin.kernels.threads import in_threads, spans
from whyrec.tsetlin.packing import Columns, aligned, unpack_bits

# Blocks of rows in one piece of work. It is fixed, so that sums do not depend on the number of threads.
_PIECE = 256


def _offsets(sizes: Iterable[int] | np.ndarray) -> np.ndarray:
    """Return where each of some consecutive runs of these sizes starts, and then where the last ends."""
    return np.concatenate([[0], np.cumsum(np.asarray(sizes, np.int64))])


def _literal_type(features: int) -> type:
    return np.uint16 if 2 * features <= 1 << 16 else np.uint32


@njit(nogil=True, cache=True)
def _list_literals(masks: np.ndarray, kept: np.ndarray, literals: np.ndarray) -> None:
    """Fill `literals` with the positions of the set bits in each kept clause's include mask."""
    filled = 0
    for bank in range(masks.shape[0]):
        for clause in range(masks.shape[1]):
            if not kept[bank, clause]:
                continue
            for index in range(masks.shape[2]):
                word = masks[bank, clause, index]
                while word:
                    rest = word & (word - np.uint64(1))
                    literals[filled] = 64 * index + popcount((word ^ rest) - np.uint64(1))
                    filled, word = filled + 1, rest


@dataclass(frozen=True)
class Rules:
    """Banks of weighted clauses, in flat arrays.

    Bank b has clauses banks[b]:banks[b + 1], and clause c has literals[starts[c]:starts[c + 1]]. A bank's
    score is the sum of the signed `weights` of the clauses whose literals all hold. Within a bank the clauses
    are numbered from 1, heaviest first. `fixed_numbers` keeps those numbers through edits.
    """

    features: int
    banks: np.ndarray
    starts: np.ndarray
    literals: np.ndarray
    weights: np.ndarray
    fixed_numbers: np.ndarray | None = None

    @classmethod
    def from_masks(cls, masks: np.ndarray, weights: np.ndarray, features: int) -> "Rules":
        """Build rules from include masks, uint64 [banks, clauses, words], dropping the empty clauses."""
        sizes = np.bitwise_count(masks).sum(axis=2)
        kept = sizes > 0
        starts = _offsets(sizes[kept])
        literals: np.ndarray = np.empty(starts[-1], _literal_type(features))
        _list_literals(np.ascontiguousarray(masks), kept, literals)
        return cls(features, _offsets(kept.sum(axis=1)), starts, literals, weights[kept].astype(np.float32))

    @classmethod
    def from_lists(cls, banks: Sequence[Mapping[tuple[int, ...], float]], features: int) -> "Rules":
        """Build rules from one {literals: weight} mapping for each bank."""
        clauses = [clause for bank in banks for clause in bank]
        return cls(
            features,
            _offsets([len(bank) for bank in banks]),
            _offsets([len(clause) for clause in clauses]),
            np.array([literal for clause in clauses for literal in clause], _literal_type(features)),
            np.array([weight for bank in banks for weight in bank.values()], np.float32),
        )

    @classmethod
    def stack(cls, parts: Sequence["Rules"]) -> "Rules":
        any_fixed = any(part.fixed_numbers is not None for part in parts)
        return cls(
            parts[0].features,
            _offsets(np.concatenate([np.diff(part.banks) for part in parts])),
            _offsets(np.concatenate([np.diff(part.starts) for part in parts])),
            np.concatenate([part.literals for part in parts]),
            np.concatenate([part.weights for part in parts]),
            np.concatenate([part.numbers for part in parts]) if any_fixed else None,
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], name: str) -> "Rules":
        parts = {part: arrays[f"{name}.{part}"] for part in ("banks", "starts", "literals", "weights")}
        features, fixed_numbers = int(arrays[f"{name}.features"][0]), arrays.get(f"{name}.fixed_numbers")
        return cls(features, **parts, fixed_numbers=fixed_numbers)

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        parts = {part: value for part, value in vars(self).items() if value is not None}
        return {f"{name}.{part}": np.atleast_1d(value) for part, value in parts.items()}

    def renumbered(self, literals: np.ndarray) -> "Rules":
        """Return the same rules over other features, in which literal i has the number `literals[i]`."""
        features = int(literals[self.features] - literals[0])
        return replace(
            self, features=features, literals=literals[self.literals].astype(_literal_type(features))
        )

    @property
    def bank_count(self) -> int:
        return len(self.banks) - 1

    @property
    def parameters(self) -> int:
        """The model's size: its number of literals plus its number of weights."""
        return len(self.literals) + len(self.weights)

    def clause(self, index: int) -> np.ndarray:
        return self.literals[self.starts[index] : self.starts[index + 1]].astype(np.int64)

    def heaviest_first(self) -> np.ndarray:
        """Return the clauses' indices in order of bank, and within a bank by falling absolute weight."""
        return np.lexsort((-np.abs(self.weights), np.arange(self.bank_count).repeat(np.diff(self.banks))))

    @property
    def numbers(self) -> np.ndarray:
        """Each clause's number in its bank."""
        if self.fixed_numbers is not None:
            return self.fixed_numbers
        numbers = np.empty(len(self.weights), np.int32)
        first_of_bank = self.banks[:-1].repeat(np.diff(self.banks))
        numbers[self.heaviest_first()] = 1 + np.arange(len(numbers)) - first_of_bank
        return numbers

    def with_fixed_numbers(self) -> "Rules":
        """Return a copy whose clauses keep their present numbers when their weights change."""
        return replace(self, fixed_numbers=self.numbers)

    def slice(self, start: int, stop: int) -> "Rules":
        """Return banks start:stop, sharing this object's memory."""
        first, last = self.banks[start], self.banks[stop]
        starts = self.starts[first : last + 1]
        return Rules(
            self.features,
            self.banks[start : stop + 1] - first,
            starts - starts[0],
            self.literals[starts[0] : starts[-1]],
            self.weights[first:last],
            None if self.fixed_numbers is None else self.fixed_numbers[first:last],
        )

    def bank(self, index: int) -> "Rules":
        return self.slice(index, index + 1)

    def compact(self) -> tuple["Rules", np.ndarray]:
        """Return the same clauses over only the features that they use, and those features' indices."""
        negated, features = np.divmod(self.literals.astype(np.int64), self.features)
        used, places = np.unique(features, return_inverse=True)
        literals = (places + negated * len(used)).astype(self.literals.dtype)
        return replace(self, features=len(used), literals=literals), used

    def reweighted(self, weights: np.ndarray) -> "Rules":
        """Return the same clauses with new weights, without those whose weight is zero."""
        kept, sizes = weights != 0, np.diff(self.starts)
        return Rules(
            self.features,
            _offsets(kept)[self.banks],
            _offsets(sizes[kept]),
            self.literals[np.repeat(kept, sizes)],
            weights[kept].astype(np.float32),
            None if self.fixed_numbers is None else self.fixed_numbers[kept],
        )

    def scores(self, columns: Columns) -> np.ndarray:
        """Return each bank's unclipped vote sum for each row, float32 [rows, banks]."""
        blocks = len(columns.words)
        sums = np.empty((self.bank_count, -(-columns.rows // 64) * 64), np.float32)
        # Small jobs stay on the caller's thread, where they finish sooner than a pool starts.
        share = 1 + 200_000 * max(self.bank_count, blocks) // max(len(self.literals) * blocks, 1)
        if self.bank_count >= blocks:
            pieces = [(0, blocks, *span) for span in spans(self.bank_count, share)]
        else:
            pieces = [(*span, 0, self.bank_count) for span in spans(blocks, share)]
        arrays = (self.banks, self.starts, self.literals, self.weights, columns.words, columns.rows, sums)
        in_threads(lambda piece: scoring.vote(*arrays, *piece), pieces)
        return sums[:, : columns.rows].T

    def totals(self, columns: Columns, values: np.ndarray) -> np.ndarray:
        """Sum `values` [rows], for each clause, over the rows that the clause fires for."""
        padded = np.zeros(len(columns.words) * BITS, np.float32)
        padded[: len(values)] = values

        def piece(first: int) -> np.ndarray:
            blocks, rows = columns.words[first : first + _PIECE], padded[first * BITS :]
            return scoring.sum_where_fired(self.starts, self.literals, blocks, rows).sum(axis=1, dtype=float)

        return np.sum(in_threads(piece, range(0, len(columns.words), _PIECE)), axis=0)

    def fired_words(self, columns: Columns) -> np.ndarray:
        """Return the packed bits of `fired`, uint64 [clauses, words]. Padding bits are arbitrary."""
        fired = aligned((len(self.weights), len(columns.words) * WORDS))
        scoring.fire(self.starts, self.literals, columns.words, fired)
        return fired

    def fired(self, columns: Columns) -> np.ndarray:
        """Return whether each clause holds for each row, bool [clauses, rows]."""
        return unpack_bits(self.fired_words(columns), columns.rows)
