"""The protocol that every sign solver follows."""

from dataclasses import dataclass
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np

from ..numerics.arrays import Array


@runtime_checkable
class SignSolver(Protocol):
    """A solver may also set `neighbours` (default False), to be given the differences of near neighbours
    and not of random pairs, and `block` (default 256), the most vectors that it is given at once."""

    def signs(self, gram: Array, field: Array, rng: np.random.Generator) -> Array:
        """Signs that make |e + sum s_i v_i| small, given gram[i, j] = <v_i, v_j> and field[i] = <e, v_i>."""
        ...


def coin_flips(count: int, rng: np.random.Generator) -> Array:
    return np.where(rng.random(count) < 0.5, 1.0, -1.0)


def doubles(array: Array) -> Array:
    """A contiguous float64 copy, which jitted loops may overwrite."""
    return np.array(array, np.float64, order="C")


@dataclass(frozen=True)
class RandomSigns:
    """A coin flip for each vector. Halving with it is uniform sampling."""

    block: ClassVar[int] = 64

    def signs(self, gram: Array, field: Array, rng: np.random.Generator) -> Array:
        return coin_flips(len(field), rng)
