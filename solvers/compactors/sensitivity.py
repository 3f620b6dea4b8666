"""Compactors that sample."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from .. import checks
from ..arrays import Array
from ..problem import Pool, Problem
from ..sampling import sample
from .scores import SCORES


@dataclass(frozen=True)
class Uniform:
    """Sample rows in proportion to their weight, without replacement."""

    balances: ClassVar[bool] = False

    def importance(self, problem: Problem) -> Array | None:
        return None

    def compact(self, pool: Pool, size: int, problem: Problem, rng: np.random.Generator) -> Pool:
        return pool.take(*sample(pool.weights, pool.importance, size, rng))


@dataclass(frozen=True)
class Sensitivity:
    """Sample rows in proportion to weight times score, without replacement, and weight them inversely.

    `score` names one of `SCORES`. The default is the one published for the loss.
    """

    score: str | None = None

    balances: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.score is not None:
            checks.one_of("score", self.score, SCORES)

    def importance(self, problem: Problem) -> Array:
        name = self.score or problem.loss.score
        if name not in problem.scores:
            scores = SCORES[name](problem)
            mean = problem.rows.mean(scores)
            scores /= mean or 1.0
            # Every row keeps some chance, or an exact size could be out of reach.
            problem.scores[name] = np.maximum(scores, 1e-6, out=scores)
        return problem.scores[name]

    def compact(self, pool: Pool, size: int, problem: Problem, rng: np.random.Generator) -> Pool:
        scores = self.importance(problem)
        whole = len(pool) == len(scores) and pool.points is None  # Then it is in the rows' own order.
        return Uniform().compact(replace(pool, importance=scores if whole else scores[pool.index]), size, problem, rng)
