"""Offline compression."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import checks, duplicates
from .arrays import Array
from .chain import Chain, as_chain
from .effort import EFFORTS
from .losses.base import Loss
from .parallel import serial_blas
from .problem import Pool, Problem
from .queries import PilotBall, Queries, as_queries
from .rows import Coreset, Rows
from .selection import select


@dataclass(frozen=True)
class Task:
    """The checked options that `compress` and `Sketch` share."""

    size: int
    loss: Loss
    chain: Chain
    queries: Queries
    effort: str
    seed: int
    final: bool = True  # False for a sketch's compactions.

    @staticmethod
    def of(size: Any, loss: Any, method: Any, queries: Any, effort: Any, seed: Any) -> "Task":
        checks.one_of("effort", effort, EFFORTS)
        size, seed = checks.whole("size", size, 1), checks.whole("seed", seed, 0)
        return Task(size, as_loss(loss), as_chain(method), as_queries(queries), effort, seed)

    def problem(self, rows: Rows, rng: np.random.Generator, context: Rows | None = None) -> Problem:
        loss = self.loss.settled(rows if context is None else context)
        loss.query_width(rows.width, rows.classes)  # Refuses data that the loss cannot take.
        if self.queries is not None and not isinstance(self.queries, PilotBall):
            loss.regions(rows, self.queries, rng)  # Refuses queries of another width, even if no step reads them.
        if self.chain.merge_duplicates and len(rows) > self.size:
            rows = duplicates.merged(rows, self.size, rng)
        return Problem(rows, loss, self.queries, self.chain.budget(self.effort), rng, context)

    def run(self, rows: Rows, rng: np.random.Generator, context: Rows | None = None) -> tuple[Array, Array]:
        """Positions in the rows' source, in rising order, and their weights."""
        problem = self.problem(rows, rng, context)
        index, weights = select(problem, self.chain, self.size, final=self.final)
        order = np.argsort(index)
        return problem.rows.take(index[order]).positions.astype(np.int64), weights[order]


def as_loss(loss: Any) -> Loss:
    if not isinstance(loss, Loss):
        raise ValueError(f"loss must be an instance of a Loss, such as Logistic(), got {loss!r}")
    return loss


def coreset_of(X: Any, y: Any, columns: tuple[Array, Array | None], indices: Array, weights: Array) -> Coreset:
    """The chosen rows: of the user's own frames, or else of the checked `columns`."""
    chosen = [
        given.iloc[indices] if hasattr(given, "iloc") else None if checked is None else np.asarray(checked[indices])
        for given, checked in zip((X, y), columns, strict=True)
    ]
    return Coreset(indices, weights, *chosen)


def compress(
    X: Any,
    y: Any = None,
    *,
    size: int,
    loss: Loss,
    method: str | Chain = "hybrid",
    queries: Any = None,
    sample_weight: Any = None,
    effort: str = "normal",
    seed: int = 0,
) -> Coreset:
    """Choose `size` weighted rows whose sum of losses is close to that of all rows, for every query.

    method: "uniform", "sensitivity", "discrepancy" (equal weights), "hybrid", or a `Chain`.
    queries: a `Ball`, a `PilotBall`, an array with one query a row, or None for the loss's default.
    effort: "low", "normal" or "high".

    The result has min(size, rows of non-zero weight) distinct rows, and positive weights that sum to the
    input's. It depends on the values and the seed alone, not on threads or the arrays' type and layout.
    """
    task = Task.of(size, loss, method, queries, effort, seed)
    values, labels, weights = checks.columns_of(X, y, sample_weight, task.loss.target)
    with serial_blas():
        chosen = task.run(checks.as_rows(values, labels, weights, task.loss.target), np.random.default_rng(seed))
    return coreset_of(X, y, (values, labels), *chosen)


@dataclass(frozen=True)
class Step:
    """The rows held after one step of a chain, and the norm of their residual in phi, over the total weight."""

    coreset: Coreset
    error: float


def halvings(
    X: Any,
    y: Any = None,
    *,
    size: int,
    loss: Loss,
    method: str | Chain = "discrepancy",
    queries: Any = None,
    sample_weight: Any = None,
    effort: str = "normal",
    seed: int = 0,
) -> list[Step]:
    """Run a chain on all rows at once, without cells or reserved classes, and keep every step.

    For a kernel the error is the exact MMD, which takes time quadratic in the rows.
    """
    task = Task.of(size, loss, method, queries, effort, seed)
    values, labels, weights = checks.columns_of(X, y, sample_weight, task.loss.target)

    def steps() -> Iterator[Step]:
        problem = task.problem(checks.as_rows(values, labels, weights, task.loss.target), np.random.default_rng(seed))
        rows, phi = problem.rows, problem.embedding
        start = Pool(np.arange(len(rows)), rows.weights, np.ones(len(rows)))
        for pool in task.chain.steps(problem, start, task.size):
            owed = rows.weights.copy()
            owed[pool.index] -= pool.weights
            error = np.sqrt(max(phi.squared_length(phi.total_of(rows.weighted(owed))), 0)) / rows.weights.sum()
            held = replace(pool, points=None).take(np.argsort(pool.index))
            core = coreset_of(X, y, (values, labels), rows.take(held.index).positions, held.weights)
            yield Step(core, float(error))

    with serial_blas():
        return list(steps())
