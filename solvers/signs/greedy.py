"""Rules that sign each vector in turn, against the running sum."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..data import checks
from ..numerics.arrays import Array, jit
from .base import coin_flips, doubles

MAX_FLIP_PASSES = 20  # Flips nearly always settle within ten passes.


@dataclass(frozen=True)
class Greedy:
    """Karnin and Liberty's rule: s_i = -sign(<e + sum_{j<i} s_j v_j, v_i>), with ties broken by a coin.

    From e = 0, every prefix has |sum s_j v_j|^2 <= sum |v_j|^2. O(n^2).
    """

    def signs(self, gram: Array, field: Array, rng: np.random.Generator) -> Array:
        signs = coin_flips(len(field), rng)
        _walk(np.ascontiguousarray(gram, float), doubles(field), np.zeros(len(field)), signs, 0)
        return signs


@dataclass(frozen=True, kw_only=True)
class SelfBalancingWalk:
    """Alweiss, Liu and Sawhney (2021): s_i = +1 with probability 1/2 - <sum so far, v_i> / (2 c max|v|^2).

    Their bound needs c = 30 log(n / delta), at which the walk is close to random signs for any practical
    n. The default is far smaller, and probabilities are clipped to [0, 1]. O(n^2).
    """

    c: float = 0.1

    def __post_init__(self) -> None:
        checks.positive("c", self.c)

    def signs(self, gram: Array, field: Array, rng: np.random.Generator) -> Array:
        thresholds = rng.uniform(-1, 1, len(field)) * self.c * np.diag(gram).max(initial=0)
        signs = coin_flips(len(field), rng)
        _walk(np.ascontiguousarray(gram, float), doubles(field), thresholds, signs, 0)
        return signs


@dataclass(frozen=True)
class PairedFlips:
    """The greedy rule on the differences of near neighbours, then flips while any one shortens the sum."""

    neighbours: ClassVar[bool] = True
    block: ClassVar[int] = 128

    def signs(self, gram: Array, field: Array, rng: np.random.Generator) -> Array:
        signs = coin_flips(len(field), rng)
        _walk(np.ascontiguousarray(gram, float), doubles(field), np.zeros(len(field)), signs, MAX_FLIP_PASSES)
        return signs


@jit
def _walk(gram: Array, field: Array, thresholds: Array, signs: Array, flip_passes: int) -> None:
    n = len(field)
    for sweep in range(1 + flip_passes):
        changed = sweep == 0
        for i in range(n):
            old = signs[i] if sweep else 0.0
            others = field[i] - old * gram[i, i]
            if others != thresholds[i]:
                signs[i] = 1.0 if others < thresholds[i] else -1.0
            if signs[i] != old:
                changed, step = True, signs[i] - old
                for j in range(n):
                    field[j] += step * gram[i, j]
        if not changed:
            break
