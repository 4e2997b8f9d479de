"""Where in a photo each reason lies, and the swatch or the scale that shows a measure."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np
from scipy.ndimage import gaussian_filter

from whyrec.data.photo_data import COLOURS, MEASURES, PhotoData
from whyrec.errors import DataError
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.importers.photos.pixel_measures import SIDE, measure_pixels
from whyrec.photos.explain.reasons import Reason
from whyrec.photos.explain.traits import Trait, Traits
from whyrec.photos.target_user import TargetUser

_EXAMPLES = 40
# A measure's grid has a cell for every so many pixels each way.
_STRIDE = 4


@lru_cache(maxsize=2)
def _shipped_cells(data: PhotoData) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the coarse cells that a built-in dataset ships, and their axes, so that it needs no encoder."""
    if not data.info.is_builtin:
        return None
    with np.load(data.root / "cells.npz") as packed:
        return packed["steps"], packed["axes"].astype(np.float32)


@lru_cache(maxsize=4)
def _subject_spread(traits: Traits) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the variance of the subject embedding among the calibration photos."""
    sample = np.asarray(traits.data.subject[traits.rows], np.float32)
    deviation = sample.std(axis=0)
    return sample.mean(axis=0), (deviation + 0.05 * deviation.mean() + 1e-6) ** 2


@lru_cache(maxsize=16)
def _pixels(file: Path) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return a photo's measures and its colours, for each pixel of a small copy."""
    image = open_photo(file)
    return measure_pixels(image), np.asarray(image.resize((SIDE, SIDE)))


def _stretched(grid: np.ndarray) -> np.ndarray:
    """Scale a grid so that its lowest third is 0, and its highest fifth is 1."""
    low, high = np.quantile(grid, [1 / 3, 0.8])
    return (1 - (high - grid) / (high - low + 1e-12)).clip(0, 1) if high > grid.min() else 1.0 * (grid > low)


def _locate_measure(reason: Reason, trait: Trait, traits: Traits, row: int) -> Reason:
    measures, colours = _pixels(cast(Path, traits.data.file(row)))
    pixels = measures[trait.measure]
    smooth = gaussian_filter(trait.sign * pixels.astype(np.float32), _STRIDE / 2)[::_STRIDE, ::_STRIDE]
    if trait.measure in COLOURS:
        shade = colours[pixels]
        swatch = "#" + bytes(shade.mean(axis=0).astype(np.uint8)).hex() if len(shade) else None
        return replace(reason, where=(2 * smooth).clip(0, 1), swatch=swatch)
    column = MEASURES.index(trait.measure)
    others, own = traits.measures[:, column], traits.data.measures(np.array([row]))[0, column]
    return replace(reason, where=_stretched(smooth), level=float((others[~np.isnan(others)] < own).mean()))


def locate_reasons(
    target: TargetUser, row: int, reasons: list[Reason], cells: np.ndarray | None
) -> list[Reason]:
    """Return the reasons for the photo in `row`, each with what can be shown of it.

    A measure is read from the pixels. Any other reason has examples, and lies in those of the photo's `cells`
    [grid * grid, n] whose subject is most like theirs. A wish has no place.
    """
    data, traits, located = target.ranker.data, target.ranker.traits, []
    if cells is None and (shipped := _shipped_cells(data)):
        cells = shipped[0][row] @ shipped[1]
    for reason in reasons:
        trait = None if reason.trait is None else traits.all[reason.trait]
        if trait and trait.measure:
            # A file that has gone leaves the reason in words.
            with suppress(DataError):
                reason = _locate_measure(reason, trait, traits, row)
        elif reason.photos and cells is not None:
            if reason.trait is None:
                examples = target.embeddings.subject[np.isin(target.known_photos, reason.photos)]
            else:
                examples = data.subject[np.r_[row, traits.typical_rows(reason.trait)[:_EXAMPLES]]]
            mean, variance = _subject_spread(traits)
            heat = cells @ ((examples.mean(axis=0, dtype=np.float32) - mean) / variance)
            reason = replace(reason, where=_stretched(heat.reshape(round(len(heat) ** 0.5), -1)))
        located.append(reason)
    return located
