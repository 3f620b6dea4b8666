import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from halver import solvers as h
from halver.solvers.losses.kernels import base as kernel


def gaps(loss, X, y, core, queries):
    return np.abs(loss.values(X, y, queries).sum(0) - core.weights @ loss.values(core.X, core.y, queries)) / len(X)


def test_the_value_is_the_error_at_the_query(case):
    X, y = case.data(500)
    core = h.compress(X, y, size=30, loss=case.loss, method="uniform")
    found = h.max_discrepancy(X, y, core, loss=case.loss)
    assert found.value == pytest.approx(gaps(case.loss, X, y, core, found.query[None])[0])
    assert found.upper_bound is None or found.upper_bound >= found.value


def test_the_search_beats_dense_random_queries_in_a_ball(case, rng):
    X, y = case.data(300, d=2)
    core = h.compress(X, y, size=30, loss=case.loss, method="uniform")
    center = rng.normal(size=case.loss.query_width(2, len(np.unique(y)) if case.loss.target == "class" else 0))
    found = h.max_discrepancy(X, y, core, loss=case.loss, queries=h.Ball(0.7, center))
    offsets = rng.normal(size=(5000, len(center)))
    offsets /= np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1)
    assert np.linalg.norm(found.query - center) <= 0.7 + 1e-9
    assert found.value >= 0.995 * gaps(case.loss, X, y, core, center + 0.7 * offsets).max()


def test_listed_queries_are_exact(huber, rng):
    X, y, queries = rng.normal(size=(300, 2)), rng.normal(size=300), rng.normal(size=(10, 3))
    core = h.compress(X, y, size=30, loss=huber, queries=queries)
    found = h.max_discrepancy(X, y, core, loss=huber, queries=queries)
    assert found.value == found.upper_bound == pytest.approx(gaps(huber, X, y, core, queries).max(), rel=1e-4)
    assert found.value < 1e-5


def test_covariance_is_the_spectral_norm(rng):
    X = rng.standard_t(4, (500, 6))
    core = h.compress(X, size=30, loss=h.Covariance(), method="uniform")
    found = h.max_discrepancy(X, None, core, loss=h.Covariance())
    exact = np.linalg.norm(X.T @ X - (core.X.T * core.weights) @ core.X, 2) / 500
    assert found.value == found.upper_bound == pytest.approx(exact, rel=1e-9)


def test_two_points_by_hand():
    core = SimpleNamespace(X=[[0.0]], y=None, weights=[2.0])
    found = h.max_discrepancy([[0.0], [100.0]], None, core, loss=h.GaussianKernel(1.0))
    assert (found.value, found.upper_bound) == pytest.approx((0.5, np.sqrt(0.5)))
    assert pickle.loads(pickle.dumps(found)).upper_bound == found.upper_bound


def test_the_bound_by_cells_is_no_less_than_the_mmd(rng, monkeypatch):
    X, loss = rng.normal(size=(1000, 2)), h.LaplaceKernel()
    core = h.compress(X, size=50, loss=loss)
    exact = h.max_discrepancy(X, None, core, loss=loss).upper_bound
    monkeypatch.setattr(kernel, "EXACT_ROWS", 100)
    monkeypatch.setattr(kernel, "CELL_ROWS", 300)
    assert exact <= h.max_discrepancy(X, None, core, loss=loss).upper_bound < 10 * exact


def test_a_pilot_ball_lies_around_the_optimum(rng):
    X = rng.normal(size=(2000, 2))
    y = X @ [3, -1] + 2 + rng.normal(size=2000) * 0.1
    problem = {"loss": h.LeastSquares(), "queries": h.PilotBall(0.01)}
    found = h.max_discrepancy(X, y, h.compress(X, y, size=5, **problem), **problem)
    assert found.query == pytest.approx([3, -1, 2], abs=0.03)


def test_the_model_that_the_coreset_trains_is_tried(rng):
    X = rng.normal(size=(1000, 2))
    y = (X[:, 0] + rng.logistic(size=1000) > 0).astype(int)
    at = np.flatnonzero((X[:, 0] > 0) == y)[:50]  # They are separable, so their model is far too sure.
    core, loss = SimpleNamespace(X=X[at], y=y[at], weights=np.full(50, 20.0)), h.Logistic()
    trained = h.fit(core.X, core.y, loss=loss, sample_weight=core.weights)
    assert h.max_discrepancy(X, y, core, loss=loss).value >= gaps(loss, X, y, core, trained[None])[0] > 1


def test_a_lost_far_row_is_seen(rng):
    X = np.r_[rng.normal(size=(999, 2)), [[3000, 4000]]]
    core = SimpleNamespace(X=X[:100], y=None, weights=np.full(100, 10.0))
    assert h.max_discrepancy(X, None, core, loss=h.KMeans(3)).value == pytest.approx(5000**2 / 1000, rel=0.01)


def test_a_wrong_peak_is_named(rng):
    class Tall(h.Kernel):
        peak = 1.0

        def gram(self, A, B):
            return 50 * np.exp(-((A[:, None] - B) ** 2).sum(2))

    X = rng.normal(size=(200, 1))
    found = h.max_discrepancy(X, None, h.compress(X, size=9, loss=Tall(), method="uniform"), loss=Tall())
    with pytest.raises(ValueError, match=r"Tall.peak is 1, but k\(x, x\) reaches 50"):
        _ = found.upper_bound


def test_columns_are_matched_by_name(rng):
    frame = pd.DataFrame(rng.normal(size=(300, 2)) * [1, 9], columns=["low", "high"])
    core = h.compress(frame, size=20, loss=h.Covariance())
    assert h.max_discrepancy(frame[["high", "low"]], None, core, loss=h.Covariance()).value < 1e-6
    with pytest.raises(ValueError, match="core: the frame has the columns"):
        h.max_discrepancy(frame.add_suffix("er"), None, core, loss=h.Covariance())
