from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from halver import solvers as h

KERNEL = h.GaussianKernel(1.0)


def fed(X, y=None, batch=500, **options):
    sketch = h.Sketch(**{"size": 64, "loss": KERNEL, **options})
    for start in range(0, len(X), batch):
        sketch.update(X[start : start + batch], None if y is None else y[start : start + batch])
    return sketch


def test_sorted_unequal_shards_beat_sampling(case, assert_valid):
    X, y = case.data(10_000, d=2)
    order = np.lexsort((X[:, 0], X[:, 0] if y is None else y))
    X, y = X[order], None if y is None else y[order]
    sketch = fed(X[:0], loss=case.loss)
    for part in (slice(0, 3), slice(3, 9300), slice(9300, None)):
        sketch.merge(fed(X[part], None if y is None else y[part], loss=case.loss))
    core = sketch.coreset()
    assert_valid(core, X, y, 64)
    assert sketch.rows_held < 3000 and sketch.rows_seen == 10_000 and sketch.total_weight == pytest.approx(10_000)
    adversary = h.Adversary(X, y, loss=case.loss)
    sampled = [h.compress(X, y, size=64, loss=case.loss, method="uniform", seed=seed) for seed in range(3)]
    assert adversary(core).value < np.median([adversary(other).value for other in sampled]) / 2


def test_one_class_at_a_time_still_trains(rng, excess_loss):
    X = rng.normal(size=(20_000, 3))
    y = (rng.logistic(size=20_000) < X @ [2, -1, 0]).astype(int)
    X, y = X[np.argsort(-y)], np.sort(y)[::-1]
    assert excess_loss(X, y, fed(X, y, loss=h.Logistic(), size=100).coreset()) < 1e-3


def test_an_off_centre_ball_is_served_before_both_labels_are_known(rng):
    X, y = rng.normal(size=(18_000, 2)), np.repeat([1, 0], 9000)
    problem = {"loss": h.Logistic(), "queries": h.Ball(0.5, [3, 0, 1])}
    assert h.max_discrepancy(X, y, fed(X, y, **problem).coreset(), **problem).value < 1e-3


@pytest.mark.parametrize("form", ["chain", "deterministic", "randomised"])
def test_memory_is_logarithmic(form, rng, assert_valid):
    X = rng.normal(size=(40_001, 2))
    sketch = fed(X, batch=333, size=16, method="discrepancy", form=form)
    assert_valid(sketch.coreset(), X, None, 16)
    assert sketch.rows_held < (8192 if form == "chain" else 0) + 512 * np.log2(len(X) / 512)
    assert h.max_discrepancy(X, None, sketch.held(), loss=KERNEL).value < 0.01


def test_any_method_takes_single_rows_and_zero_weights(method, rng, assert_valid):
    X, weights = rng.normal(size=(10_800, 2)), rng.integers(5, size=10_800).astype(float)
    sketch, row = h.Sketch(size=20, loss=KERNEL, method=method), np.empty((1, 2))
    for i in range(10_800):
        row[:] = X[i]  # A reader may reuse its buffer.
        sketch.update(row, sample_weight=weights[i : i + 1])
    assert_valid(sketch.coreset(), X, None, 20, weights)


def test_asking_for_a_coreset_changes_nothing(rng):
    X = rng.normal(size=(9000, 2))
    asked = fed(X[:1500])
    asked.coreset().X[:] = 0
    asked.held().weights[:] = 0
    for start in range(1500, 9000, 500):
        asked.update(X[start : start + 500])
    assert np.array_equal(asked.coreset().weights, fed(X).coreset().weights)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.full((2, 2), np.nan), ["a", "b"], "row 0, column 0"),
        (np.ones((2, 3)), ["a", "b"], "3 columns"),
        (np.ones((2, 2)), [0, 1], "numbers for y"),
        (np.ones((2, 2)), ["a", "c"], "3 classes"),
        (pd.DataFrame(np.ones((2, 2)), columns=["q", "p"]), ["a", "b"], "has the columns"),
    ],
)
def test_a_refused_batch_leaves_no_trace(X, y, message, rng):
    sketch = fed(pd.DataFrame(rng.normal(size=(50, 2)), columns=["p", "q"]), ["a", "b"] * 25, loss=h.Hinge(), size=9)
    before = sketch.coreset()
    with pytest.raises(ValueError, match=message):
        sketch.update(X, y)
    assert sketch.rows_seen == 50 and np.array_equal(sketch.coreset().weights, before.weights)


