"""The Gram-Schmidt walk."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..numerics.arrays import TINY, Array, jit

RIDGE = 1e-4  # Keeps the Gram matrix invertible, even if it was computed in float32.


@dataclass(frozen=True)
class GramSchmidtWalk:
    """Bansal, Dadush, Garg and Lovett (2018): a martingale in the cube [-1, 1]^n.

    Each step moves a pivot's sign, and the other undecided signs so as to cancel it best, until one
    reaches -1 or +1. The walk starts from the fractional signs that best cancel e. O(n^3).
    """

    block: ClassVar[int] = 128

    def signs(self, gram: Array, field: Array, rng: np.random.Generator) -> Array:
        scale = max(float(np.diag(gram).mean()), TINY)
        values, vectors = np.linalg.eigh(np.asarray(gram, float) / scale)
        inverse = (vectors / (np.maximum(values, 0) + RIDGE)) @ vectors.T
        start = -inverse @ field / scale if scale > TINY else np.zeros(len(field))
        start /= max(1.0, 1.01 * np.abs(start).max())
        return _walk(inverse, start, rng.permutation(len(field)), rng.random(len(field)))


@jit
def _walk(inverse: Array, x: Array, pivots: Array, coins: Array) -> Array:
    n = len(x)
    alive = np.ones(n, np.bool_)
    direction = np.empty(n)
    place = 0
    for coin in coins:
        while not alive[pivots[place]]:
            place += 1
        pivot = pivots[place]
        forward, backward, ahead, behind = 1e300, 1e300, pivot, pivot
        for i in range(n):
            direction[i] = u = inverse[pivot, i] / inverse[pivot, pivot] if alive[i] else 0.0
            if u != 0:
                along = x[i] if u > 0 else -x[i]
                if (1 - along) / abs(u) < forward:
                    forward, ahead = (1 - along) / abs(u), i
                if (1 + along) / abs(u) < backward:
                    backward, behind = (1 + along) / abs(u), i
        step, done = (forward, ahead) if coin * (forward + backward) < backward else (-backward, behind)
        for i in range(n):
            x[i] += step * direction[i]
        x[done], alive[done] = (1.0 if x[done] > 0 else -1.0), False
        for i in range(n):  # The inverse of the Gram matrix of the rows still alive.
            if alive[i]:
                factor = inverse[i, done] / inverse[done, done]
                for j in range(n):
                    inverse[i, j] -= factor * inverse[done, j]
    return x
