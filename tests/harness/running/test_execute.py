from collections import Counter
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pytest

from halver.harness.config.grid import expand
from halver.harness.config.library import Library
from halver.harness.config.run import Component
from halver.harness.config.settings import load
from halver.harness.data.plan import load_data
from halver.harness.measures import describe
from halver.harness.protocols import Summary, Table, Task
from halver.harness.running.dispatch import dispatch
from halver.harness.running.execute import Executor
from halver.harness.running.outcome import Outcome
from halver.harness.training.exact import Exact
from halver.solvers import Covariance

LIBRARY = Library(Path("no folder"))
LEARNERS = ("trees", "tree_regression", "network", "network_regression")
TASK = Task(np.eye(4), None, Covariance(), None, 2, 0)


class Prices:
    """Positive targets."""

    def load(self):
        X = np.random.default_rng(0).normal(size=(800, 4))
        return Table(X[:, :3], target=np.exp(X.sum(axis=1) / 2))


def runs_of(*overrides):
    small = ["experiment=smoke", "dataset=mixture", "dataset.d=3", "rows=600", "size=48", "seed=0"]
    return [run for run, _ in expand(load([*small, *overrides], LIBRARY))]


def execute(runs):
    executor, data = Executor(), load_data(runs)
    outcomes = [executor(run, data[run.problem_identity], 600) for run in runs]
    assert [outcome.reason for outcome in outcomes] == [""] * len(runs)
    return [outcome.metrics for outcome in outcomes]


@pytest.mark.parametrize("loss", LEARNERS)
def test_every_learner_is_measured_and_trained(loss):
    [metrics] = execute(runs_of(f"loss={loss}", "loss.estimator.max_iter=3", "solver=hybrid", "solver.effort=low"))
    assert np.isfinite([metrics[name] for name in ("max_discrepancy", "excess_loss", "test_loss")]).all()


@pytest.mark.parametrize("loss", [name for name in LIBRARY.names("loss") if name not in LEARNERS])
def test_every_loss_is_measured_and_the_hybrid_beats_uniform(loss):
    runs = runs_of(f"loss={loss}", "solver=uniform,hybrid")
    if loss in ("poisson", "gamma", "tweedie"):
        prices = Component("prices", {"_target_": f"{__name__}.Prices"})
        runs = [replace(run, dataset=prices) for run in runs]
    uniform, hybrid = execute(runs)
    assert 0 <= hybrid["max_discrepancy"] < uniform["max_discrepancy"]
    assert np.isfinite([hybrid[name] for name in ("excess_loss", "test_loss", "model_distance", "build_seconds")]).all()


def test_a_sorted_and_sharded_stream_reports_rows_of_the_input():
    stream = "solver=[uniform,{name:sketch,order:sorted,shards:3,batch:70}]"
    uniform, sketch = execute(runs_of(stream, "queries=ball"))
    assert sketch["max_discrepancy"] < uniform["max_discrepancy"] / 3
    assert 48 <= sketch["rows_held"] <= 200


def test_the_reference_is_fitted_once_for_all_runs_and_query_sets(monkeypatch):
    sizes, fit = Counter(), Exact.fit
    monkeypatch.setattr(Exact, "fit", lambda *args: sizes.update([len(args[2].X)]) or fit(*args))
    execute(runs_of("solver=uniform", "seed=0,1", "queries=ball,pilot_ball"))
    assert sizes == {600: 1, 48: 4}


def test_a_build_that_compiled_is_not_the_one_timed():
    class Compiles:
        builds, double = 0, staticmethod(numba.njit(lambda x: 2 * x))

        def build(self, task):
            self.builds += 1
            return task.select([0, self.double(1)])

    executor, solver = Executor(), Compiles()
    for expected in (2, 3):
        executor.build(solver, TASK, 600)
        assert solver.builds == expected


@pytest.mark.parametrize(
    ("loss", "trainer"), [("gaussian_kernel", "mlp"), ("laplace_kernel", "sgd"), ("kmeans", "sgd")]
)
def test_a_trainer_that_cannot_train_skips_the_run(loss, trainer):
    (run,) = runs_of(f"loss={loss}", f"trainer={trainer}", "solver=uniform")
    outcome = Executor()(run, load_data([run])[run.problem_identity], 600)
    assert (outcome.status, outcome.metrics) == ("skipped", {})
    assert trainer in outcome.reason.lower()


def test_weights_and_repeats_are_described():
    summary = Summary(np.array([[1.0], [1], [1], [2]]), np.array([0, 0, 1, 1]), np.array([1.0, 1, 3, 3]))
    assert describe(summary) == {"kept": 4, "repeated_share": 0.25, "weight_spread": 0.5, "weight_ratio": 1.5}


def test_lanes_start_on_different_problems_and_every_run_is_done_once():
    runs, taken = runs_of("loss=logistic,hinge,covariance"), [[], []]
    lanes = [lambda run, *_, own=own: own.append(run.loss.label) or Outcome("ok") for own in taken]
    done = [run.identity for run, _ in dispatch(runs, load_data(runs), lanes, time_limit=1)]
    assert sorted(done) == sorted(run.identity for run in runs)
    assert (taken[0][0], taken[1][0]) == ("logistic", "hinge")
