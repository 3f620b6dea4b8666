"""The embedding against its vectors written out in full."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from halver import solvers as h
from halver.solvers.data.rows import Rows
from halver.solvers.learner.leaves import one_of_each_pair


@pytest.fixture
def problem(table, rng):
    X, _, y = table(600)
    teacher = DecisionTreeClassifier(max_depth=3).fit(X, y)
    rows = Rows(X, y, rng.random(len(X)) + 0.5, 2)
    return rows, teacher, h.Learner(teacher, teacher=teacher).embed(rows, None, 100, rng)


def test_inner_products_are_those_of_the_vectors(problem):
    rows, _, phi = problem
    points, weights = phi.lift(rows.take(np.arange(30))), rows.weights[:30]
    vectors = np.stack([phi.total(points[[i]], np.ones(1)) for i in range(30)])
    gram = vectors @ vectors.T
    assert phi.gram(points, points) == pytest.approx(gram, abs=1e-5)
    assert phi.squared_norms(points) == pytest.approx(gram.diagonal(), abs=1e-5)
    assert phi.project(phi.total(points, weights), points) == pytest.approx(gram @ weights)


def test_importance_follows_the_teachers_gradient(problem, rng):
    rows, teacher, phi = problem
    gradients = np.abs(rows.y - teacher.predict_proba(rows.X)[:, 1])
    importance, total = phi.survey(rows, 100, rng)
    assert np.corrcoef(importance, gradients)[0, 1] == pytest.approx(1)
    assert total == pytest.approx(phi.total_of(rows))


def test_the_greedy_rule_cancels_each_leafs_total():
    leaves, amounts = np.array([[0], [0], [1], [1], [0], [0]]), np.array([[1.0], [-3], [1], [-1], [-1], [1]])
    totals = np.array([[2.0], [-1]])
    assert one_of_each_pair(leaves, amounts, totals, np.ones(2)).tolist() == [1, 2, 5]
    assert totals.tolist() == [[0], [0]]
