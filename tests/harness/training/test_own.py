from dataclasses import dataclass

import numpy as np
import pytest

from halver.harness.data.synthetic import HeavyTailed
from halver.harness.protocols import Problem, Summary
from halver.harness.training.exact import Exact
from halver.harness.training.scoring import Training
from halver.solvers import LeastSquares, Logistic, Loss


@dataclass(frozen=True)
class Squares(Loss):
    target = "number"

    def values(self, X, y, queries):
        return (X @ queries[:, :-1].T + queries[:, -1] - y[:, None]) ** 2


class Softmax(Logistic):
    pass


class Cubes(Loss):
    def values(self, X, y, queries):
        return (X @ queries.T) ** 3


def scores(loss):
    table = HeavyTailed(n=300, d=3, classes=3, freedom=4).load()
    X, y = table.X, table.label if loss.target == "class" else table.target
    score = Training(Exact()).prepare(Problem(X=X[:200], y=y[:200], X_test=X[200:], y_test=y[200:], loss=loss))
    return {
        name: value for name, value in score(Summary(X[:50], y[:50], np.full(50, 4.0)), 0).items() if "sec" not in name
    }


@pytest.mark.parametrize(("own", "packaged"), [(Squares(), LeastSquares()), (Softmax(l2=3), Logistic(l2=3))])
def test_an_own_loss_gets_the_measures_of_its_packaged_twin(own, packaged):
    assert scores(own) == pytest.approx(scores(packaged), rel=1e-5)
    assert scores(own)["excess_loss"] > 0.001


def test_a_loss_that_is_not_to_be_minimised_gets_none():
    assert scores(Cubes()) == {}
