"""Greedy choice with fully corrected weights: orthogonal matching pursuit on gradients, and weighted kernel herding."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from halver.harness.peers.base import Rival, require_counts, require_positive
from halver.harness.peers.geometry import Geometry, geometry_of
from halver.harness.protocols import Skip, Summary, Task
from halver.solvers import Kernel

SPANNED = 1e-14  # A vector at this squared sine from the members' span adds nothing that float64 can resolve.
MATCHED = 1e-12  # A correlation this small, against the largest at the start, is rounding error.
STEPS = 4  # For each row of the size. Steps beyond the first replace the rows that were dropped.


def pursue(vectors: Geometry, with_total: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """At most `size` of the vectors, with positive weights, whose sum is near a total.

    This is Lawson and Hanson's non-negative least squares, stopped at `size` members. Each step adds the vector at the
    least angle to the residual, and fits all weights again. It costs O(size (len(vectors) + size)).
    """
    lengths = vectors.lengths()
    target = with_total / lengths
    cosines, factor = np.empty((size, len(vectors))), np.zeros((size, size))  # The members' rows, and their Cholesky.
    members, weights = np.empty(0, int), np.empty(0)
    for _ in range(STEPS * size):
        count = len(members)
        gains = target - weights @ cosines[:count]
        gains[members] = 0
        best = int(gains.argmax())
        if count == size or gains[best] <= MATCHED * target.max():
            break
        cosines[count] = vectors.with_member(best) / lengths / lengths[best]
        shared = solve_triangular(factor[:count, :count], cosines[count, members], lower=True) if count else weights
        if (squared_sine := 1 - shared @ shared) < SPANNED:
            break
        factor[count, :count], factor[count, count] = shared, np.sqrt(squared_sine)
        members, weights = np.append(members, best), np.append(weights, 0.0)
        while (free := cho_solve((factor[: len(members), : len(members)], True), target[members])).min() <= 0:
            weights, leaving = _to_boundary(weights, free)
            _remove(leaving, cosines[: len(members)], factor[: len(members), : len(members)])
            members, weights = np.delete(members, leaving), np.delete(weights, leaving)
        weights = free
    return members, weights / lengths[members]


def _to_boundary(weights: np.ndarray, free: np.ndarray) -> tuple[np.ndarray, int]:
    """Move from the weights towards the free solution until one reaches 0, and say which."""
    falling = np.flatnonzero(free <= 0)
    shares = weights[falling] / np.maximum(weights[falling] - free[falling], np.finfo(float).tiny)
    return np.maximum(weights + shares.min() * (free - weights), 0), int(falling[shares.argmin()])


def _remove(member: int, cosines: np.ndarray, factor: np.ndarray) -> None:
    """Close the gap that a member leaves, in place. QR makes the factor's later rows triangular again."""
    cosines[member:-1] = cosines[member + 1 :]
    factor[member:-1, :member] = factor[member + 1 :, :member]
    factor[member:-1, member:-1] = np.transpose(np.linalg.qr(factor[member + 1 :, member:].T, mode="r"))


def pursued(task: Task, vectors: Geometry, rows: np.ndarray) -> Summary:
    """Pursuit of the total of all vectors among these rows. If they fit the size, it only finds their best weights."""
    offered = vectors.take(rows)
    members, weights = pursue(offered, offered.with_total(vectors), min(task.size, len(rows)))
    return task.select(rows[members], weights)


@dataclass(frozen=True, kw_only=True)
class MatchingPursuit(Rival):
    """Gradient matching (Killamsetty and others, 2021) at the optimum of all rows, by default with the Hessian too.

    It chooses among `candidates` rows, and matches the total of all. Once that is exact, it adds no more rows.
    """

    hessian: bool = True
    emphasis: float = 1e4
    candidates: int = 20_000

    def __post_init__(self) -> None:
        require_counts(candidates=self.candidates)
        require_positive("emphasis", self.emphasis)

    def choose(self, task: Task, rng: np.random.Generator) -> Summary:
        if isinstance(task.loss, Kernel):
            raise Skip("for a kernel, matching pursuit is the solver weighted_herding")
        vectors = geometry_of(task, emphasis=self.emphasis, hessian=self.hessian)
        return pursued(task, vectors, vectors.pool(max(self.candidates, task.size), rng))


@dataclass(frozen=True, kw_only=True)
class WeightedHerding(Rival):
    """Kernel herding with the best positive weights after each step (Bach, Lacoste-Julien and Obozinski, 2012).

    It chooses among `candidates` rows, whose mean kernel values over all rows take most of its time.
    """

    candidates: int = 20_000

    def __post_init__(self) -> None:
        require_counts(candidates=self.candidates)

    def choose(self, task: Task, rng: np.random.Generator) -> Summary:
        if not isinstance(task.loss, Kernel):
            raise Skip("this solver serves only kernels")
        vectors = geometry_of(task)
        return pursued(task, vectors, vectors.pool(max(self.candidates, task.size), rng))
