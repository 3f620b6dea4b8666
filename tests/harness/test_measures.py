import numpy as np
import pytest

from halver.harness.measures import PenaltyPath
from halver.harness.protocols import Problem, Summary
from halver.solvers import Covariance, LeastSquares

X, Y = np.array([[-1.0], [1], [-2], [2]]), np.array([-1.0, 1, -2, 2])


def score(loss, rows):
    problem = Problem(X=X, y=Y, X_test=X, y_test=Y, loss=loss)
    return PenaltyPath([1e-9, 20]).prepare(problem)(Summary(X[rows], Y[rows], np.full(len(rows), 4 / len(rows))), 0)


def test_a_coreset_that_is_exact_at_one_penalty_shows_its_error_at_another():
    # The objective is 10 (1 - w)^2 + 10 w^2 at l2 = 20, with the least value 5. The inner rows give w = 4 / 14.
    found = score(LeastSquares(), [0, 1])
    assert found["path_excess_losses"] == pytest.approx([0, 20 * (1 / 2 - 2 / 7) ** 2 / 5], abs=1e-8)
    assert found["worst_excess_loss"] == found["path_excess_losses"][1]


def test_a_loss_without_a_penalty_has_no_path():
    assert score(Covariance(), [0, 1]) == {}


@pytest.mark.parametrize("penalties", [[], [-1], 3])
def test_bad_penalties_are_refused(penalties):
    with pytest.raises(ValueError, match="list of numbers"):
        PenaltyPath(penalties)
