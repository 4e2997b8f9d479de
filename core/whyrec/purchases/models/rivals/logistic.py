"""Logistic regression."""

from whyrec.purchases.models.rivals.networks import NetworkModel


class Logistic(NetworkModel):
    """A network with no hidden layer, trained for likelihood."""

    name = "logistic"
    label = "Logistic regression"
    summary = "A weighted sum of the input's bits, trained for likelihood."
