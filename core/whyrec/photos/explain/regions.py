"""Splitting a photo's score among the cells of a grid."""

import numpy as np

from whyrec.data.photo_data import PhotoData
from whyrec.errors import DataError, SettingError
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.model import either
from whyrec.photos.embeddings import Photos
from whyrec.photos.encoder import encoder_of
from whyrec.photos.models import MODELS
from whyrec.photos.viewer import Viewer

# The encoder's subject and style for each cell of one photo, both [grid * grid, n].
Cells = tuple[np.ndarray, np.ndarray]


def region_scores(viewer: Viewer, row: int, cells: Cells | None) -> np.ndarray:
    """Each cell's part of the score of the photo in `row`, [grid, grid].

    Meaning and wishes are about the whole photo, so their part is spread evenly.
    """
    ranker, profile = viewer.ranker, viewer.profile
    if profile is None:
        raise SettingError("Words alone have no regions. Name a user, or some photos.")
    if not ranker.model.explains_regions:
        able = either(model for model in MODELS.values() if model.explains_regions)
        raise SettingError(f"{ranker.model.name!r} cannot split a score into regions. Use {able}.")
    subject, style = cells or _encoded(ranker.data, row)
    photo = Photos.of(ranker.data, np.array([row]))
    # The stored embedding is rounded. Spreading the difference evenly makes the parts add up exactly.
    parts = Photos(
        subject - subject.mean(axis=0) + photo.subject,
        style - style.mean(axis=0) + photo.style,
        photo.items.repeat(len(subject)),
        None if photo.meaning is None else photo.meaning.repeat(len(subject), axis=0),
    )
    side = round(len(subject) ** 0.5)
    scores = ranker.model.region_scores(profile, photo, parts) + viewer.wish_scores(np.array([row])).sum()
    return scores.reshape(side, side) / len(subject)


def _encoded(data: PhotoData, row: int) -> Cells:
    if (file := data.file(row)) is None:
        raise DataError(f"Photo {data.photos[row]!r} has no pixels. Import the dataset with its images.")
    subject, style = encoder_of(data.info).regions([open_photo(file)])
    return subject[0], style[0]
