"""The heat overlay's data: a photo's score, split among the cells of a grid."""

import numpy as np

from whyrec.data.photo_data import PhotoData
from whyrec.errors import DataError, SettingError
from whyrec.importers.photos.image_decoding import open_photo
from whyrec.model import quoted_names
from whyrec.photos.embeddings import PhotoEmbeddings
from whyrec.photos.image_encoder import load_dataset_encoder
from whyrec.photos.models import MODELS
from whyrec.photos.target_user import TargetUser

# The encoder's subject and style for each cell of one photo, both [grid * grid, n].
CellEmbeddings = tuple[np.ndarray, np.ndarray]


def region_scores(target: TargetUser, row: int, cells: CellEmbeddings | None) -> np.ndarray:
    """Return each cell's part of the score of the photo in `row`, [grid, grid].

    Meaning, texture and wishes are about the whole photo, so their part is spread evenly.
    """
    ranker, profile = target.ranker, target.profile
    if profile is None:
        raise SettingError("Words alone have no regions. Name a user, or some photos.")
    if not ranker.model.explainer.has_regions:
        able = quoted_names(model for model in MODELS.values() if model.explainer.has_regions)
        raise SettingError(f"{ranker.model.name!r} cannot split a score into regions. Use {able}.")
    subject, style = cells or _encode_cells(ranker.data, row)
    photo = PhotoEmbeddings.from_rows(ranker.data, np.array([row]))
    # The stored embedding is rounded. Spreading the difference evenly makes the parts add up exactly.
    parts = PhotoEmbeddings(
        subject - subject.mean(axis=0) + photo.subject,
        style - style.mean(axis=0) + photo.style,
        photo.items.repeat(len(subject)),
        *(
            None if view is None else view.repeat(len(subject), axis=0)
            for view in (photo.meaning, photo.texture)
        ),
    )
    side = round(len(subject) ** 0.5)
    (effective,) = ranker.model.effective_profiles(profile, ranker.model.encode(photo))
    scores = ranker.model.encode_cells(parts) @ effective + target.wish_scores(np.array([row])).sum()
    return scores.reshape(side, side) / len(subject)


def _encode_cells(data: PhotoData, row: int) -> CellEmbeddings:
    if (file := data.file(row)) is None:
        raise DataError(f"Photo {data.photos[row]!r} has no pixels. Import the dataset with its images.")
    subject, style = load_dataset_encoder(data.info).regions([open_photo(file)])
    return subject[0], style[0]
