"""Choose a coreset's rows for their best positive weights, in rounds over a working set of the candidates."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..compactors.effort import Effort
from ..compactors.pool import Pool
from ..embeddings.base import IMPORTANCE_FLOOR, Embedding
from ..numerics.arrays import Array
from ..numerics.linalg import usual_mean
from ..numerics.parallel import blocks, each
from ..numerics.whitening import inverse_factor
from .tableau import Quadratic

Result = TypeVar("Result")
# From the members' positions in the pool and their weights: further coordinates of phi for the pool, and their total.
Feedback = Callable[[Array, Array], tuple[Array, Array] | None]

LEAST_RIDGE = 1e-8  # Pivots lose their precision below it. A smaller slack is reached by plain solves.
MOST_RIDGE = 0.01  # A Gram matrix that needs more to be definite is none.
SMALL = 256  # Coresets below this size get up to so many newcomers whatever the effort, as they cost little.
MOST_ROUND_ROWS = 2**14  # Rounds times size. Long searches are for small coresets.
FEEDBACK_ROUNDS = 2  # The most after each feedback.
FULL = 0.85  # The share of the size that should have positive weights.
AMPLE_POOL = 4  # With fewer candidates for each member, fewer rounds see them all.
BAND = 128  # Rows of the Gram matrix that one thread computes at a time.
NEGLIGIBLE = 1e-9  # Of its sampling weight: the weight of a row that only makes up the size.


def refined(
    phi: Embedding, pool: Pool, held: Pool, total: Array, effort: Effort, rng: np.random.Generator, feedback: Feedback
) -> Pool:
    """As many of the pool's rows as are `held`, with positive weights, and a residual that is no longer.

    Each round works on the members and on the candidates that point most along the residual, and costs O(size^3).
    Rounds stop once the residual is below the embedding's slack, since phi then says nothing more.
    """
    search = _Exchange(phi, pool, held, total)
    start = search.members, search.weights
    if not (phi.finite and search.solve() and search.settled()):
        search.exchange(effort.exchanges, effort, rng)
    for _ in range(effort.feedbacks):
        if (found := feedback(search.members, search.weights)) is not None:
            search.extend(*found)
            search.exchange(min(effort.exchanges, FEEDBACK_ROUNDS), effort, rng)
    if phi.slack < LEAST_RIDGE:
        search.solve()
    members, weights = search.shorter(start, search.filled())
    order = np.argsort(members)
    return pool.take(members[order], weights[order])


class _Exchange:
    """The members and their weights, and the Gram matrix of the last working set.

    Vectors are divided by their `norms`, and weights multiplied. A ridge draws weights towards those of sampling.
    """

    def __init__(self, phi: Embedding, pool: Pool, held: Pool, total: Array) -> None:
        self.phi, self.size, self.mass = phi, len(held), held.weights.sum()
        self.points, self.dots = pool.known()
        self.members, self.weights = np.flatnonzero(np.isin(pool.index, held.index)), held.weights
        self.prior = pool.weights / pool.chances(self.size)
        self.prior[self.members] = held.weights
        self.norms = np.sqrt(np.maximum(phi.squared_norms(self.points), 0), dtype=float)
        self.norms += IMPORTANCE_FLOOR * usual_mean(self.norms, pool.weights) or 1.0
        self.squared_total = phi.squared_length(total) if phi.finite else None
        self.extra = np.empty((len(pool), 0))  # The coordinates that feedback adds to phi.
        self.known, self.gram = np.empty(0, np.intp), np.empty((0, 0))
        self.ridge = phi.slack

    def extend(self, coordinates: Array, total: Array) -> None:
        self.extra, self.dots = np.hstack([self.extra, coordinates]), self.dots + coordinates @ total
        scaled = coordinates[self.known] / self.norms[self.known, None]
        self.gram, self.squared_total = self.gram + scaled @ scaled.T, None

    def residual_dots(self, members: Array, weights: Array, at: Array | slice = slice(None)) -> Array:
        """The inner products of the residual of these rows with the candidates."""
        total, points = self.phi.total(self.points[members], weights), self.points[at]
        parts = each(lambda part: self.phi.project(total, points[part]), blocks(len(points), 8 * BAND))
        return self.dots[at] - np.concatenate(list(parts)) - self.extra[at] @ (weights @ self.extra[members])

    def unseen(self) -> float:
        """The squared residual that the ridge stands for."""
        return self.ridge * float(np.sum((self.weights * self.norms[self.members]) ** 2))

    def goal(self) -> float:
        """The energy at which the residual is no more than that, if the true total's length is known."""
        return -np.inf if self.squared_total is None else self.unseen() - self.squared_total

    def settled(self) -> bool:
        if self.squared_total is None:
            return False
        at, z = self._places(self.members), self.weights * self.norms[self.members]
        energy = z @ self.gram[np.ix_(at, at)] @ z - 2 * self.weights @ self.dots[self.members]
        return bool(energy < self.goal() + 1e-14 * self.squared_total)

    def solve(self) -> bool:
        """Give the members their best weights, if those are all positive."""
        self.ridge = self.phi.slack
        z = self._attempt(self.members, lambda problem: problem.best_weights(inverse_factor(problem.gram)))
        if z.min() > 0:
            self.weights = z / self.norms[self.members]
        return bool(z.min() > 0)

    def exchange(self, rounds: int, effort: Effort, rng: np.random.Generator) -> None:
        self.ridge = max(self.ridge, LEAST_RIDGE)
        newcomers = int(max(effort.newcomers * self.phi.breadth * self.size, min(SMALL, SMALL**2 // 2 // self.size)))
        choice = min(len(self.points) / (AMPLE_POOL * self.size), 1)
        rounds = min(int(np.ceil(rounds * choice)), max(MOST_ROUND_ROWS // self.size, 8))
        for _ in range(rounds):
            self._round(newcomers, effort, rng)
            if self.settled():
                return
        # If the best weights need far fewer rows, the total is out of reach, as an estimate of it may be. To chase it
        # would drop rows that guard against what phi does not see. A greater ridge keeps them.
        while len(self.members) < FULL * self.size and self.ridge < MOST_RIDGE / 20:
            self.ridge *= 10
            self._round(min(newcomers + self.size - len(self.members), 4 * newcomers), effort, rng)

    def _round(self, newcomers: int, effort: Effort, rng: np.random.Generator) -> None:
        residual = self.residual_dots(self.members, self.weights)
        appeal = (residual - np.median(residual[self.members])) / self.norms  # The median prices the fixed total.
        appeal += np.abs(appeal).mean() * rng.gumbel(size=len(appeal))  # Or all would come from one place.
        appeal[self.members] = -np.inf
        work = np.r_[self.members, np.argsort(-appeal)[: min(newcomers, len(appeal) - len(self.members))]]
        start, pivots = self.weights * self.norms[self.members], int(effort.pivots * newcomers)
        noise = effort.noise * rng.normal(size=4 * len(work))

        def search(problem: Quadratic) -> Array:
            # The ridge is centred on the prior, which shifts the energy by about its own size.
            return problem.exchanged(start, self.size, pivots, self.goal() - 0.5 * self.unseen(), noise)

        z = self._attempt(work, search)
        weights = z[z > 0] / self.norms[work[z > 0]]
        self.members, self.weights = work[z > 0], weights * (self.mass / weights.sum())

    def _attempt(self, work: Array, solver: Callable[[Quadratic], Result]) -> Result:
        """Solve the problem of these rows, with a greater ridge if rounding has left it indefinite."""
        self._update_gram(work)
        norms, diagonal = self.norms[work], self.gram.diagonal().copy()
        while self.ridge < MOST_RIDGE or self.ridge == self.phi.slack:
            np.fill_diagonal(self.gram, diagonal + self.ridge)
            dots = self.dots[work] / norms + self.ridge * self.prior[work] * norms
            try:
                return solver(Quadratic(self.gram, dots, 1 / norms, self.mass))
            except np.linalg.LinAlgError:
                self.ridge *= 10
            finally:
                np.fill_diagonal(self.gram, diagonal)
        raise ValueError("loss: the kernel is not positive semi-definite")

    def _places(self, rows: Array) -> Array:
        """Where these rows stand in the last working set."""
        order = np.argsort(self.known)
        return order[np.searchsorted(self.known, rows, sorter=order)]

    def _update_gram(self, work: Array) -> None:
        """The Gram matrix of a working set. That of its first rows, the members, is known from the last."""
        kept = len(self.members) if len(self.known) else 0
        gram, at = np.empty((len(work), len(work))), self._places(work[:kept])
        gram[:kept, :kept] = self.gram.take(at, 0).take(at, 1)
        points, norms = self.phi.precise(self.points[work]), self.norms[work]
        extra = self.extra[work]

        def fill(part: slice) -> None:
            band = slice(kept + part.start, kept + part.stop)
            values = self.phi.gram(points[band], points[: band.stop])
            if extra.size:
                values += extra[band] @ extra[: band.stop].T
            values *= 1 / norms[band, None]
            values *= 1 / norms[: band.stop]
            gram[band, : band.stop] = values
            gram[: band.start, band] = values[:, : band.start].T

        if len(work) > kept:
            list(each(fill, blocks(len(work) - kept, BAND)))
        self.known, self.gram = work, gram

    def filled(self) -> tuple[Array, Array]:
        """The members, and as many other rows as make up the size if the best weights need fewer."""
        spare = np.setdiff1d(np.arange(len(self.points)), self.members)
        spare = spare[np.argsort(self.norms[spare] * self.prior[spare], kind="stable")[: self.size - len(self.members)]]
        weights = np.r_[self.weights, NEGLIGIBLE * self.prior[spare]]
        return np.r_[self.members, spare], weights * (self.mass / weights.sum())

    def shorter(self, first: tuple[Array, Array], second: tuple[Array, Array]) -> tuple[Array, Array]:
        """The choice with the shorter residual. |e|^2 - |e'|^2 = <e + e', e - e'> has no cancellation."""
        at = np.union1d(first[0], second[0])
        moved = (np.bincount(*second, len(self.points)) - np.bincount(*first, len(self.points)))[at]
        return second if moved @ (self.residual_dots(*first, at) + self.residual_dots(*second, at)) > 0 else first
