import numpy as np
import pytest
from scipy.optimize import linprog

from halver import solvers as h
from halver.harness.protocols import Summary
from halver.harness.training.exact import Exact


@pytest.fixture
def rows():
    """Unscaled columns, one of them twice, and large skewed targets."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    return Summary(X[:, [0, 1, 1]] * [1e3, 1, 1] + 2000, 300 * rng.gamma(3, np.exp(X[:, 0] / 2)), rng.random(400))


@pytest.mark.parametrize(
    "loss", [h.Poisson(5), h.Gamma(0), h.Tweedie(1.5), h.Tweedie(3), h.Huber(500), h.Huber(1, 0.01)], ids=repr
)
def test_the_gradient_vanishes(loss, rows):
    [query], Z = Exact().fit(loss, rows, 0).parameters, np.c_[rows.X - 2000, np.ones(400)]
    slopes = rows.weights * loss.slope(rows.X @ query[:-1] + query[-1], rows.y)
    gradient = slopes @ Z + loss.l2 * np.append(query[:-1], 0)
    assert np.all(np.abs(gradient) < 1e-6 * (np.abs(slopes) @ np.abs(Z)))


def test_a_quantile_fit_is_the_linear_programs(rows):
    bounds = np.outer(rows.weights, [-0.1, 0.9])
    least = -linprog(-rows.y, A_eq=np.c_[rows.X, np.ones(400)].T, b_eq=np.zeros(4), bounds=bounds).fun
    assert rows.weights @ Exact().fit(h.Quantile(0.9, 0), rows, 0).losses(rows.X, rows.y) == pytest.approx(least, 1e-9)


def test_a_penalised_median_by_hand():
    rows = Summary(np.array([[-1.0], [1.0], [0.0]]), np.array([-5.0, 15.0, 5.0]), np.ones(3))
    assert Exact().fit(h.Quantile(0.5, l2=0.25), rows, 0).parameters[0] == pytest.approx([4, 5])


def test_counts_that_are_all_zero(rows):
    assert (
        Exact().fit(h.Poisson(), Summary(rows.X, 0 * rows.y, rows.weights), 0).losses(rows.X, 0 * rows.y).max() < 1e-20
    )
