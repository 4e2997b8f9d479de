"""Packing a 0/1 table into machine words: by row for training, and by column for scoring.

Literal f is feature f, and literal features + f is its negation. Training reads one row at a time, so it
packs a row's literals together. Scoring reads one literal at a time, so it packs 512 rows together.
"""

from dataclasses import dataclass

import numpy as np

from whyrec.tsetlin.kernels.lanes import BITS, WORDS

_BIT_VALUES = 1 << np.arange(8, dtype=np.uint8)


def aligned(shape: tuple[int, ...], dtype: type = np.uint64) -> np.ndarray:
    """Return zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def blocks_for(count: int) -> int:
    """Return how many 512-bit vectors it takes to hold `count` bits."""
    return -(-count // BITS)


def pack_bits(bits: np.ndarray) -> np.ndarray:
    """Pack bool [rows, n] into uint64 [rows, words], padded with zeros to whole vectors."""
    packed = aligned((len(bits), blocks_for(bits.shape[1]) * WORDS))
    filled = np.packbits(bits, axis=1, bitorder="little")
    packed.view(np.uint8)[:, : filled.shape[1]] = filled
    return packed


def real_bits(features: int) -> np.ndarray:
    """Return a packed row with a bit for each literal, and none for the padding."""
    return pack_bits(np.ones((1, 2 * features), bool))[0]


def unpack_bits(packed: np.ndarray, count: int) -> np.ndarray:
    """Unpack uint64 [..., words] into bool [..., count]."""
    return np.unpackbits(packed.view(np.uint8), axis=-1, count=count, bitorder="little").view(bool)


def pack_rows(bits: np.ndarray) -> np.ndarray:
    """Pack bool [rows, features] into each row's literals, uint64 [rows, words], for training."""
    packed = aligned((len(bits), blocks_for(2 * bits.shape[1]) * WORDS))
    # A few rows at a time, so that their unpacked literals stay in the cache.
    for start in range(0, len(bits), 256):
        part = bits[start : start + 256]
        packed[start : start + 256] = pack_bits(np.hstack([part, ~part]))
    return packed


@dataclass(frozen=True)
class Columns:
    """A 0/1 table packed literal by literal, for scoring.

    `words` is uint64 [blocks of 512 rows, literals, 8]. Bits beyond `rows` are arbitrary.
    """

    words: np.ndarray
    rows: int

    @classmethod
    def from_bits(cls, bits: np.ndarray) -> "Columns":
        """Pack bool `bits` [rows, features], with their negations."""
        rows, features = bits.shape
        blocks = blocks_for(rows)
        # Eight rows go into a byte first, which leaves an eighth as much to transpose.
        packed, whole = np.zeros((blocks * BITS // 8, features), np.uint8), rows // 8
        eights = np.asarray(bits[: 8 * whole], bool).view(np.uint8).reshape(whole, 8, features)
        np.einsum("grf,r->gf", eights, _BIT_VALUES, out=packed[:whole])
        if rows % 8:
            packed[whole] = np.packbits(bits[8 * whole :], axis=0, bitorder="little")
        by_block = packed.reshape(blocks, BITS // 8, features).swapaxes(1, 2).copy().view(np.uint64)
        words = aligned((blocks, 2 * features, WORDS))
        words[:, :features], words[:, features:] = by_block, ~by_block
        return cls(words, rows)
