"""A boosted tree's leaves: each takes one small Newton step on the loss of its rows."""

from typing import NamedTuple

import numpy as np

from foldwise.models.trees.kernel import kernel, unsigned
from foldwise.models.trees.tree import Leaves


class Step(NamedTuple):
    """A leaf moves at most `outputs` of the outputs, each by -rate G / (H + l2)."""

    rate: float
    l2: float
    outputs: int


@kernel
def newton_leaves(
    gradient: np.ndarray, hessian: np.ndarray, nodes: np.ndarray, node_count: int, step: Step
) -> Leaves:
    """`gradient` and `hessian` are (outputs, rows), and `nodes` has each row's leaf.

    A leaf keeps the outputs with the greatest worth, G^2 / (H + l2), as in the sparse form of
    GBDT-MO (Zhang and Jung 2021).
    """
    outputs = len(gradient)
    sum_gradients, sum_hessians = np.zeros((outputs, node_count)), np.zeros((outputs, node_count))
    for output in range(unsigned(outputs)):
        for row in range(unsigned(gradient.shape[1])):
            sum_gradients[output, nodes[row]] += gradient[output, row]
            sum_hessians[output, nodes[row]] += hessian[output, row]

    starts = np.zeros(node_count + 1, np.uint32)
    kept_outputs = np.empty(node_count * step.outputs, np.uint32)
    values = np.empty(node_count * step.outputs, np.float32)
    worth, entry = np.empty(outputs, np.float64), 0
    for node in range(node_count):
        for output in range(outputs):
            sum_hessians[output, node] += step.l2
            worth[output] = sum_gradients[output, node] ** 2 / sum_hessians[output, node]
        for _ in range(step.outputs):
            best = 0
            for output in range(outputs):
                if worth[output] > worth[best]:
                    best = output
            if worth[best] == 0:  # no row ends here, or no output is left
                break
            kept_outputs[entry], worth[best] = best, 0
            values[entry] = -step.rate * sum_gradients[best, node] / sum_hessians[best, node]
            entry += 1
        starts[node + 1] = entry
    return Leaves(starts, kept_outputs[:entry], values[:entry])
