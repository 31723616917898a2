"""The network's margin losses beside plain softmax, on 5,000 MNIST digits."""

from functools import partial

from .classics import digits, held_out_scores, network

LOSSES = [("softmax", 1), ("l-softmax", 2), ("l-softmax", 4), ("a-softmax", 2), ("a-softmax", 4)]


def rows(folders):
    for study in digits(folders):
        for loss, margin in LOSSES:
            accuracy, log_loss = held_out_scores(study, partial(network, loss=loss, margin=margin))
            yield {"loss": loss, "margin": margin, "accuracy": accuracy, "log_loss": log_loss}
