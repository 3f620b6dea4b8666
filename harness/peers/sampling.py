"""Samplers that are used for trees and networks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from halver.harness.protocols import Skip, Summary, Task
from halver.harness.training.models import seeded
from halver.solvers import Learner, compress

FLOOR = 0.05  # Of the mean score, added to every row's, so that no region goes without rows.


@dataclass(frozen=True, kw_only=True)
class Uncertainty:
    """Sample by a `power` of the uncertainty of the learner's own fit to all rows.

    For classes that is 1 - sum p^2. For numbers it is the squared error that a second fit expects of the first.
    If `weighted`, rows weigh inversely to their chance. Otherwise they weigh the same, which is consistent too,
    since the chance does not depend on the label.
    """

    power: float
    weighted: bool

    def build(self, task: Task) -> Summary:
        if not isinstance(task.loss, Learner):
            raise Skip("uncertainty sampling needs a Learner")
        scores = _uncertainties(task.loss, task) ** self.power
        scores = scores + FLOOR * (scores.mean() or 1)
        drawn = compress(
            task.X, task.y, size=task.size, loss=task.loss, method="uniform", sample_weight=scores, seed=task.seed
        )
        if not self.weighted:
            return task.select(drawn.indices)
        weights = drawn.weights / scores[drawn.indices]
        return task.select(drawn.indices, weights * (len(task.X) / weights.sum()))


def _uncertainties(loss: Learner, task: Task) -> np.ndarray:
    def fitted(y: Any) -> Any:
        return seeded(loss.estimator, task.seed).fit(task.X, y)

    if loss.target == "class":
        return np.maximum(1 - (fitted(task.y).predict_proba(task.X) ** 2).sum(1), 0)
    errors = np.abs(task.y - fitted(task.y).predict(task.X))
    return np.maximum(fitted(errors).predict(task.X), 0) ** 2


@dataclass(frozen=True)
class ByTarget:
    """Proportional stratification: one row at random from each of `size` equal runs, in the order of the target."""

    def build(self, task: Task) -> Summary:
        if task.y is None:
            raise Skip("stratifying by the target needs a loss that has one")
        rng, n = np.random.default_rng(task.seed), len(task.X)
        order = np.lexsort([rng.random(n), task.y])
        edges = np.linspace(0, n, min(task.size, n) + 1).astype(int)
        return task.select(order[rng.integers(edges[:-1], edges[1:])])
