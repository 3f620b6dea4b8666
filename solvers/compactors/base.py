"""The protocol that every compactor follows."""

from typing import Protocol, runtime_checkable

import numpy as np

from ..arrays import Array
from ..problem import Pool, Problem


@runtime_checkable
class Compactor(Protocol):
    @property
    def balances(self) -> bool:
        """Whether it works on phi, and so wants a lifted pool."""
        ...

    def importance(self, problem: Problem) -> Array | None:
        """The score that it gives each of the problem's rows, if it tells them apart."""
        ...

    def compact(self, pool: Pool, size: int, problem: Problem, rng: np.random.Generator) -> Pool:
        """Exactly `size` of the pool's rows, in the pool's order, with the same total weight."""
        ...
