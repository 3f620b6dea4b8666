import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import softmax
from sklearn.svm import SVC

from halver.harness.data.synthetic import HeavyTailed
from halver.harness.protocols import Problem, Skip, Summary
from halver.harness.training import exact
from halver.harness.training.exact import Exact
from halver.harness.training.hinge import fit_hinge
from halver.harness.training.scoring import Training
from halver.harness.training.stochastic import Mlp, Sgd
from halver.solvers import Covariance, GaussianKernel, Hinge, KMeans, LeastSquares, Logistic, Sigmoid


def problem_for(loss, classes=2):
    table = HeavyTailed(n=500, d=4, classes=classes, freedom=4).load()
    y = {"class": table.label, "number": table.target}.get(loss.target)
    y, y_test = (None, None) if y is None else (y[:400], y[400:])
    return Problem(X=table.X[:400], y=y, X_test=table.X[400:], y_test=y_test, loss=loss)


def rows_of(problem, indices, weight):
    return Summary(problem.X[indices], None if problem.y is None else problem.y[indices], np.full(len(indices), weight))


@pytest.mark.parametrize(
    ("loss", "classes"),
    [(Logistic(), 2), (Logistic(), 4), (Sigmoid(), 2), (Hinge(), 2), (LeastSquares(), 2), (Covariance(), 2)],
)
def test_the_same_rows_in_another_form_have_no_excess_loss_and_a_sample_has_some(loss, classes):
    problem = problem_for(loss, classes)
    score = Training(Exact()).prepare(problem)
    twice = score(rows_of(problem, np.tile(np.arange(400)[::-1], 2), 0.5), 0)
    assert abs(twice["excess_loss"]) < 1e-11
    assert twice["test_loss"] == pytest.approx(twice["full_test_loss"], rel=1e-5)
    sample = score(rows_of(problem, np.arange(40), 10.0), 0)
    assert sample["excess_loss"] > 1e-3
    assert sample["model_distance"] > 1e-2
    assert sample.get("test_accuracy", 1) > 1.2 / classes


@pytest.mark.parametrize("dense_parameters", [1000, 0])
def test_the_multiclass_gradient_vanishes(dense_parameters, monkeypatch):
    monkeypatch.setattr(exact, "MAX_DENSE_PARAMETERS", dense_parameters)
    problem, weights = problem_for(Logistic(l2=3), classes=3), np.linspace(0.1, 50, 400)
    W = Exact().fit(problem.loss, Summary(problem.X, problem.y, weights), 0).parameters
    A = np.c_[problem.X, np.ones(400)]
    gradient = ((softmax(A @ W.T, axis=1) - np.eye(3)[problem.y]).T * weights) @ A + 3 * W * [1, 1, 1, 1, 0]
    assert np.abs(gradient).max() / weights.sum() < 1e-8


@pytest.mark.parametrize("l2", [0, 1e-2, 100])
@pytest.mark.parametrize("column_scales", [[1, 1, 1, 1], [1, 0, 10, 0.1]])
def test_hinge_reaches_the_optimum_of_another_solver(l2, column_scales):
    problem, weights = problem_for(Hinge()), np.linspace(0.01, 1, 400) ** 2
    X, signs = problem.X * column_scales, 2.0 * problem.y - 1
    Z = np.c_[X, np.ones(400)] * signs[:, None]

    def objective(q):
        return weights @ np.maximum(1 - Z @ q, 0) + l2 / 2 * q[:-1] @ q[:-1]

    if l2:
        svm = SVC(kernel="linear", C=1 / l2, tol=1e-7).fit(X, signs, sample_weight=weights)
        theirs = objective(np.append(svm.coef_, svm.intercept_))
    else:
        bounds = [(None, None)] * 5 + [(0, None)] * 400
        theirs = linprog(np.r_[np.zeros(5), weights], -np.c_[Z, np.eye(400)], -np.ones(400), bounds=bounds).fun
    assert theirs * (1 - 1e-4) < objective(fit_hinge(Z, weights, l2)) < theirs * (1 + 1e-11)


def test_hinge_on_a_case_worked_by_hand():
    # Points 1 and 3 with labels -1 and +1: the widest margin is w = 1, b = -2.
    assert fit_hinge(np.array([[-1.0, -1.0], [3.0, 1.0]]), np.array([5.0, 5.0]), 1.0) == pytest.approx([1, -2])


def test_kmeans_is_scored_up_to_the_order_of_its_centres():
    X = np.repeat([[0.0, 0], [10, 0], [0, 10]], 20, axis=0) + np.random.default_rng(0).normal(size=(60, 2))
    problem = Problem(X=X, y=None, X_test=X[:0], y_test=None, loss=KMeans(k=3))
    metrics = Training(Exact()).prepare(problem)(rows_of(problem, np.arange(60)[::-1], 1.0), 5)
    assert (metrics["excess_loss"], metrics["model_distance"]) == pytest.approx((0, 0), abs=1e-12)


def test_a_kernels_excess_loss_is_that_of_its_mean_embedding():
    problem = problem_for(GaussianKernel(bandwidth=2.0))
    gram = np.exp(-((problem.X[:, None] - problem.X) ** 2).sum(-1) / 8)
    ours, best = 1 - 2 * gram[:40].mean() + gram[:40, :40].mean(), 1 - gram.mean()
    metrics = Training(Exact()).prepare(problem)(rows_of(problem, np.arange(40), 10.0), 0)
    assert metrics["excess_loss"] == pytest.approx(ours / best - 1, rel=1e-3)


def test_a_coreset_without_a_class_has_infinite_excess_loss():
    problem = problem_for(Logistic())
    one_class = rows_of(problem, np.flatnonzero(problem.y), 2.0)
    assert Training(Exact()).prepare(problem)(one_class, 0)["excess_loss"] == np.inf


@pytest.mark.parametrize(
    "trainer", [Sgd(steps=20_000, rate=0.3), Mlp(width=4, steps=200, batch=32, rate=0.05, decay=0)]
)
def test_stochastic_trainers_follow_the_weights(trainer):
    problem = problem_for(Logistic())
    wrong = Summary(np.tile(problem.X, (2, 1)), np.r_[problem.y, 1 - problem.y], np.repeat([0.999, 0.001], 400))
    assert Training(trainer).prepare(problem)(wrong, 0)["excess_loss"] < 0.1
    with pytest.raises(Skip, match="logistic"):
        trainer.fit(Hinge(), wrong, 0)
