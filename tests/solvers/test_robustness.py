"""On tables as awkward as real ones, the default trains no worse than a sample, under every loss."""

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from halver import solvers as h
from halver.harness.protocols import Summary
from halver.harness.training.exact import Exact

N, SIZE = 2048, 48


def reordered(X, y, rng):
    order = np.lexsort((X[:, 0], X[:, 1] if y is None else y))
    return X[order], None if y is None else y[order]


def periodic(X, y, rng):
    """Four sources that report in turn."""
    return X + 8 * np.tile(rng.normal(size=(4, 3)), (N // 4, 1)), y


def extreme_rows(X, y, rng):
    return X * np.where(np.isin(np.arange(N), [100, 900, 1500]), 300, 1)[:, None], y


def unchanged(X, y, rng):
    return X, y


# A change of the rows, then the units and offsets in which the solvers see them.
CHANGES = {
    "reordered": (reordered, 1, 0),
    "periodic": (periodic, 1, 0),
    "extreme_rows": (extreme_rows, 1, 0),
    "units": (unchanged, [1e-3, 1, 1e5], 0),
    "offsets": (unchanged, 1, [1.7e9, 0, -3e5]),
}


def trained_loss(loss, X, y):
    """The function from a coreset to the loss, on all rows, of what it trains. It shares no code with the solvers."""
    if isinstance(loss, h.Kernel):
        gram = np.exp(-cdist(X, X, "sqeuclidean") / 2) if isinstance(loss, h.GaussianKernel) else loss.gram(X, X)
        sums = gram.sum(0)
        return lambda at, w: w @ gram[np.ix_(at, at)] @ w - 2 * w @ sums[at] + sums.sum()
    if isinstance(loss, h.Covariance):
        basis = np.linalg.qr(X)[0]
        return lambda at, w: np.abs(eigh((basis[at].T * w) @ basis[at], eigvals_only=True) - 1).max()

    def objective(at, w):
        if isinstance(loss, h.LinearModel | h.KMeans):
            model = Exact().fit(loss, Summary(X[at], None if y is None else y[at], w), 0)
            return model.losses(X, y).sum() + model.penalty
        query = minimize(lambda q: w @ loss.values(X[at], y[at], q[None])[:, 0] / N, np.zeros(4)).x
        return loss.values(X, y, query[None]).sum()

    return objective


@pytest.mark.parametrize(("change", "units", "offsets"), CHANGES.values(), ids=CHANGES)
def test_the_default_trains_no_worse_than_a_sample(case, change, units, offsets, rng):
    X, y = change(*case.data(N), rng)
    given = X * units + offsets
    # Linear models are trained on standard columns, as users do. For the other losses, units are part of the problem.
    seen = given if isinstance(case.loss, h.Covariance) else X * units if y is None else X
    trained = trained_loss(case.loss, seen, y)

    def median_loss(method):
        cores = [h.compress(given, y, size=SIZE, loss=case.loss, method=method, seed=seed) for seed in range(3)]
        return np.median([trained(core.indices, core.weights) for core in cores])

    assert median_loss("hybrid") <= min(median_loss("uniform"), median_loss("sensitivity"))


@pytest.mark.parametrize(("loss", "size"), [(h.Sigmoid(), 16), (h.Sigmoid(), 64), (h.LeastSquares(), 12)])
def test_few_rows_of_noisy_data_train_better_than_a_sample(loss, size, rng):
    X = rng.standard_t(5, (N, 9))
    score = 0.4 * X[:, :3].sum(1) + rng.logistic(size=N) + 0.7
    y = (score > 0).astype(int) if loss.target == "class" else score
    trained = trained_loss(loss, X, y)

    def losses(method):
        cores = [h.compress(X, y, size=size, loss=loss, method=method, seed=seed) for seed in range(5)]
        return [trained(core.indices, core.weights) for core in cores]

    assert max(losses("hybrid")) < np.median(losses("uniform"))


@pytest.mark.parametrize("loss", [h.Logistic(l2=0.01), h.LeastSquares()])
def test_a_signal_in_the_difference_of_two_large_columns(loss, rng):
    sent, delay = 1.6e9 + 1e8 * rng.normal(size=8000), rng.gamma(2, 5, 8000)
    score = delay / 5 - 2 + rng.logistic(size=8000)
    y = (score > 0).astype(int) if loss.target == "class" else score
    core = h.compress(np.c_[sent, sent + delay], y, size=40, loss=loss)
    trained = trained_loss(loss, np.c_[(sent - 1.6e9) / 1e8, delay], y)
    assert trained(core.indices, core.weights) < (1 + 1e-6) * trained(np.arange(8000), np.ones(8000))


@pytest.mark.parametrize("size", [25, 100])
def test_covariance_keeps_the_small_columns(size, rng):
    X = rng.normal(size=(5000, 7)) * [1e6, 1, 1, 1, 1, 1, 1e-4]
    core = h.compress(X, size=size, loss=h.Covariance())
    assert core.weights @ core.X**2 == pytest.approx((X**2).sum(0), rel=1e-8 if size == 100 else 0.05)


@pytest.mark.parametrize("streamed", [False, True])
def test_kmeans_keeps_far_rows_at_every_scale(streamed, rng):
    X = rng.normal(size=(9000, 4))
    far = rng.choice(9000, 6, replace=False)
    X[far] += rng.normal(size=(6, 4)) * np.geomspace(300, 1e7, 6)[:, None]
    sketch = h.Sketch(size=60, loss=h.KMeans(8))
    sketch.update(X[: 9000 * streamed])
    core = sketch.coreset() if streamed else h.compress(X, size=60, loss=h.KMeans(8))
    assert set(far) <= set(core.indices)


@pytest.mark.parametrize(("period", "apart"), [(2, 1e4), (8, 1e4), (128, 3e3), (2, 1.7e9)])
def test_a_kernel_serves_a_far_source_that_reports_in_turn(period, apart, rng):
    X = rng.normal(size=(N, 2))
    X[period - 1 :: period, 0] += apart
    loss = h.GaussianKernel(1.0)
    trained = trained_loss(loss, X, None)
    core = h.compress(X, size=128, loss=loss)
    assert np.sqrt(trained(core.indices, core.weights)) / N < 0.003
