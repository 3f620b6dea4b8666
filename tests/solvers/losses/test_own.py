"""A user's own loss, which gives nothing but its values."""

import numpy as np
import pytest
from scipy.optimize import minimize

from halver import solvers as h
from halver.solvers.data.checks import as_rows
from halver.solvers.data.leverage import leverage

UNITS, OFFSETS = np.array([1e-3, 1, 2e4]), np.array([0, 50, 1e5])


class Counts(h.Loss):
    target = "number"

    def scores(self, X, queries):
        return X @ queries[:, :-1].T + queries[:, -1]

    def values(self, X, y, queries):
        scores = self.scores(X, queries)
        return np.exp(scores) - y[:, None] * scores


class InterceptFirst(Counts):
    def scores(self, X, queries):
        return X @ queries[:, 1:].T + queries[:, 0]


class Absolute(Counts):
    def values(self, X, y, queries):
        return np.abs(self.scores(X, queries) - y[:, None])


class ThroughOrigin(Counts):
    def query_width(self, d, classes):
        return d

    def scores(self, X, queries):
        return X @ queries.T


@pytest.fixture
def counts(rng):
    X = rng.standard_t(7, (8000, 3))
    return X, rng.poisson(np.exp(X @ [0.3, -0.2, 0.1] + 1)).astype(float)


def excess(loss, X, y, core):
    def trained(at, w):
        query = minimize(lambda q: w @ loss.values(X[at], y[at], q[None])[:, 0] / len(X), np.zeros(4), tol=1e-9).x
        return loss.values(X, y, query[None]).mean()

    return trained(core.indices, core.weights) - trained(slice(None), np.ones(len(X)))


@pytest.mark.parametrize(("loss", "most"), [(Counts(), 1e-7), (InterceptFirst(), 1e-5), (Absolute(), 1e-3)])
def test_unscaled_columns_train_like_all_rows(loss, most, counts):
    X, y = counts
    cores = [h.compress(X * UNITS + OFFSETS, y, size=100, loss=loss, seed=seed) for seed in range(3)]
    assert np.median([excess(loss, X, y, core) for core in cores]) < most


@pytest.mark.parametrize("loss", [Counts(), InterceptFirst()])
def test_a_pilot_ball_lies_around_its_optimum(loss, counts):
    X, y = counts
    problem = {"loss": loss, "queries": h.PilotBall(1e-3)}
    query = h.max_discrepancy(X, y, h.compress(X, y, size=10, **problem), **problem).query
    assert loss.scores(X, query[None])[:, 0] == pytest.approx(X @ [0.3, -0.2, 0.1] + 1, abs=0.15)


@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_the_target_may_have_any_unit(unit, rng):
    X = rng.normal(size=(3000, 2))
    y = (X @ [2, -1] + 1000 + rng.laplace(size=3000)) * unit
    assert h.fit(X, y, loss=Absolute()) / unit == pytest.approx([2, -1, 1000], abs=0.06)


def test_only_a_loss_of_the_score_is_taken_for_one(counts):
    class Penalised(Counts):
        def values(self, X, y, queries):
            return super().values(X, y, queries) + 1e-4 * (queries[:, :-1] ** 2).sum(1)

    rows = as_rows(*counts, np.ones(8000), "number")
    linear = [loss.linear_form(rows) is not None for loss in (Counts(), InterceptFirst(), ThroughOrigin(), Penalised())]
    assert linear == [True, False, False, False]


def test_a_loss_with_no_minimum_is_still_matched(counts):
    class Product(Counts):
        def values(self, X, y, queries):
            return self.scores(X, queries) * y[:, None]

    X, y = counts
    core = h.compress(X, y, size=40, loss=Product())
    assert (core.weights * core.y) @ core.X == pytest.approx(y @ X, rel=0.01)


@pytest.mark.parametrize(("loss", "intercept"), [(Counts(), 1), (ThroughOrigin(), 0)])
def test_leverage_has_an_intercept_only_if_the_loss_does(loss, intercept, rng):
    X = rng.normal(size=(200, 3)) + 5
    exact = (np.linalg.qr(np.c_[X, np.ones((200, intercept))])[0] ** 2).sum(1)
    assert leverage(as_rows(X, X[:, 0], np.ones(200), "number"), loss.design) == pytest.approx(exact)