def test_a_failure_while_compacting_leaves_no_trace(rng):
    class Logarithm(h.Loss):
        def values(self, X, y, queries):
            return np.where(X[:, :1] > 0, X @ queries.T, np.inf)

    sketch = fed(rng.random((100, 2)), loss=Logarithm())
    with pytest.raises(ValueError, match="not finite"):
        sketch.update(-rng.random((9000, 2)))
    assert sketch.rows_seen == sketch.rows_held == 100


@pytest.mark.parametrize(
    ("options", "d", "message"),
    [({"loss": h.GaussianKernel(2.0)}, 2, "loss"), ({"queries": h.Ball(1.0)}, 2, "queries"), ({}, 3, "3 columns")],
)
def test_unlike_sketches_do_not_merge(options, d, message):
    with pytest.raises(ValueError, match=message):
        fed(np.ones((5, 2))).merge(fed(np.ones((5, d)), **options))


def test_declared_classes_allow_multiclass_queries_on_a_sorted_stream(rng):
    X, y = rng.normal(size=(25_500, 2)), np.repeat([0, 1, 2], 8500)
    problem = {"loss": h.Logistic(), "queries": rng.normal(size=(5, 9))}
    assert h.max_discrepancy(X, y, fed(X, y, classes=[0, 1, 2], **problem).coreset(), **problem).value < 1e-4


def test_an_empty_sketch_says_so():
    with pytest.raises(ValueError, match="no rows"):
        h.Sketch(size=3, loss=KERNEL).coreset()


def test_a_smaller_buffer_holds_fewer_rows(rng, assert_valid):
    X = rng.normal(size=(6000, 2))
    sketch = fed(X, buffer=512)
    assert sketch.rows_held <= 1024
    assert_valid(sketch.coreset(), X, None, 64)
    with pytest.raises(ValueError, match="buffer"):
        h.Sketch(size=64, loss=KERNEL, buffer=100)


def test_threads_may_share_a_sketch(rng):
    X, sketch, other = (
        rng.normal(size=(2500, 2)),
        h.Sketch(size=8, loss=h.Covariance()),
        fed(np.ones((7, 2)), size=8, loss=h.Covariance()),
    )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda turn: sketch.merge(other) if turn % 4 == 3 else sketch.update(X), range(16)))
    assert (sketch.rows_seen, sketch.total_weight) == (30_028, pytest.approx(30_028))
    assert len(set(sketch.held().indices)) == sketch.rows_held


class Profile(h.Kernel):
    def __init__(self, rate):
        self._profile = lambda squared: np.exp(-rate * squared)

    def gram(self, A, B):
        return self._profile(((A[:, None] - B) ** 2).sum(2))


@pytest.mark.parametrize("spread", [1e-3, 1, 1e4])
def test_own_kernels_are_told_apart_by_their_values(spread, rng, tmp_path):
    X = rng.normal(size=(30, 2)) * spread
    sketch = fed(X, loss=Profile(1))
    sketch.merge(fed(X, loss=Profile(1)))
    with pytest.raises(ValueError, match="differ in loss"):
        sketch.merge(fed(X, loss=Profile(2)))
    sketch.save(tmp_path / "own")
    assert h.Sketch.load(tmp_path / "own", loss=Profile(1)).rows_seen == 60
    with pytest.raises(ValueError, match="loss differs"):
        h.Sketch.load(tmp_path / "own", loss=Profile(2))
