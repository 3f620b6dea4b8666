from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import nnls

from halver import solvers as h
from halver.solvers.data.checks import as_rows
from halver.solvers.embeddings.features import Features
from halver.solvers.refine.tableau import Quadratic
from halver.solvers.refine.weights import reweighted


def problem(rng, n, d):
    """Vectors, a total within their cone, and the problem of reaching it with weights that sum to n."""
    V = rng.normal(size=(n, d)) + 1
    return V, V.sum(0), Quadratic(V @ V.T + 1e-9 * np.eye(n), V @ V.sum(0), np.ones(n), n)


def best_residual(V, total, n):
    """By SciPy's non-negative least squares, with the sum of weights as one very heavy equation."""
    return nnls(np.vstack([V.T, np.full(len(V), 1e5)]), np.r_[total, 1e5 * n])[1]


@pytest.mark.parametrize("seed", range(6))
def test_exchanges_reach_the_best_subset_of_a_tiny_problem(seed):
    rng = np.random.default_rng(seed)
    V, total, quadratic = problem(rng, 12, 9)
    weights = quadratic.exchanged(np.full(4, 3.0), 4, 600, -np.inf, 4 * rng.normal(size=500))
    best = min(best_residual(V[list(subset)], total, 12) for subset in combinations(range(12), 4))
    assert np.count_nonzero(weights) == 4 and weights.min() >= 0 and weights.sum() == pytest.approx(12)
    assert np.linalg.norm(total - weights @ V) == pytest.approx(best, rel=1e-4)


def test_after_many_pivots_the_weights_are_still_optimal_for_the_members(rng):
    V, total, quadratic = problem(rng, 400, 150)
    weights = quadratic.exchanged(np.full(100, 4.0), 100, 1000, -np.inf, rng.normal(size=1600))
    assert np.linalg.norm(total - weights @ V) == pytest.approx(best_residual(V[weights > 0], total, 400), rel=1e-5)


def test_matrix_free_weights_match_every_moment(rng):
    rows = as_rows(rng.normal(size=(6000, 4)), None, np.ones(6000), "none")
    phi = h.Covariance().embed(rows, None, 3000, rng)
    core = rows.take(np.arange(3000), np.full(3000, 2.0))
    weights = reweighted(phi, core, phi.total_of(rows), 100)
    assert weights.min() > 0 and weights.sum() == pytest.approx(6000)
    assert (core.X.T * weights) @ core.X == pytest.approx(rows.X.T @ rows.X, abs=0.05)


@pytest.mark.parametrize("size", [5, 40])
def test_refinement_never_ends_worse_than_it_began(case, size):
    X, y = case.data(600)
    *_, before, after = h.halvings(X, y, size=size, loss=case.loss, method="hybrid", effort="low")
    assert after.error <= before.error


def test_a_smooth_kernel_is_matched_far_better_than_by_reweighting_a_sample(rng):
    X, loss = rng.normal(size=(2000, 3)), h.GaussianKernel(1.5)
    gram = loss.gram(X, X)
    core, at = h.compress(X, size=48, loss=loss), np.arange(48)

    def squared_error(at, weights):
        return gram.sum() - 2 * weights @ gram[at].sum(1) + weights @ gram[np.ix_(at, at)] @ weights

    free = np.linalg.solve(gram[np.ix_(at, at)], gram[at].sum(1))
    assert squared_error(core.indices, core.weights) < squared_error(at, free) / 50


def test_the_worst_queries_are_fed_back_and_then_matched(rng, monkeypatch):
    X = rng.standard_t(3, (3000, 6))
    y, errors, feedback = X[:, 0] > rng.logistic(size=3000), [], Features.feedback

    def watched(phi, rows, core, rng):
        coordinates = feedback(phi, rows, core, rng)
        total = rows.weights @ coordinates(rows)
        errors.append(lambda at, weights: np.linalg.norm(total - weights @ coordinates(rows)[at]))
        errors.append(errors[0](core.positions, core.weights))
        return coordinates

    monkeypatch.setattr(Features, "feedback", watched)
    core = h.compress(X, y, size=200, loss=h.Logistic(), queries=h.Ball(1.0))
    error_of, before, *_ = errors
    assert error_of(core.indices, core.weights) < before / 2


def test_cells_that_share_a_long_tables_total_keep_its_extreme_rows(rng):
    X = rng.normal(size=(15_000, 3))
    X[[5, 9000]] *= 1e4
    core = h.compress(X, X[:, 0] + rng.normal(size=15_000), size=1000, loss=h.LeastSquares())
    assert (core.X.T * core.weights) @ core.X == pytest.approx(X.T @ X, rel=1e-5)
    assert {5, 9000} <= set(core.indices)


def test_rare_levels_train_like_all_rows_at_any_penalty(rng, excess_loss):
    X = np.hstack([np.eye(30)[rng.zipf(1.7, 9000) % 30] for _ in range(2)])
    y = (X @ rng.normal(size=60) + rng.logistic(size=9000) > 0).astype(int)
    core = h.compress(X, y, size=180, loss=h.Logistic())
    assert max(excess_loss(X, y, core, l2) for l2 in (1, 10, 100)) < 2e-4
