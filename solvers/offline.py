"""Offline compression."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import checks, classes, duplicates
from .arrays import Array
from .cells import split
from .chain import Chain, as_chain
from .effort import EFFORTS, Effort
from .losses.base import Loss
from .parallel import each, serial_blas
from .problem import Pool, Problem
from .queries import Queries, as_queries
from .rows import Coreset, Rows
from .sampling import inclusion


@dataclass(frozen=True)
class Task:
    """The checked options that `compress` and `Sketch` share."""

    size: int
    loss: Loss
    chain: Chain
    queries: Queries
    effort: str
    seed: int

    @staticmethod
    def of(size: Any, loss: Any, method: Any, queries: Any, effort: Any, seed: Any) -> "Task":
        checks.one_of("effort", effort, EFFORTS)
        size, seed = checks.whole("size", size, 1), checks.whole("seed", seed, 0)
        return Task(size, as_loss(loss), as_chain(method), as_queries(queries), effort, seed)

    def problem(self, rows: Rows, rng: np.random.Generator, context: Rows | None = None) -> Problem:
        loss = self.loss.settled(rows if context is None else context)
        loss.query_width(rows.width, rows.classes)  # Refuses data that the loss cannot take.
        if self.chain.merge_duplicates and len(rows) > self.size:
            rows = duplicates.merged(rows, self.size, rng)
        return Problem(rows, loss, self.queries, rng, context)

    def run(self, rows: Rows, rng: np.random.Generator, context: Rows | None = None) -> tuple[Array, Array]:
        """Positions in the rows' source, in rising order, and their weights."""
        problem = self.problem(rows, rng, context)
        index, weights = select(problem, self.chain, self.size, self.chain.budget(self.effort))
        order = np.argsort(index)
        return problem.rows.take(index[order]).positions, weights[order]


def as_loss(loss: Any) -> Loss:
    if not isinstance(loss, Loss):
        raise ValueError(f"loss must be an instance of a Loss, such as Logistic(), got {loss!r}")
    return loss


def select(problem: Problem, chain: Chain, size: int, effort: Effort) -> tuple[Array, Array]:
    """Run the chain: on cells if the size is large, and with a row reserved for each rare class."""
    rows = problem.rows
    if len(rows) <= size:
        return np.arange(len(rows)), rows.weights.copy()
    importance = chain.importance(problem)
    total = rows.weights.sum()
    equal = importance is None and not chain.reweight and rows.weights.min() == rows.weights.max()
    mass = rows.weights if importance is None else rows.weights * importance
    parts, offered = [], rows.weights
    if rows.classes:
        index, weights = classes.reserved(rows, inclusion(mass, size), size, problem.rng, equal=equal)
        if len(index):
            # The chain chooses among the other rows, and aims at what the reserved ones leave.
            parts.append((index, weights))
            owed, offered, mass = rows.weights.copy(), rows.weights.copy(), mass.copy()
            owed[index] -= weights
            offered[index] = mass[index] = 0
            offered *= max(total - weights.sum(), 1e-12 * total) / offered.sum()
            problem = problem.owing(owed, index, weights)
    left = size - sum(len(index) for index, _ in parts)

    def solve(part: Problem, weights: Array, quota: int) -> tuple[Array, Array]:
        index = np.flatnonzero(weights)
        pool = Pool(index, weights[index], np.broadcast_to(1.0, len(index)))
        pool = deque(chain.steps(part, pool, quota, effort), maxlen=1)[0] if len(pool) > quota else pool
        return pool.index, pool.weights

    if chain.balances and left > problem.embedding.cell:
        cells = split(rows, inclusion(mass, left), problem.embedding.cell)
        rngs = problem.rng.spawn(len(cells))

        def solve_cell(number: int) -> tuple[Array, Array]:
            cell, quota = cells[number]
            index, weights = solve(problem.within(cell, rngs[number]), offered[cell], quota)
            return cell[index], weights

        parts += each(solve_cell, range(len(cells)))
    elif left:
        parts.append(solve(problem, offered, left))
    index, weights = (np.concatenate(columns) for columns in zip(*parts, strict=True))
    return index, np.full(size, total / size) if equal else weights * (total / weights.sum())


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
        for pool in task.chain.steps(problem, start, task.size, task.chain.budget(effort)):
            owed = rows.weights.copy()
            owed[pool.index] -= pool.weights
            error = np.sqrt(max(phi.squared_length(phi.total_of(rows.weighted(owed))), 0)) / rows.weights.sum()
            held = replace(pool, points=None).take(np.argsort(pool.index))
            core = coreset_of(X, y, (values, labels), rows.take(held.index).positions, held.weights)
            yield Step(core, float(error))

    with serial_blas():
        return list(steps())
