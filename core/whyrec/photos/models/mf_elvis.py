"""MF-ELVis: a dot product trained to tell who took a photo."""

from typing import TYPE_CHECKING

from whyrec.photos.models.explainer import PhotoExplainer
from whyrec.photos.models.factor_model import FactorModel, FactorSettings, authorship_loss

if TYPE_CHECKING:
    from torch import Tensor

    from whyrec.photos.models.training_loop import PairTensors


class MfElvis(FactorModel):
    """MF-ELVis, which is ELVis with a dot product in place of its network."""

    name = "mf-elvis"
    label = "MF-ELVis"
    summary = "A dot product of user and photo vectors, trained to tell who took a photo."
    schema = FactorSettings.with_defaults(epochs=24)
    explainer = PhotoExplainer("reasons", has_factors=True)

    @classmethod
    def loss(cls, pairs: "PairTensors", settings: FactorSettings) -> "Tensor":
        # With no dropout, a photo's 20 copies score alike, so it is scored once.
        own = (pairs.users * pairs.photos).sum(dim=1).index_select(0, pairs.positives)
        user = pairs.users.index_select(0, pairs.positives)
        other = pairs.photos.index_select(0, pairs.negatives)
        return authorship_loss(own, (user * other).sum(dim=1))
