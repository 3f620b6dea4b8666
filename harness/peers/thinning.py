"""goodpoints: kernel thinning (Dwivedi and Mackey, 2021) and Compress++ (Shetty, Dwivedi and Mackey, 2022)."""

from dataclasses import dataclass

import numpy as np

from halver.harness.peers.base import gaussian_bandwidth, needing
from halver.harness.protocols import Skip, Summary, Task

MAX_DENSE_ROWS = 4**7
"""The kernel matrix of this many rows takes 2 GB."""

SEEDS = 2**31
"""goodpoints passes its seeds to C."""


@dataclass(frozen=True, kw_only=True)
class CompressPlusPlus:
    """Near-linear-time thinning to sqrt(n) rows, by the library's compiled path. A greater `g` is closer."""

    g: int = 4

    def build(self, task: Task) -> Summary:
        bandwidth = gaussian_bandwidth(task)
        if task.size != 2 ** ((len(task.X).bit_length() - 1) // 2):
            raise Skip("Compress++ returns only the square root of the greatest power of 4 up to n rows")
        with needing(extra="peers"):
            from goodpoints.compress import compresspp_kt
        X = np.array(task.X, float, order="C")  # Its compiled code refuses read-only arrays.
        parameters = np.array([2 * bandwidth**2])
        return task.select(compresspp_kt(X, b"gaussian", parameters, g=self.g, seed=task.seed % SEEDS))


@dataclass(frozen=True, kw_only=True)
class KernelThinning:
    """Quadratic-time halving of all the rows, then swaps. A stored kernel matrix is the library's fastest way."""

    def build(self, task: Task) -> Summary:
        bandwidth = gaussian_bandwidth(task)
        n = len(task.X)
        halvings = max(n // task.size, 1).bit_length() - 1
        if n >> halvings != task.size:
            raise Skip("kernel thinning returns only n / 2^m rows")
        if n > MAX_DENSE_ROWS:
            raise Skip(f"kernel thinning stores an n x n matrix, so it is run on at most {MAX_DENSE_ROWS} rows")
        with needing(extra="peers"):
            from goodpoints.kt import thin_K
        X = (task.X - task.X.mean(axis=0)) / bandwidth
        halves, ones = -0.5 * np.square(X).sum(axis=1), np.ones(n)
        K = np.c_[X, halves, ones] @ np.c_[X, ones, halves].T
        np.exp(K, out=K)
        return task.select(thin_K(K, K, halvings, seed=task.seed % SEEDS))
