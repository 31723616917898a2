import numpy as np
import pytest
from models.samples import problem
from scipy import sparse

from foldwise.models.solvers.curvature import Curvature
from foldwise.models.solvers.design import Design
from foldwise.models.solvers.scatter import Scatter
from foldwise.models.thinning import thinned

X, _ = problem(rows=400, features=100)
WEIGHTS = np.random.default_rng(1).random(len(X))


@pytest.fixture(params=[np.asarray, sparse.csr_array])
def design(request):
    return Design(request.param(X.copy()))


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("fill", [0.005, 0.05, 0.15, 0.5])
def test_products_match_the_dense_matrix_however_it_is_filled(fill, outputs):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 300)) * (rng.random((400, 300)) < fill * rng.uniform(0.5, 1.5, 300))
    design, W, R = Design(sparse.csr_array(X)), X[:outputs].T, X[:, :outputs].T
    assert design @ W == pytest.approx(X @ W)
    assert R @ design == pytest.approx(R @ X)


def test_products_match_the_dense_matrix(design):
    W, R = X[:3].T, X[:, :3].T
    assert design @ W == pytest.approx(X @ W)
    assert R @ design == pytest.approx(R @ X)
    assert design.squares(WEIGHTS[:, None])[:, 0] == pytest.approx(WEIGHTS @ X**2)


@pytest.mark.parametrize("count", [5, 90, 100])
def test_scatter_is_the_weighted_covariance_and_leaves_the_matrix_alone(design, count):
    mean = np.average(X, axis=0, weights=WEIGHTS)
    centred = (X - mean)[:, design.order[:count]]
    assert Scatter(design, count).weighted(WEIGHTS) == pytest.approx(centred.T * WEIGHTS @ centred)
    assert design @ np.eye(100) == pytest.approx(X)


def test_a_sampled_scatter_is_that_of_its_rows_scaled_to_all(design):
    some = thinned(400, 100)
    rows, weights = X[some][:, design.order], 4 * WEIGHTS[some]
    centred = rows - np.average(rows, axis=0, weights=weights)
    assert Scatter(design, 100, 4).weighted(WEIGHTS) == pytest.approx(centred.T * weights @ centred)


def test_curvature_inverts_the_hessian_of_a_narrow_problem(design):
    penalty = np.linspace(0.01, 0.1, 100)
    padded = np.column_stack([X, np.ones(len(X))])
    hessian = padded.T * WEIGHTS @ padded / len(X) + np.diag([*penalty, 0])
    step = np.random.default_rng(2).normal(size=(101, 1))
    inverse = Curvature(design, WEIGHTS[:, None]).inverse(penalty)
    assert inverse(hessian @ step) == pytest.approx(step)
