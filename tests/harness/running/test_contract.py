from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from halver.harness.protocols import Task
from halver.harness.running.contract import checked_summary, joined_metrics
from halver.solvers import Logistic

N, SIZE = 2000, 32
TASK = Task(np.random.default_rng(0).standard_t(3, (N, 2)), np.arange(N) % 2, Logistic(), None, SIZE, 0)
FAIR = TASK.select(np.arange(SIZE))
VARYING = SimpleNamespace(size_varies=True)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (TASK.select(np.arange(SIZE + 1)), "33 rows for a size of 32"),
        (replace(FAIR, weights=np.ones(3)), "3 weights"),
        (replace(FAIR, weights=FAIR.weights[:, None]), "shape"),
        (replace(FAIR, weights=np.r_[np.nan, FAIR.weights[1:]]), "not finite"),
        (replace(FAIR, weights=np.r_[-1, FAIR.weights[1:]]), "negative weight"),
        (replace(FAIR, weights=np.zeros(SIZE)), "sum to 0,"),
        (replace(FAIR, weights=np.ones(SIZE)), "sum to 32, but must sum to about the 2,000"),
        (replace(FAIR, weights=np.eye(SIZE)[0]), "sum to 1,"),
        (replace(FAIR, weights=4 * FAIR.weights), "sum to 8000"),
        (replace(FAIR, weights=np.geomspace(0.1, 4, SIZE)), "must sum to about"),
        (replace(FAIR, y=None), "one finite y"),
        (replace(FAIR, y=2 * FAIR.y - 1), "class codes"),
        (replace(FAIR, metrics={"excess_loss": 0}), "its own excess_loss"),
    ],
)
def test_an_answer_that_breaks_the_contract_is_refused(answer, message):
    with pytest.raises(ValueError, match=message):
        checked_summary(answer, object(), TASK)


def test_unit_weights_are_refused_even_on_half_of_the_rows():
    task = replace(TASK, size=N // 2)
    with pytest.raises(ValueError, match="sum to 1000"):
        checked_summary(task.select(np.arange(N // 2), np.ones(N // 2)), object(), task)


@pytest.mark.parametrize("size", [8, 32, 512])
@pytest.mark.parametrize("power", [1, 2])
def test_unbiased_importance_samples_are_welcome(size, power):
    task, rng = replace(TASK, size=size), np.random.default_rng(0)
    chances = np.linalg.norm(task.X, axis=1) ** power
    chances /= chances.sum()
    totals = []
    for _ in range(200):
        rows = rng.choice(N, size, p=chances)
        totals.append(checked_summary(task.select(rows, 1 / (size * chances[rows])), object(), task).weights.sum())
    assert np.ptp(totals) > 0.1 * N


def test_a_solver_may_declare_that_its_size_varies():
    assert len(checked_summary(TASK.select(np.arange(2 * SIZE)), VARYING, TASK).X) == 2 * SIZE
    with pytest.raises(ValueError, match="65 rows"):
        checked_summary(TASK.select(np.arange(2 * SIZE + 1)), VARYING, TASK)


@pytest.mark.parametrize("name", ["build_seconds", "size", "status", "n", "key", "loss.l2"])
def test_a_metric_cannot_replace_another_column(name):
    with pytest.raises(ValueError, match=f"'{name}' has the name of another column"):
        joined_metrics([{"build_seconds": 1.0}, {name: 0}])


def test_metrics_become_plain_values():
    assert joined_metrics([{"a": np.float32(0.5)}, {3: np.arange(2)}]) == {"a": 0.5, "3": [0, 1]}
    with pytest.raises(ValueError, match="'a' must be a number or a list"):
        joined_metrics([{"a": 1j}])
