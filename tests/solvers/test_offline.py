"""The contract of `compress`, for every loss and method."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from halver import solvers as h
from halver.solvers.data.checks import as_rows


@pytest.mark.parametrize(("n", "size"), [(1, 1), (2, 1), (5, 4), (9, 20), (130, 3), (700, 33)])
def test_any_size_is_met(case, method, n, size, assert_valid):
    X, y = case.data(n)
    core = h.compress(X, y, size=size, loss=case.loss, method=method)
    assert_valid(core, X, y, size)
    if method in ("uniform", "discrepancy"):
        assert core.weights == pytest.approx(n / len(core))
    if case.loss.target == "class" and size >= 3:
        assert set(core.y) == set(y)


def test_weighted_rows(case, method, rng, assert_valid):
    X, y = case.data(400)
    weights = rng.lognormal(0, 2, 400) * (rng.random(400) > 0.2)
    weights[7] = 1e8
    core = h.compress(X, y, size=40, loss=case.loss, method=method, sample_weight=weights)
    assert_valid(core, X, y, 40, weights)
    assert core.weights[core.indices == 7] == pytest.approx([1e8], rel=1e-3)


AWKWARD = {
    "constant": lambda X: np.zeros_like(X),
    "collinear": lambda X: np.c_[X, X[:, 0] + X[:, 1], np.full(len(X), 7.0), np.zeros(len(X))],
    "few_distinct": lambda X: X[np.arange(len(X)) % 3],
    "offset": lambda X: X + 1.7e9,
    "scales": lambda X: X * [1e-9, 1, 1e9],
    "huge": lambda X: X * 1e40,
    "minute": lambda X: X * 1e-40,
    "one_extreme_row": lambda X: np.r_[X[:1] * 1e30, X[1:]],
    "wider_than_long": lambda X: np.tile(X, 50)[:120] + np.eye(120, 150),
}


@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_awkward_data(case, change, assert_valid):
    """Every method gives a valid coreset, and the hybrid's model or sums do not fall behind those of samples."""
    X, y = case.data(400)
    X = change(X)
    y = y if y is None else y[: len(X)]
    cores = {name: h.compress(X, y, size=24, loss=case.loss, method=name, effort="low") for name in h.PRESETS}
    for core in cores.values():
        assert_valid(core, X, y, 24)
    rows, rng = as_rows(X, y, np.ones(len(X)), case.loss.target), np.random.default_rng(1)
    values = case.loss.values(X, rows.y, case.loss.regions(rows, None, rng)[0].sample(32, rng))

    def errors(core):
        sums = np.abs(core.weights @ values[core.indices] / (values.sum(0) + 1e-300) - 1).mean()
        if y is None:
            return [sums]
        trained = h.fit(core.X, core.y, loss=case.loss, sample_weight=core.weights)
        return [sums, case.loss.values(X, rows.y, trained[None]).sum()]

    samples = [errors(h.compress(X, y, size=24, loss=case.loss, method="uniform", seed=seed)) for seed in range(3)]
    assert np.any(errors(cores["hybrid"]) <= 1.25 * np.max(samples, axis=0) + 1e-6)


def test_balancing_beats_sampling(case):
    X, y = case.data(3000, d=2)
    adversary = h.Adversary(X, y, loss=case.loss)

    def error(method):
        return adversary(h.compress(X, y, size=128, loss=case.loss, method=method)).value

    sampled = min(error("uniform"), error("sensitivity"))
    assert error("discrepancy") < sampled / 1.5
    assert error("hybrid") < sampled / 3


def test_a_coreset_of_a_coreset_stands_for_the_data(case):
    X, y = case.data(3000, d=2)
    first = h.compress(X, y, size=400, loss=case.loss)
    second = h.compress(first.X, first.y, size=100, loss=case.loss, sample_weight=first.weights)
    adversary = h.Adversary(X, y, loss=case.loss)
    assert adversary(second).value < adversary(h.compress(X, y, size=100, loss=case.loss, method="uniform")).value / 2


