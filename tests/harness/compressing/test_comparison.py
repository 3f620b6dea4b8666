import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss

from halver.harness.compressing.comparison import compare
from halver.solvers import Coreset, Covariance, GaussianKernel, KMeans, LeastSquares, Logistic


def first(count, X, y=None):
    return Coreset(np.arange(count), np.full(count, len(X) / count), X[:count], None if y is None else y[:count])


def figures(loss, core, sample, X, y=None):
    """The pool is no larger than the coreset, so every uniform sample is the whole of it."""
    whole = first(len(X), X, y)
    comparison = compare(loss, core, whole, sample, classes=2, seed=0)
    return comparison.figures(comparison.sums(whole))


@pytest.mark.parametrize("loss", [Logistic(), LeastSquares()], ids=["logistic", "least squares"])
def test_the_uniform_sample_does_as_well_as_scikit_learn_at_any_penalty(loss):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(3000, 30))
    X, y = Z * np.logspace(-2, 2, 30), (rng.logistic(size=3000) < Z.sum(1) / 3).astype(int)

    def reached(X, rows, l2):
        if loss.target == "number":
            return np.mean((Ridge(l2).fit(X[:rows], y[:rows]).predict(X) - y) ** 2)
        model = LogisticRegression(C=1 / l2, solver="newton-cholesky").fit(X[:rows], y[:rows])
        return log_loss(y, model.predict_proba(X))

    found = figures(loss, first(1000, X, y), first(80, X, y), X, y)
    best = min(reached(columns, 80, l2) for columns in (X, X / X[:80].std(0)) for l2 in np.logspace(-3, 4, 22))
    assert found["loss_from_uniform"] == pytest.approx(best, rel=0.02)
    assert found["loss_from_uniform"] < 0.8 * reached(X, 80, 1e-3)
    assert found["loss_from_all_rows"] == pytest.approx(reached(X, 3000, loss.l2), rel=1e-4)


def test_the_median_of_the_samples_counts():
    X = np.array([[0.0], [1.0], [2.0], [3.0], [1000.0]])
    whole, core = first(5, X), first(1, X)
    found = [compare(Covariance(), core, whole, whole, classes=0, seed=seed) for seed in range(200)]
    unlucky = [comparison.figures(comparison.sums(whole))["error_of_uniform"] > 2 for comparison in found]
    # One sample in five is the far row, and at least two of three are in 10.4% of trials.
    assert np.mean(unlucky) == pytest.approx(0.104, abs=0.05)


def test_kmeans_is_judged_by_the_centres_that_the_rows_train():
    X = np.array([[0.0], [2.0], [100.0]])
    kept = Coreset(np.array([0, 2]), np.array([2.0, 1.0]), X[[0, 2]])
    assert figures(KMeans(2), kept, first(2, X), X) == pytest.approx(
        {"loss_from_all_rows": 2 / 3, "loss_from_output": 4 / 3, "loss_from_uniform": 98**2 / 3}
    )


def test_second_moments_are_judged_whatever_the_units():
    X = np.array([[1e6, 1], [1e6, -1], [1e6, 0], [1e6, 0]])
    # The first two rows double the second column's moment, which is one of two of equal size.
    assert figures(Covariance(), first(4, X), first(2, X), X) == pytest.approx(
        {"error_of_output": 0, "error_of_uniform": 0.5**0.5}
    )


def test_densities_are_judged_against_their_own_size():
    X = np.array([[0.0], [100.0]])
    # One row doubles the density at itself, and leaves none at the other.
    assert figures(GaussianKernel(1.0), first(2, X), first(1, X), X) == pytest.approx(
        {"error_of_output": 0, "error_of_uniform": 1}
    )
