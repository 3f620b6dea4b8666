import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from halver.harness.protocols import Problem, Skip, Summary
from halver.harness.training.exact import Exact
from halver.harness.training.tuned import LIBRARIES, Perceptron, Trees
from halver.solvers import Covariance, Learner, LeastSquares, Logistic

TRAINERS = {library: Trees(library=library, leaves=[2, 4], rate=0.5, rounds=15) for library in LIBRARIES}
TRAINERS["network"] = Perceptron(width=8, steps=300, batch=32, rate=0.03)


@pytest.mark.parametrize("loss", [Logistic(), LeastSquares()], ids=["classes", "numbers"])
@pytest.mark.parametrize("name", TRAINERS)
def test_each_trainer_learns_a_curve_and_heeds_the_weights(name, loss):
    if name != "network":
        pytest.importorskip(name)
    X = np.random.default_rng(0).integers(-5, 6, size=(900, 1)) / 3
    y = (np.abs(X[:, 0]) > 0.8).astype(int)
    score = TRAINERS[name].prepare(Problem(X=X[:600], y=y[:600], X_test=X[600:], y_test=y[600:], loss=loss))
    both = np.r_[X[:300], X[:300]], np.r_[y[:300], 1 - y[:300]]
    right, wrong = (score(Summary(*both, np.repeat(weights, 300)), 0) for weights in ([50.0, 1], [1.0, 50]))
    assert max(right["test_loss"], right["full_test_loss"]) < 0.1 < 0.25 < wrong["test_loss"]


def test_a_loss_without_a_target_is_skipped():
    X = np.zeros((9, 1))
    with pytest.raises(Skip, match="needs a loss with a target"):
        Trees().prepare(Problem(X=X, y=None, X_test=X, y_test=None, loss=Covariance()))


def test_the_exact_trainer_fits_a_learners_own_estimator():
    rows = Summary(np.zeros((2, 1)), np.array([0, 1]), np.array([3.0, 1]))
    model = Exact().fit(Learner(DecisionTreeClassifier()), rows, 0)
    assert model.losses(rows.X, rows.y) == pytest.approx(-np.log([0.75, 0.25]))
