"""One run: build a coreset under the timer, then measure it."""

import sys
import time
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from traceback import extract_tb
from typing import Any

import numpy as np

from halver.harness.config.run import Component, Run, digest
from halver.harness.data.split import Split
from halver.harness.measures import describe
from halver.harness.problem import Problem
from halver.harness.protocols import Measure, Scorer, Skip, Solver, Summary, Task
from halver.harness.running.clock import Clock
from halver.harness.running.outcome import Outcome
from halver.harness.training.scoring import Training
from halver.solvers import median_bandwidth


@dataclass
class Executor:
    """Executes runs one after another, keeping the latest problem and what its runs share."""

    clock: Clock = field(default_factory=Clock)
    _identity: str = ""
    _problem: Problem | None = None

    def __call__(self, run: Run, data: Split, time_limit: float) -> Outcome:
        try:
            return self._execute(run, data, time_limit)
        except Skip as skip:
            return Outcome("skipped", str(skip))
        except Exception as error:
            frame = extract_tb(error.__traceback__)[-1]
            return Outcome("failed", f"{type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})")

    def _execute(self, run: Run, data: Split, time_limit: float) -> Outcome:
        if self._problem is None or run.problem_identity != self._identity:
            self._problem, self._identity = pose(run, data), run.problem_identity
        problem = replace(self._problem, queries=_created(self._problem, run.queries))
        scorers = [_scorer(problem, run, component) for component in (*run.measures, run.trainer)]
        task = Task(problem.X, problem.y, problem.loss, problem.queries, run.size, run.solver_seed)
        summary, seconds = self.build(run.solver.create(), task, time_limit)
        metrics = {"build_seconds": seconds, **describe(summary), **summary.metrics}
        with self.clock.limit(time_limit):
            for scorer in filter(None, scorers):
                metrics |= scorer(summary, task.seed)
        plain = {name: np.asarray(value).tolist() for name, value in metrics.items()}
        return Outcome("ok", metrics=plain, summary=replace(summary, metrics={}))

    def build(self, solver: Solver, task: Task, time_limit: float) -> tuple[Summary, float]:
        """The summary and the seconds it took. A first build that paid a one-off cost is not the one reported."""
        for _ in range(2):
            before = self.clock.compilations, len(sys.modules)
            with self.clock.limit(time_limit):
                start = time.perf_counter()
                built = solver.build(task)
                seconds = time.perf_counter() - start
            if before == (self.clock.compilations, len(sys.modules)) and not getattr(solver, "warm_up", False):
                break
        return _checked(built, task), seconds


def pose(run: Run, data: Split) -> Problem:
    """The run's problem, before queries. A kernel's bandwidth is fixed here, so that all solvers get the same."""
    loss = run.loss.create()
    X, y = data.train.X, data.train.y[loss.target]
    if getattr(loss, "bandwidth", 0) is None:
        loss = replace(loss, bandwidth=median_bandwidth(X))
    for array in (X, y):
        if array is not None:
            array.flags.writeable = False
    return Problem(X=X, y=y, X_test=data.test.X, y_test=data.test.y[loss.target], loss=loss)


def _created(problem: Problem, component: Component) -> Any:
    return problem.once(digest(component.config), component.create)


def _scorer(problem: Problem, run: Run, component: Component) -> Scorer | None:
    created = _created(problem, component)
    if created is None:
        return None
    measure = created if isinstance(created, Measure) else Training(created)
    return problem.once(digest(asdict(component), run.queries.config), lambda: measure.prepare(problem))


def _checked(built: Any, task: Task) -> Summary:
    """A solver's answer as plain arrays, or an error that says what is wrong with it."""
    X, weights = np.asarray(built.X, float), np.asarray(built.weights, float)
    if X.shape != (len(weights), task.X.shape[1]) or not len(X):
        raise ValueError(f"the solver returned points of shape {X.shape} with {len(weights)} weights")
    if not (np.isfinite(X).all() and np.isfinite(weights).all()):
        raise ValueError("the solver returned a point or a weight that is not finite")
    if task.y is not None and np.shape(built.y) != weights.shape:
        raise ValueError("the solver must return one y for each point")
    y, indices = (None if array is None else np.asarray(array) for array in (built.y, built.indices))
    return Summary(X, y, weights, indices, getattr(built, "metrics", {}))
