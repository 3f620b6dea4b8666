from dataclasses import dataclass

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from halver import solvers as h


@pytest.mark.parametrize("edges", [[0], [-1, 1]])
def test_a_logistic_fit_is_scikit_learns(edges, rng):
    X, weights = rng.normal(size=(9000, 3)) * [1, 30, 0.1] + 5, rng.random(9000)
    y = np.digitize(X[:, 0] - 5 + rng.logistic(size=9000), edges)
    model = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-10).fit(X, y, weights)
    found = h.fit(X, y, loss=h.Logistic(l2=2), sample_weight=weights).reshape(-1, 4)
    assert found[:, :-1] == pytest.approx(model.coef_, abs=1e-4)


@pytest.mark.parametrize("l2", [None, np.arange(1, 7)])
def test_a_sparse_fit_with_empty_columns_is_the_dense_one(l2, rng):
    X, y = rng.poisson(0.5, (200, 6)) * [0, 1, 0, 1, 1, 0], np.arange(200) % 3
    thin, dense = (h.fit(rows, y, loss=h.Logistic(), l2=l2).reshape(3, 7) for rows in (sparse.csr_array(X), X))
    assert thin - thin.mean(0) == pytest.approx(dense - dense.mean(0), abs=1e-5)


def test_least_squares_by_hand():
    found = h.fit([[0], [1], [1]], [1, 2, 5], loss=h.LeastSquares(), sample_weight=[1, 2, 1])
    assert found == pytest.approx([2, 1])


def test_a_ridge_by_hand():
    assert h.fit([[-1], [1]], [3, 7], loss=h.LeastSquares(), l2=4) == pytest.approx([1, 5])


def test_kmeans_by_hand():
    assert sorted(h.fit([[0], [2], [100], [104]], loss=h.KMeans(2))) == pytest.approx([1, 102])


def test_a_bandwidth_is_settled_once(rng):
    X = rng.normal(size=(100, 2))
    assert h.settled(h.GaussianKernel(), X) == h.GaussianKernel(h.median_bandwidth(X))
    assert h.settled(h.GaussianKernel(3.0), X) == h.GaussianKernel(3.0)


def test_a_new_linear_model_needs_only_its_derivatives(rng):
    @dataclass(frozen=True)
    class Waiting(h.LinearModel):
        l2: float = 1.0
        target_range = (0, np.inf)

        def value(self, scores, y):
            return y * np.exp(-scores) + scores - np.log(y) - 1

        def slope(self, scores, y):
            return 1 - y * np.exp(-scores)

        def curvature(self, scores, y):
            return y * np.exp(-scores)

    X = rng.normal(size=(8000, 2)) * [1, 100]
    y = rng.exponential(np.exp(X @ [0.5, 0.002] + 7))
    core = h.compress(X, y, size=60, loss=Waiting())
    full = h.fit(X, y, loss=Waiting())
    assert full == pytest.approx([0.5, 0.002, 7], rel=0.1)
    assert h.fit(core.X, core.y, loss=Waiting(), sample_weight=core.weights) == pytest.approx(full, rel=1e-3)
    with pytest.raises(ValueError, match="at least 0 for Waiting, but row 0"):
        h.compress(X, -y, size=60, loss=Waiting())


def test_a_label_outside_the_classes_is_refused():
    with pytest.raises(ValueError, match="not among classes, at row 2"):
        h.fit([[0], [1], [2]], [0, 1, 5], loss=h.Logistic(), classes=[0, 1, 2])
