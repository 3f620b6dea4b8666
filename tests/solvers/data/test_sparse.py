import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from halver import solvers as h


def one_hot(n, levels, rng):
    """Three category columns with unequal levels, and the score of a linear model of them."""
    columns = rng.zipf(1.6, (n, 3)) % levels + levels * np.arange(3)
    X = sparse.csr_array((np.ones(3 * n), columns.ravel(), 3 * np.arange(n + 1)), (n, 3 * levels))
    return X, X @ rng.normal(size=3 * levels) / 2 + rng.logistic(size=n)


def excess(loss, X, y, core):
    def objective(query):
        return loss.values(X, y, query[None]).sum() + loss.l2 / 2 * np.sum(
            query.reshape(-1, X.shape[1] + 1)[:, :-1] ** 2
        )

    return (
        objective(h.fit(core.X, core.y, loss=loss, sample_weight=core.weights)) / objective(h.fit(X, y, loss=loss)) - 1
    )


TARGETS = {
    "logistic": (h.Logistic(), lambda score: (score > 0).astype(int)),
    "multiclass": (h.Logistic(), lambda score: np.digitize(score, [-1, 1])),
    "hinge": (h.Hinge(), lambda score: (score > 0).astype(int)),
    "least_squares": (h.LeastSquares(), lambda score: score),
    "poisson": (h.Poisson(), lambda score: np.round(np.exp(score / 3))),
    "huber": (h.Huber(), lambda score: score),
}


@pytest.mark.parametrize(("loss", "target"), TARGETS.values(), ids=TARGETS)
def test_every_method_takes_sparse_rows_and_the_hybrid_trains_best(loss, target, rng):
    X, score = one_hot(3000, 12, rng)
    y = target(score)
    cores = {method: h.compress(X, y, size=250, loss=loss, method=method) for method in h.PRESETS}
    for core in cores.values():
        assert sparse.issparse(core.X) and (X[core.indices] != core.X).nnz == 0
        assert len(core) == 250 and core.weights.sum() == pytest.approx(3000)
    assert excess(loss, X, y, cores["hybrid"]) < excess(loss, X, y, cores["uniform"]) / 30
    found = h.max_discrepancy(X, y, cores["uniform"], loss=loss, queries=h.Ball(1.0)).value
    dense = h.compress(X.toarray(), y, size=250, loss=loss, method="uniform")
    assert found == pytest.approx(h.max_discrepancy(X.toarray(), y, dense, loss=loss, queries=h.Ball(1.0)).value, 1e-3)


@pytest.mark.parametrize("size", [300, 1600])
def test_a_million_columns_take_little_memory(size, rng):
    X, score = one_hot(8000, 333_333, rng)
    y = (score > 0).astype(int)
    tracemalloc.start()
    core = h.compress(X, y, size=size, loss=h.Logistic(), effort="low")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert core.X.shape == (size, 999_999) and peak < 4e8
    used = np.unique(X.indices)
    sample = h.compress(X, y, size=size, loss=h.Logistic(), method="uniform")
    ours, theirs = (excess(h.Logistic(), X[:, used], y, replace(c, X=c.X[:, used])) for c in (core, sample))
    assert ours < theirs / 2


def test_any_sparse_form_gives_the_same_rows_and_is_left_alone(rng):
    X, score = one_hot(600, 5, rng)
    entries = X.tocoo()
    halves = sparse.coo_matrix((np.tile(entries.data, 2) / 2, np.tile(entries.coords, 2)), X.shape)
    cores = [h.compress(form, score, size=30, loss=h.Huber()) for form in (X, X.tocsc().astype(np.int8), halves)]
    assert all(np.array_equal(core.weights, cores[0].weights) for core in cores)
    assert halves.nnz == 2 * X.nnz and isinstance(cores[2].X, sparse.csr_matrix)


@pytest.mark.parametrize("loss", [h.LeastSquares(), h.Poisson(l2=0.0)])
def test_levels_too_rare_for_a_sample_are_kept_without_a_penalty(loss, rng):
    X, score = one_hot(30_000, 8, rng)
    rare = sparse.csr_array((np.ones(12), (np.arange(12) * 2000, np.arange(12) // 2)), (30_000, 6))
    X = sparse.hstack([X, rare, X[:, :1] + rare[:, :1]], "csr")  # In most samples, the last column repeats the first.
    y = np.exp(score / 4)
    assert excess(loss, X, y, h.compress(X, y, size=250, loss=loss)) < 1e-5
