"""The exact optimum, for tiny inputs."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..numerics.arrays import Array, jit
from .base import doubles

MAX_VECTORS = 24  # 2^24 sign patterns take about half a second.


@dataclass(frozen=True)
class Exhaustive:
    """Try every sign pattern, in Gray-code order. O(n 2^n)."""

    block: ClassVar[int] = 16

    def signs(self, gram: Array, field: Array, rng: np.random.Generator) -> Array:
        if len(field) > MAX_VECTORS:
            raise ValueError(f"exhaustive search takes at most {MAX_VECTORS} vectors, got {len(field)}")
        gram = doubles(gram)
        pattern = _search(gram, field + gram.sum(1))
        return 1.0 - 2.0 * (pattern >> np.arange(len(field)) & 1)


@jit
def _search(gram: Array, field: Array) -> int:
    pattern, best, energy, least = 0, 0, 0.0, 0.0
    for step in range(1, 1 << len(field)):
        i = 0
        while not step >> i & 1:
            i += 1
        change = 2.0 if pattern >> i & 1 else -2.0
        pattern ^= 1 << i
        energy += 2 * change * field[i] + 4 * gram[i, i]
        for j in range(len(field)):
            field[j] += change * gram[i, j]
        if energy < least:
            best, least = pattern, energy
    return best
