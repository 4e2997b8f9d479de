"""A linear support vector machine, one item against the rest, with the squared hinge loss."""

from whyrec.purchases.models.rivals.networks import NetworkModel, NetworkSettings


class Svm(NetworkModel):
    """A network with no hidden layer, trained with the squared hinge loss."""

    name = "svm"
    label = "Linear SVM"
    summary = "A weighted sum of the input's bits, trained for a wide margin."
    schema = NetworkSettings.with_defaults(ridge=0.01, full_ridge=0.3)
    hinge = True
