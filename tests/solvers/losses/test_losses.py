import numpy as np
import pytest
from scipy.spatial.distance import pdist

from halver import solvers as h
from halver.solvers.embeddings.quadratic import highest_in_ball


@pytest.mark.parametrize(
    ("loss", "y", "query", "value"),
    [
        (h.Logistic(), 1, [1, 0, -1], np.log(1 + np.exp(-2))),
        (h.Logistic(), 0, [1, 0, -1], np.log(1 + np.exp(2))),
        (h.Logistic(), 2, [1, 0, 0, 0, 1, 0, 0, 0, 1], np.log(np.exp(3) + np.exp(4) + np.e) - 1),
        (h.Sigmoid(), 1, [1, 0, -1], 1 / (1 + np.exp(2))),
        (h.Hinge(), 0, [1, 0, -1], 3),
        (h.Hinge(), 1, [1, 0, -1], 0),
        (h.LeastSquares(), 5, [1, 0, -1], 9),
        (h.Covariance(), 0, [1, -2], 25),
        (h.KMeans(2), 0, [0, 0, 3, 6], 4),
        (h.GaussianKernel(2.0), 0, [0, 0], np.exp(-25 / 8)),
        (h.LaplaceKernel(2.0), 0, [0, 0], np.exp(-5 / 2)),
    ],
)
def test_values_by_hand(loss, y, query, value):
    assert loss.values(np.array([[3.0, 4.0]]), np.array([y]), np.array([query], float)).item() == pytest.approx(value)


def test_gradients_match_differences(case, rng):
    X, y = case.data(50)
    weights, queries = (
        rng.normal(size=50),
        rng.normal(size=(4, case.loss.query_width(3, 2 + (case.name == "multiclass")))),
    )
    direction = rng.normal(size=queries.shape) * 1e-6
    change = weights @ (case.loss.values(X, y, queries + direction) - case.loss.values(X, y, queries - direction)) / 2
    assert (case.loss.gradient(X, y, weights, queries) * direction).sum(1) == pytest.approx(change, rel=1e-4)


def test_the_median_heuristic(rng):
    X = rng.normal(size=(1500, 3))
    assert h.median_bandwidth(X) == pytest.approx(np.median(pdist(X)) / np.sqrt(2), rel=0.05)
    assert h.median_bandwidth(np.ones((5, 2))) == 1


@pytest.mark.parametrize(
    ("A", "b", "best"),
    [([2, 1], [0, 0], 2), ([-1, -1], [0.5, 0], 0.25), ([0, 0], [3, 4], 10), ([1, 0], [0, 0.5], 1.25)],
)
def test_the_highest_point_of_a_quadratic_by_hand(A, b, best):
    v = highest_in_ball(np.diag(A).astype(float), np.array(b, float))
    assert v @ v <= 1 + 1e-9 and v @ np.diag(A) @ v + 2 * v @ b == pytest.approx(best)


@pytest.mark.parametrize("noise", [1.0, 0.0])
def test_least_squares_is_exact_on_unscaled_columns(noise, rng):
    X = rng.standard_t(3, (5000, 4)) * [1, 100, 1e-3, 1e4] + [0, 1e4, 5, 0]
    y = X @ [1, 0.01, 300, 0] + 40 + noise * rng.normal(size=5000)
    core = h.compress(X, y, size=80, loss=h.LeastSquares())
    A, root = np.c_[X, np.ones(5000)], np.sqrt(core.weights)
    fitted = np.linalg.lstsq(A[core.indices] * root[:, None], core.y * root)[0]
    assert A @ fitted == pytest.approx(A @ np.linalg.lstsq(A, y)[0], abs=1e-5)


@pytest.mark.parametrize(("size", "gain"), [(60, 2), (200, 1000)])
def test_wide_least_squares_beats_sampling(size, gain, rng):
    A = np.c_[rng.normal(size=(4000, 60)), np.ones(4000)]
    y = A @ rng.normal(size=61) * 0.1 + rng.normal(size=4000)

    def excess(method):
        core = h.compress(A[:, :-1], y, size=size, loss=h.LeastSquares(), method=method)
        root = np.sqrt(core.weights)
        fitted = np.linalg.lstsq(A[core.indices] * root[:, None], core.y * root)[0]
        return np.sum((A @ (fitted - np.linalg.lstsq(A, y)[0])) ** 2)

    assert excess("hybrid") < min(excess("uniform"), excess("sensitivity")) / gain
