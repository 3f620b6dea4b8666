"""Projected gradient ascent on the gap between the full sum and a coreset's, over regions of queries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .data.rows import Rows
from .numerics.arrays import Array
from .queries import Region, unit

FIRST_STEP = 0.6  # In units of the region's radius.
LAST_STEP = 2e-3
MAX_NUMBERS = 2**24  # In all the queries that are drawn.

Rounds = Sequence[tuple[int, int]]  # (climbers, steps): many set out, and the most promising go on.


class Searchable(Protocol):
    """What a search needs of a `Loss`."""

    def values(self, X: Array, y: Array, queries: Array) -> Array: ...

    def gradient(self, X: Array, y: Array, weights: Array, queries: Array) -> Array: ...


def _quietly(function: Callable[..., Any]) -> Callable[..., Any]:
    """Without NumPy's warnings: a search may well reach queries at which a loss overflows."""
    return np.errstate(all="ignore")(function)


@dataclass(frozen=True, eq=False)
class Climbers:
    """Queries, each a centre plus an offset of at most 1 in the region of its number."""

    regions: Sequence[Region]
    numbers: Array
    centers: Array
    offsets: Array

    @staticmethod
    def spread(regions: Sequence[Region], count: int, rng: np.random.Generator) -> "Climbers":
        """About `count` queries, shared among the regions, or fewer if they would fill the memory."""
        count = min(count, MAX_NUMBERS // regions[0].centers.shape[1])
        centers, offsets = zip(*(region.spread(-(-count // len(regions)), rng) for region in regions), strict=True)
        numbers = np.repeat(np.arange(len(regions)), [len(some) for some in centers])
        return Climbers(regions, numbers, np.concatenate(centers), np.concatenate(offsets))

    def take(self, at: Array) -> "Climbers":
        return Climbers(self.regions, self.numbers[at], self.centers[at], self.offsets[at])

    def plus(self, other: "Climbers") -> "Climbers":
        pairs = ((self.numbers, other.numbers), (self.centers, other.centers), (self.offsets, other.offsets))
        return Climbers(self.regions, *map(np.concatenate, pairs))

    def stretch(self, vectors: Array, *, adjoint: bool = False) -> Array:
        stretched = np.empty_like(vectors)
        for number in np.unique(self.numbers):
            own = self.numbers == number
            stretched[own] = self.regions[number].stretch(vectors[own], adjoint=adjoint)
        return stretched

    def queries(self) -> Array:
        return self.centers + self.stretch(self.offsets)


def within_unit_ball(offsets: Array) -> Array:
    return offsets / np.maximum(np.linalg.norm(offsets, axis=1, keepdims=True), 1)


def _width(rows: Rows, queries: Array) -> int:
    """The numbers that a row takes at these queries, each of which may be several models or centres."""
    return len(queries) * min(2 * max(1, queries.shape[1] // rows.width), 8)


def sums(loss: Searchable, rows: Rows, queries: Array) -> Array:
    """The weighted sum of losses at each query."""
    width = _width(rows, queries)
    return rows.summed(_quietly(lambda block: block.weights @ loss.values(block.X, block.y, queries)), width)


@dataclass(frozen=True, eq=False)
class Gap:
    """The full sum less the coreset's, as a function of the query."""

    loss: Searchable
    rows: Rows
    core: Rows

    @_quietly
    def at(self, queries: Array, full: Array | None = None) -> Array:
        """An overflow on rows that the coreset lacks is an infinite gap. Outside the loss's domain there is none."""
        gaps = (sums(self.loss, self.rows, queries) if full is None else full) - sums(self.loss, self.core, queries)
        return np.where(np.isnan(gaps), 0, gaps)

    @_quietly
    def slopes(self, queries: Array) -> Array:
        def gradients(rows: Rows) -> Array:
            width = _width(rows, queries)
            return rows.summed(_quietly(lambda part: self.loss.gradient(part.X, part.y, part.weights, queries)), width)

        return np.nan_to_num(gradients(self.rows) - gradients(self.core), posinf=0, neginf=0)

    @_quietly
    def climbed(self, climbers: Climbers, gaps: Array, rounds: Rounds) -> tuple[Array, Array]:
        """The queries that the last round's climbers reach, and their gaps. A step grows if it gains, or is undone."""
        steps, uphill = np.full(len(gaps), FIRST_STEP), np.zeros_like(climbers.offsets)
        moved = np.ones(len(gaps), bool)
        for count, repeats in rounds:
            best = np.argsort(-np.abs(gaps), kind="stable")[:count]
            climbers, gaps, steps, uphill, moved = (
                climbers.take(best),
                gaps[best],
                steps[best],
                uphill[best],
                moved[best],
            )
            for _ in range(repeats):
                active = np.flatnonzero(steps > LAST_STEP)
                if not len(active):
                    break
                if len(stale := active[moved[active]]):
                    uphill[stale] = self._uphill(climbers.take(stale), np.sign(gaps[stale]))
                trial = climbers.take(active)
                trial.offsets[:] = within_unit_ball(trial.offsets + steps[active, None] * uphill[active])
                found = self.at(trial.queries())
                moved[active] = gained = np.abs(found) > np.abs(gaps[active])
                climbers.offsets[active[gained]], gaps[active[gained]] = trial.offsets[gained], found[gained]
                steps[active] = np.where(gained, np.minimum(steps[active] * 1.1, 1), steps[active] / 3)
        return climbers.queries(), gaps

    def _uphill(self, climbers: Climbers, signs: Array) -> Array:
        """The direction in which each gap grows, along the surface for a climber that would leave its region."""
        uphill = climbers.stretch(self.slopes(climbers.queries()), adjoint=True) * signs[:, None]
        on_surface = np.linalg.norm(climbers.offsets, axis=1) > 1 - 1e-9
        outward = np.maximum((uphill * climbers.offsets).sum(1), 0) * on_surface
        return unit(uphill - climbers.offsets * outward[:, None])
