"""The measures, and the one solver, that only the study uses."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from halver.harness.protocols import Metrics, Problem, Scorer, Skip, Summary, Task
from halver.harness.timing import clocked, repeated
from halver.harness.training.exact import Exact
from halver.harness.training.models import Linear
from halver.harness.training.scoring import reference_model
from halver.solvers import Ball, Kernel, SignSolver

QUERY_SEED = 1  # For the weak-coreset queries, which no solver sees.
QUERY_BLOCK = 100  # Queries whose losses on all rows are held at once.
TIMINGS, ENOUGH_SECONDS = 5, 0.05  # Signing can take microseconds, so quick solvers are timed again.
PICTURE_DECIMALS = 3  # Finer than a printed dot.


@dataclass(frozen=True, kw_only=True)
class OneHalving:
    """Sign the kernel's feature vectors of 2 x size random rows, with nothing around the sign solver.

    Solvers with the same seed get the same rows. `signed_norm` is |sum s_i v_i|, and `sign_seconds` times the signs.
    """

    signs: SignSolver
    size_varies: ClassVar[bool] = True

    def build(self, task: Task) -> Summary:
        if not isinstance(task.loss, Kernel) or 2 * task.size > len(task.X):
            raise Skip("one halving needs a kernel and twice as many rows as the size")
        rng = np.random.default_rng(task.seed)
        rows = rng.choice(len(task.X), 2 * task.size, replace=False)
        gram = task.loss.gram(task.X[rows], task.X[rows])

        def sign() -> np.ndarray:
            return self.signs.signs(gram, np.zeros(len(rows)), np.random.default_rng([task.seed, 1]))

        seconds, signs = clocked(sign)
        times = repeated(sign, seconds, runs=TIMINGS, within=ENOUGH_SECONDS)
        norm = np.sqrt(max(signs @ gram @ signs, 0.0))
        return task.select(rows[signs == signs[0]], signed_norm=norm, sign_seconds=min(times))


def _optimum(problem: Problem) -> np.ndarray:
    model = reference_model(problem, Exact())
    if not isinstance(model, Linear):
        raise Skip("this measure needs a linear model")
    return model.parameters.ravel()


@dataclass(frozen=True, kw_only=True)
class Around:
    """Max discrepancy over balls of several radii about the full-data optimum, whatever the coreset was built for."""

    radii: list[float]

    def prepare(self, problem: Problem) -> Scorer:
        searches = [problem.adversary(Ball(radius, _optimum(problem))) for radius in self.radii]
        return lambda summary, seed: {"radii": self.radii, "around": [search(summary).value for search in searches]}


@dataclass(frozen=True, kw_only=True)
class Weak:
    """For each multiplicative error m, the least additive error a with |error(q)| <= a N + m F(q) on a set of queries.

    The set has `directions` random queries at each radius about the origin and about the optimum.
    """

    multiplicative: list[float]
    radii: list[float]
    directions: int

    def prepare(self, problem: Problem) -> Scorer:
        optimum, rng = _optimum(problem), np.random.default_rng(QUERY_SEED)
        offsets = rng.standard_normal((2, len(self.radii), self.directions, len(optimum)))
        offsets *= np.array(self.radii)[:, None, None] / np.linalg.norm(offsets, axis=-1, keepdims=True)
        offsets[1] += optimum
        queries = offsets.reshape(-1, len(optimum))
        blocks = np.array_split(queries, range(QUERY_BLOCK, len(queries), QUERY_BLOCK))
        full = np.concatenate(
            [problem.loss.values(problem.X, np.asarray(problem.y), block).sum(axis=0) for block in blocks]
        )

        def score(summary: Summary, seed: int) -> Metrics:
            error = np.abs(summary.weights @ problem.loss.values(summary.X, np.asarray(summary.y), queries) - full)
            additive = np.max(error - np.outer(self.multiplicative, full), axis=1).clip(0) / len(problem.X)
            return {
                "multiplicative": self.multiplicative,
                "additive": additive.tolist(),
                "relative_error": np.max(error / full),
                "weak_queries": len(queries),
                "weak_radius": max(self.radii),
            }

        return score


@dataclass(frozen=True)
class Picture:
    """The kept rows' first two columns and their weights, so that the table alone can draw them."""

    def prepare(self, problem: Problem) -> Scorer:
        return lambda summary, seed: {
            "points": np.column_stack([summary.X[:, :2], summary.weights]).round(PICTURE_DECIMALS).tolist()
        }
