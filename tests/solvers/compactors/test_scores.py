import numpy as np
import pytest

from halver import solvers as h
from halver.solvers.compactors.effort import EFFORTS
from halver.solvers.compactors.pool import Instance
from halver.solvers.compactors.scores import SCORES
from halver.solvers.data.checks import as_rows


def scores(name, X, y=None, weights=None, loss=None):
    loss = loss or h.Logistic()
    y = np.arange(len(X)) % 2 if y is None else y
    rows = as_rows(X, y, np.ones(len(X)) if weights is None else weights, loss.target)
    return SCORES[name](Instance(rows, rows.weights, 10, loss, None, EFFORTS["low"], np.random.default_rng(0)))


def test_leverage_matches_the_svd_whatever_the_columns(rng):
    X = rng.standard_t(3, (300, 3))
    exact = (np.linalg.svd(np.c_[X, np.ones(300)], full_matrices=False)[0] ** 2).sum(1)
    assert scores("leverage", np.c_[X * [1, 1e6, 1e-6], X[:, 0] + 1e6, np.ones(300)]) == pytest.approx(exact, rel=1e-4)
    assert scores("sqrt_leverage", X) == pytest.approx(np.sqrt(exact) + 1 / 300)


def test_lewis_weights_are_their_own_fixed_point(rng):
    Z = np.c_[rng.standard_t(3, (300, 3)), np.ones(300)]
    w = scores("lewis", Z[:, :3])
    assert w**2 == pytest.approx(((Z @ np.linalg.inv((Z.T / w) @ Z)) * Z).sum(1), rel=0.05)


@pytest.mark.parametrize("name", ["leverage", "sqrt_leverage", "lewis", "squared_norm", "class", "lightweight"])
def test_a_weight_counts_as_repeats(name, rng):
    X, y, repeats = rng.normal(size=(40, 2)), rng.integers(2, size=40), rng.integers(1, 5, size=40)
    repeated = scores(name, X.repeat(repeats, 0), y.repeat(repeats))
    assert scores(name, X, y, repeats.astype(float)).repeat(repeats) == pytest.approx(repeated)


def test_kmeans_scores_favour_a_small_far_cluster(rng):
    X = rng.normal(size=(1000, 2))
    X[:5] += 50
    for name in ("kmeans", "lightweight"):
        found = scores(name, X, loss=h.KMeans(2))
        assert found[:5].min() > 10 * np.median(found)