def test_threads_and_layout_change_nothing(case, tmp_path):
    X, y = case.data(20_000)
    X = X.astype(np.float32).astype(float)
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    cores = []
    for count, form in ((1, X), (3, np.asfortranarray(X)), (2, np.load(tmp_path / "X.npy", mmap_mode="r"))):
        with h.threads(count):
            cores.append(h.compress(form, y, size=40, loss=case.loss, effort="low", seed=5))
    for core in cores[1:]:
        assert np.array_equal(core.indices, cores[0].indices) and np.array_equal(core.weights, cores[0].weights)


@pytest.mark.parametrize(("method", "size"), [("discrepancy", 300), ("discrepancy", 1100), ("hybrid", 1100)])
@pytest.mark.parametrize("loss", [h.GaussianKernel(1.0), h.Logistic()])
def test_threads_change_nothing_in_swaps_cells_and_sketches(loss, method, size, rng):
    X = rng.normal(size=(20_000, 2))
    y = X[:, 0] > rng.logistic(size=20_000)
    results = []
    for count in (1, 3):
        with h.threads(count):
            sketch = h.Sketch(size=30, loss=loss, method=method)
            sketch.update(X, y)
            cores = h.compress(X[:5000], y[:5000], size=size, loss=loss, method=method), sketch.coreset()
            results.append(np.concatenate([np.r_[core.indices, core.weights] for core in cores]))
    assert np.array_equal(*results)


def test_the_seed_matters(method, rng):
    X = rng.normal(size=(2000, 3))
    first, second = (h.compress(X, size=30, loss=h.GaussianKernel(), method=method, seed=seed) for seed in (0, 1))
    assert not np.array_equal(first.indices, second.indices)


def test_the_input_is_left_alone(case):
    X, y = case.data(600)
    weights = np.arange(600.0)
    for array in (X, y, weights):
        if array is not None:
            array.flags.writeable = False
    assert len(h.compress(X, y, size=20, loss=case.loss, sample_weight=weights)) == 20


def test_frames_come_back_as_frames(rng):
    frame = pd.DataFrame({"a": rng.normal(size=300), "b": rng.random(300) > 0.5}, index=np.arange(300)[::-1])
    frame["c"] = pd.array(np.arange(300), dtype="Int64")
    labels = pd.Series(np.where(frame.a > 0, "yes", "no"), index=frame.index)
    core = h.compress(frame, labels, size=20, loss=h.Logistic())
    plain = h.compress(frame.to_numpy(float), frame.a.to_numpy() > 0, size=20, loss=h.Logistic())
    pd.testing.assert_frame_equal(core.X, frame.iloc[plain.indices])
    pd.testing.assert_series_equal(core.y, labels.iloc[plain.indices])


@pytest.mark.parametrize("method", ["discrepancy", "hybrid"])
@pytest.mark.parametrize(("loss", "size"), [(h.GaussianKernel(1.0), 1300), (h.Covariance(), 2100)])
def test_large_sizes_are_put_together_from_cells(method, loss, size, rng, assert_valid):
    X = rng.normal(size=(12_000, 2))
    core = h.compress(X, size=size, loss=loss, method=method, effort="low")
    assert_valid(core, X, None, size)
    adversary = h.Adversary(X, loss=loss)
    assert adversary(core).value < adversary(h.compress(X, size=size, loss=loss, method="uniform")).value / 5


def test_rare_classes_survive(method, rng):
    X, y = rng.normal(size=(5000, 2)), np.zeros(5000, int)
    y[[3, 77]], y[4000] = 1, 2
    for size in (3, 50):
        core = h.compress(X, y, size=size, loss=h.Logistic(), method=method, queries=h.Ball(1.0), effort="low")
        assert set(core.y) == {0, 1, 2}


@pytest.mark.parametrize("method", ["discrepancy", "hybrid"])
def test_twins_are_halved_exactly(method, rng):
    X = rng.permutation(np.tile(rng.normal(size=(150, 4)), (2, 1)))
    core = h.compress(X, size=150, loss=h.GaussianKernel(1.0), method=method)
    assert len(np.unique(core.X, axis=0)) == 150
    assert core.weights == pytest.approx(2)


def test_the_solvers_import_nothing_of_the_harness():
    code = "import sys, halver.solvers; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"hydra", "mlflow", "pandas", "pyarrow", "narwhals", "sklearn", "matplotlib", "halver.harness"} & set(
        loaded
    )
