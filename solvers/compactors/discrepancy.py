"""The compactor that halves: pair the rows, and keep one of each pair so that the choices cancel."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from ..data.sampling import restored, systematic
from ..embeddings.base import Embedding
from ..numerics.arrays import Array, jit
from ..numerics.parallel import blocks, each
from ..signs.base import SignSolver
from ..signs.greedy import PairedFlips
from .pool import Instance, Pool

SEGMENT = 8192  # A pool that is too large to lift is halved in segments of this many rows, in linear time.
BLOCK = 256  # Pairs that a solver signs at once, unless it says otherwise.


@dataclass(frozen=True)
class Discrepancy:
    """Karnin and Liberty's compactor, with signs from `solver`.

    The solver signs the differences of pairs of rows, so that the split is exactly even. For other
    ratios, and for unequal weights, each row's chance is first rounded to 0, 1/2 or 1, and the signs
    cancel that rounding too. If the pool knows the true total, they also cancel all earlier error.
    With `coin`, which side is kept is left to a coin flip, so the result is unbiased.
    """

    solver: SignSolver = field(default_factory=PairedFlips)
    coin: bool = False

    balances: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not isinstance(self.solver, SignSolver) or isinstance(self.solver, type):
            raise ValueError(f"solver must be a sign solver such as Greedy(), got {self.solver!r}")

    def importance(self, instance: Instance) -> Array | None:
        return None

    def compact(self, pool: Pool, size: int, instance: Instance, rng: np.random.Generator) -> Pool:
        chances = pool.chances(size)
        phi, weights = instance.embedding, pool.weights / chances
        if pool.points is not None:
            kept = self._halve(phi, pool, chances, rng)
        else:
            # Segments end where the running chance is nearest a whole number, and each keeps that many.
            running = np.r_[0, np.cumsum(chances)]
            segments = blocks(len(pool), SEGMENT)
            rngs = rng.spawn(len(segments))

            def halve(number: int) -> Array:
                part, own = segments[number], rngs[number]
                quota = round(running[part.stop]) - round(running[part.start])
                segment = pool.take(part)
                if not 0 < quota < len(segment):
                    return np.full(len(segment), quota > 0)
                lifted = segment.lifted(instance, own)
                return np.isin(segment.index, lifted.index[self._halve(phi, lifted, lifted.chances(quota), own)])

            kept = np.concatenate(list(each(halve, range(len(segments)))))
        return pool.take(kept, restored(weights[kept], chances[kept] >= 1, pool.weights.sum()))

    def _halve(self, phi: Embedding, pool: Pool, chances: Array, rng: np.random.Generator) -> Array:
        """Which rows of a lifted pool stay."""
        points, weights = pool.points, pool.weights / chances
        assert points is not None
        halves = np.full(len(pool), 2)
        doubtful = np.flatnonzero(chances < 1)
        if not getattr(self.solver, "neighbours", False):
            doubtful = rng.permutation(doubtful)
        halves[doubtful] = systematic(2 * chances[doubtful], rng)
        pairs = doubtful[halves[doubtful] == 1]
        kept = halves >= 2
        if not len(pairs):
            return kept

        # The residual if each row of a pair stayed at half its weight; the signs then move it by +-v.
        unmatched = (pool.weights if pool.total_dots is None else 0) - weights * halves / 2
        counted = np.abs(unmatched) > 1e-12 * pool.weights
        residual = np.zeros(len(pairs)) if pool.total_dots is None else pool.total_dots[pairs]
        if counted.any():
            residual = residual + phi.project(phi.total(points[counted], unmatched[counted]), points[pairs])
        side = rng.choice([-1, 1]) if self.coin else 1
        running = None
        for part in blocks(len(pairs) // 2, getattr(self.solver, "block", BLOCK)):
            span = slice(2 * part.start, 2 * part.stop)
            at = pairs[span]
            block, half = points[at], weights[at] / 2
            half[0::2] *= -1  # v = (second - first) / 2, so that +1 keeps the first.
            pushes = half * (residual[span] * side + (0 if running is None else phi.project(running, block)))
            gram = _pair_gram(np.ascontiguousarray(phi.gram(block, block), float), half)
            signs = np.asarray(self.solver.signs(gram, pushes[0::2] + pushes[1::2], rng))
            if signs.shape != (len(gram),) or not np.all(np.abs(signs) == 1):
                raise ValueError(f"solver {type(self.solver).__name__} must return {len(gram)} signs, each -1 or +1")
            kept[np.where(signs * side > 0, at[0::2], at[1::2])] = True
            moved = phi.total(block, half * np.repeat(signs, 2))
            running = moved if running is None else phi.add(running, moved)
        return kept


@jit
def _pair_gram(gram: Array, weights: Array) -> Array:
    """The Gram matrix of the weighted sums of rows (0, 1), (2, 3) and so on."""
    count = len(gram) // 2
    pairs = np.empty((count, count))
    for i in range(count):
        first, second, a, b = gram[2 * i], gram[2 * i + 1], weights[2 * i], weights[2 * i + 1]
        for j in range(count):
            pairs[i, j] = (a * first[2 * j] + b * second[2 * j]) * weights[2 * j] + (
                a * first[2 * j + 1] + b * second[2 * j + 1]
            ) * weights[2 * j + 1]
    return pairs
