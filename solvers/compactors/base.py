"""The protocol that every compactor follows."""

from typing import Protocol, runtime_checkable

import numpy as np

from ..numerics.arrays import Array
from .pool import Instance, Pool


@runtime_checkable
class Compactor(Protocol):
    @property
    def balances(self) -> bool:
        """Whether it works on phi, and so wants a lifted pool."""
        ...

    def importance(self, instance: Instance) -> Array | None:
        """The score that it gives each of the instance's rows, if it tells them apart."""
        ...

    def compact(self, pool: Pool, size: int, instance: Instance, rng: np.random.Generator) -> Pool:
        """Exactly `size` of the pool's rows, in the pool's order, with the same total weight."""
        ...
