from dataclasses import dataclass

import numpy as np
import pytest

from halver import solvers as h


@dataclass(frozen=True)
class Huber(h.Loss):
    """A user's own loss."""

    delta: float = 1.0
    target = "number"

    def values(self, X, y, queries):
        r = np.abs(X @ queries[:, :-1].T + queries[:, -1] - y[:, None])
        return np.where(r < self.delta, r**2 / 2, self.delta * (r - self.delta / 2))


class Cauchy(h.Kernel):
    """A user's own kernel."""

    peak = 1.0

    def gram(self, A, B):
        return 1 / (1 + sum((a[:, None] - b) ** 2 for a, b in zip(A.T, B.T, strict=True)))


LOSSES = {
    "logistic": h.Logistic(),
    "multiclass": h.Logistic(),
    "sigmoid": h.Sigmoid(),
    "hinge": h.Hinge(),
    "least_squares": h.LeastSquares(),
    "poisson": h.Poisson(),
    "quantile": h.Quantile(0.8),
    "covariance": h.Covariance(),
    "kmeans": h.KMeans(3),
    "gaussian": h.GaussianKernel(1.0),
    "laplace": h.LaplaceKernel(1.0),
    "own_loss": Huber(),
    "own_kernel": Cauchy(),
}


@dataclass(frozen=True)
class Case:
    name: str
    loss: h.Loss

    def data(self, n, d=3, seed=0):
        """Gaussian rows and a noisy target of the kind that the loss takes."""
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n, d))
        score = 2 * X[:, 0] - X[:, -1] + rng.logistic(size=n)
        if self.name == "poisson":
            score = rng.poisson(np.exp(score / 4)).astype(float)
        edges = [-1, 1] if self.name == "multiclass" else [0]
        return X, {"none": None, "number": score, "class": np.digitize(score, edges)}[self.loss.target]


@pytest.fixture(params=LOSSES)
def case(request):
    return Case(request.param, LOSSES[request.param])


@pytest.fixture
def huber():
    return Huber()


@pytest.fixture(params=h.PRESETS)
def method(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def assert_valid():
    def check(core, X, y, size, weights=None):
        weights = np.ones(len(X)) if weights is None else weights
        assert len(core) == min(size, np.count_nonzero(weights))
        assert np.all(np.diff(core.indices) > 0) and np.all(weights[core.indices] > 0)
        assert np.array_equal(core.X, X[core.indices])
        assert core.y is None if y is None else np.array_equal(core.y, y[core.indices])
        assert np.all(np.isfinite(core.weights) & (core.weights > 0))
        assert core.weights.sum() == pytest.approx(weights.sum(), rel=1e-9)

    return check


@pytest.fixture
def excess_loss():
    """The logistic objective on all rows at the coreset's optimum, over its least value, less 1."""
    from sklearn.linear_model import LogisticRegression

    def excess(X, y, core, l2=1.0):
        def objective(rows, labels, weights):
            model = LogisticRegression(C=1 / l2, solver="newton-cholesky", tol=1e-9).fit(rows, labels, weights)
            query = np.c_[model.coef_, model.intercept_].reshape(1, -1)
            return h.Logistic().values(X, y, query).sum() + l2 / 2 * np.sum(model.coef_**2)

        return objective(core.X, core.y, core.weights) / objective(X, y, None) - 1

    return excess
