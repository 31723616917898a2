import numpy as np
import pytest
from scipy import sparse

from foldwise.models.trees.leaves import Step, newton_leaves


@pytest.mark.parametrize("kept", [1, 3, 7])
def test_a_leaf_takes_a_newton_step_in_the_outputs_of_most_worth(kept):
    rng = np.random.default_rng(0)
    gradient, hessian = rng.normal(size=(7, 60)), rng.random((7, 60))
    nodes = rng.choice(np.uint32([1, 3, 4]), 60)
    leaves = newton_leaves(
        gradient.astype(np.float32), hessian.astype(np.float32), nodes, 5, Step(0.1, 2.0, kept)
    )
    member = nodes == np.arange(5)[:, None]
    G, H = member @ gradient.T, member @ hessian.T + 2
    is_kept = (-(G**2) / H).argsort().argsort() < kept
    stored = sparse.csr_array((leaves.values, leaves.outputs, leaves.starts), (5, 7))
    assert stored.toarray() == pytest.approx(-0.1 * G / H * is_kept, abs=1e-6)
    assert stored.nnz == 3 * kept
