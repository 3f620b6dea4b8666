"""Compactors that sample."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ..data import checks
from ..data.sampling import sample
from ..numerics.arrays import Array
from .pool import Instance, Pool
from .scores import SCORES


@dataclass(frozen=True)
class Uniform:
    """Sample rows in proportion to their weight, without replacement."""

    balances: ClassVar[bool] = False

    def importance(self, instance: Instance) -> Array | None:
        return None

    def compact(self, pool: Pool, size: int, instance: Instance, rng: np.random.Generator) -> Pool:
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

    def importance(self, instance: Instance) -> Array:
        name = self.score or instance.loss.score
        if name not in instance.scores:
            scores = SCORES[name](instance)
            mean = instance.rows.mean(scores)
            scores /= mean or 1.0
            # Every row keeps some chance, or an exact size could be out of reach.
            instance.scores[name] = np.maximum(scores, 1e-6, out=scores)
        return instance.scores[name]

    def compact(self, pool: Pool, size: int, instance: Instance, rng: np.random.Generator) -> Pool:
        scores = self.importance(instance)
        whole = len(pool) == len(scores) and pool.points is None  # Then it is in the rows' own order.
        return Uniform().compact(replace(pool, importance=scores if whole else scores[pool.index]), size, instance, rng)
