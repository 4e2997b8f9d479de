"""MF-ELVis: a dot product trained to tell who took a photo."""

from typing import TYPE_CHECKING

from whyrec.photos.models.factors import FactorModel, FactorSettings, authorship_loss

if TYPE_CHECKING:
    from torch import Tensor

    from whyrec.photos.training import Pairs


class MfElvis(FactorModel):
    name = "mf-elvis"
    label = "MF-ELVis"
    summary = "A dot product of user and photo vectors, trained to tell who took a photo."
    schema = FactorSettings.with_defaults(epochs=24)
    is_dot_product = True

    @classmethod
    def loss(cls, pairs: "Pairs", settings: FactorSettings) -> "Tensor":
        # With no dropout, a photo's 20 copies score alike, so it is scored once.
        own = (pairs.users * pairs.photos).sum(dim=1).index_select(0, pairs.positives)
        user, other = (
            pairs.users.index_select(0, pairs.positives),
            pairs.photos.index_select(0, pairs.negatives),
        )
        return authorship_loss(own, (user * other).sum(dim=1))
