"""A default coreset trains like the full data."""

from dataclasses import replace

import numpy as np
import pytest

from halver import solvers as h
from halver.harness.training.hinge import fit_hinge

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore::scipy.linalg.LinAlgWarning"
)


def table(n=12_000, d=4, sharpness=1.0, shift=0.0):
    rng = np.random.default_rng(1)
    X = rng.standard_t(6, (n, d))
    return X, (rng.logistic(size=n) < sharpness * X @ rng.normal(size=d) + shift).astype(int)


def test_one_coreset_serves_a_penalty_search_and_fewer_columns(excess_loss):
    X, y = table()
    core = h.compress(X, y, size=200, loss=h.Logistic())
    assert max(excess_loss(X, y, core, l2) for l2 in (0.01, 1, 100, 10_000)) < 1e-5
    assert excess_loss(X[:, 1:], y, replace(core, X=core.X[:, 1:])) < 1e-3


HARD = {
    "unscaled": lambda: (table()[0] * [1e-3, 1, 1e3, 1e5] + [0, 2000, 0, 1e6], table()[1]),
    "nearly_separable": lambda: table(sharpness=50),
    "one_in_a_thousand": lambda: table(sharpness=0.5, shift=-7.5),
    "collinear": lambda: (table()[0] @ np.c_[np.eye(4), np.ones(4), np.zeros(4)], table()[1]),
    "extreme_rows": lambda: (table()[0] * np.r_[1e4, -1e4, np.ones(11_998)][:, None], table()[1]),
    "four_classes": lambda: (table()[0], table()[1] + 2 * table(shift=1, d=1)[1]),
}


@pytest.mark.parametrize("make", HARD.values(), ids=HARD)
def test_hard_tables(make, excess_loss):
    X, y = make()
    assert excess_loss(X, y, h.compress(X, y, size=256, loss=h.Logistic())) < 1e-4


def test_exact_gradients_suffice_for_many_rows(excess_loss):
    X, y = table(70_000)
    assert excess_loss(X, y, h.compress(X, y, size=200, loss=h.Logistic(), effort="low")) < 1e-5


@pytest.mark.parametrize(("d", "size", "gain"), [(60, 30, 1.5), (140, 400, 10)])
def test_wide_data_beats_sampling(d, size, gain, excess_loss):
    X, y = table(4000, d, sharpness=2 / d**0.5)
    ours, sampled = (h.compress(X, y, size=size, loss=h.Logistic(), method=m) for m in ("hybrid", "uniform"))
    assert excess_loss(X, y, ours) < excess_loss(X, y, sampled) / gain


def test_unscaled_columns_may_be_standardised_afterwards(excess_loss):
    X, y = table(sharpness=30)
    scales = np.array([1e-3, 1e-2, 1, 1e4])
    core = h.compress(X * scales, y, size=256, loss=h.Logistic())
    assert excess_loss(X, y, replace(core, X=core.X / scales)) < 1e-5


def test_a_hinge_coreset_trains_like_all_rows():
    X, y = table(5000)
    core, Z = h.compress(X, y, size=200, loss=h.Hinge()), np.c_[X, np.ones(5000)] * (2 * y - 1)[:, None]

    def objective(at, weights):
        query = fit_hinge(Z[at], weights, 1.0)
        return np.maximum(1 - Z @ query, 0).sum() + query[:-1] @ query[:-1] / 2

    assert objective(core.indices, core.weights) < 1.0003 * objective(slice(None), np.ones(5000))
