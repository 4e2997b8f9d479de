"""The paper's neural network."""

from whyrec.purchases.models.rivals.networks import NetworkModel, NetworkSettings


class Mlp(NetworkModel):
    """A multilayer perceptron with the paper's five hidden layers."""

    name = "mlp"
    label = "Neural network"
    summary = "The paper's network: five sigmoid layers, then a score for each item."
    schema = NetworkSettings.with_defaults(lr=3e-3, ridge=3e-5)
    hidden = (120, 110, 90, 80, 70)
