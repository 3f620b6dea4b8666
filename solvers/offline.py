"""Offline compression."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .chain.method import Chain
from .chain.request import Request
from .compactors.pool import Pool
from .data.inputs import Input
from .data.rows import Coreset
from .losses.base import Loss
from .numerics.parallel import serial_blas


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

    X: an array, or a pandas, Polars or Arrow frame, which a loss reads by its `Encoding`.
    method: "uniform", "sensitivity", "discrepancy" (equal weights), "hybrid", or a `Chain`.
    queries: a `Ball`, a `PilotBall`, an array with one query a row, or None for the loss's default.
    effort: "low", "normal" or "high".

    The result has min(size, rows of non-zero weight) distinct rows, and positive weights that sum to the
    input's. It depends on the values and the seed alone, not on threads or the arrays' type and layout.
    """
    request = Request.of(size, loss, method, queries, effort, seed)
    given = Input.of(X, y, sample_weight, request.loss)
    with serial_blas():
        chosen = request.run(given.rows(), np.random.default_rng(seed))
    return given.coreset(X, y, *chosen)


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
    request = Request.of(size, loss, method, queries, effort, seed)
    given = Input.of(X, y, sample_weight, request.loss)

    def steps() -> Iterator[Step]:
        instance = request.instance(given.rows(), np.random.default_rng(seed))
        rows, phi = instance.rows, instance.embedding
        start = Pool(np.arange(len(rows)), rows.weights, np.ones(len(rows)))
        for pool in request.chain.steps(instance, start, request.size):
            unmatched = rows.weights.copy()
            unmatched[pool.index] -= pool.weights
            error = np.sqrt(max(phi.squared_length(phi.total_of(rows.weighted(unmatched))), 0)) / rows.weights.sum()
            held = replace(pool, points=None).take(np.argsort(pool.index))
            core = given.coreset(X, y, rows.take(held.index).positions, held.weights)
            yield Step(core, float(error))

    with serial_blas():
        return list(steps())
