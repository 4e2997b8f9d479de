"""The photo models. A new one is a file here and a line below."""

from whyrec.photos.models.base import PhotoModel
from whyrec.photos.models.brie import Brie
from whyrec.photos.models.centroid import Centroid
from whyrec.photos.models.elvis import Elvis
from whyrec.photos.models.mf_elvis import MfElvis
from whyrec.photos.models.random import Random
from whyrec.photos.models.taste import Taste

MODELS: dict[str, type[PhotoModel]] = {
    model.name: model for model in (Random, Centroid, Elvis, MfElvis, Brie, Taste)
}
