import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from halver.harness.peers.sampling import ByTarget, Uncertainty
from halver.harness.protocols import Skip, Task
from halver.solvers import Learner, Logistic


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_uncertain_rows_are_drawn_and_weights_undo_that(kind):
    rng = np.random.default_rng(0)
    X = np.linspace(0, 1, 4000)[:, None]
    y = ((X[:, 0] < 0.25) & (rng.random(len(X)) < 0.5)).astype(int)
    task = Task(X, y, Learner(kind(max_depth=1)), None, 400, 0)
    equal, weighted = (Uncertainty(power=0.5, weighted=weighted).build(task) for weighted in (False, True))
    assert np.mean(equal.X < 0.25) > 0.9 and equal.weights == pytest.approx(10)
    assert np.average(weighted.X[:, 0] < 0.25, weights=weighted.weights) == pytest.approx(0.25, abs=0.1)
    with pytest.raises(Skip):
        Uncertainty(power=1, weighted=True).build(Task(X, y, Logistic(), None, 400, 0))


def test_each_stratum_gets_its_share():
    y = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [10, 30, 60]))
    assert np.bincount(ByTarget().build(Task(np.zeros((100, 1)), y, Logistic(), None, 10, 0)).y).tolist() == [1, 3, 6]
