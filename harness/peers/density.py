"""Apache DataSketches' density sketch: Karnin and Liberty's streaming kernel coreset."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numba import njit

from halver.harness.peers.base import gaussian_bandwidth, needing
from halver.harness.protocols import Skip, Summary, Task

MOST_PAIRS = 12_000_000  # Of n x k. Version 5.2 leaks about 250 bytes at each of its 2 n k or so kernel calls.


@dataclass(frozen=True, kw_only=True)
class DensitySketch:
    """A sketch with room for about `size` rows, or with levels of `k` rows. The library takes no seed."""

    k: int | None = None
    size_varies: ClassVar[bool] = True

    def build(self, task: Task) -> Summary:
        rate = -0.5 / gaussian_bandwidth(task) ** 2
        with needing(extra="peers"):
            import datasketches

        class PairKernel(datasketches.KernelFunction):
            """The library calls back into Python for each pair. This is three times quicker than its own kernel."""

            def __call__(self, a: np.ndarray, b: np.ndarray) -> float:
                return _gaussian(a, b, rate)

        n, d = task.X.shape
        k = self.k or level_size(n, task.size)
        if n * k > MOST_PAIRS:
            raise Skip(f"DataSketches would leak several GB for {n:,} rows in levels of {k:,}")
        sketch = datasketches.density_sketch(k, d, PairKernel())
        for row in task.X.tolist():
            sketch.update(row)
        points, weights = (np.array(values, float) for values in zip(*sketch, strict=True))
        # Its halves are only nearly even, so its weights drift from n. Rescaling them lowers its error.
        return Summary(points, None, weights * n / weights.sum(), metrics={"rows_held": len(points)})


def level_size(n: int, size: int) -> int:
    """The greatest k whose sketch of n rows holds at most `size`: k rows for each of about log2(n / k) levels."""
    return max((k for k in range(2, size + 1) if k * max(math.ceil(math.log2(n / k)), 1) <= size), default=2)


@njit(cache=True)
def _gaussian(a: np.ndarray, b: np.ndarray, rate: float) -> float:
    squared = 0.0
    for column in range(len(a)):
        squared += (a[column] - b[column]) ** 2
    return math.exp(rate * squared)
