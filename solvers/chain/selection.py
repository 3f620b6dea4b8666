"""What a selector is, and the one that runs a chain's stages."""

from collections import deque
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..compactors.pool import Instance, Pool
from ..numerics.arrays import Array
from .method import Chain

Choice = tuple[Array, Array]  # Positions in the instance's rows, and weights.


class Selector(Protocol):
    """Chooses `size` of the rows on offer. Most selectors wrap another, and add one thing to it."""

    def select(self, instance: Instance, size: int) -> Choice: ...


@dataclass(frozen=True)
class Staged:
    """Run the chain's stages on all the rows on offer."""

    chain: Chain

    def select(self, instance: Instance, size: int) -> Choice:
        index = np.flatnonzero(instance.offered)
        weights = instance.offered if len(index) == len(instance.offered) else instance.offered[index]
        pool = Pool(index, weights, np.broadcast_to(1.0, len(index)))
        if len(pool) > size:
            pool = deque(self.chain.steps(instance, pool, size), maxlen=1).pop()
        return pool.index, pool.weights


def together(choices: list[Choice]) -> Choice:
    return np.concatenate([index for index, _ in choices]), np.concatenate([weights for _, weights in choices])
