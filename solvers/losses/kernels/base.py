"""Kernel sums, as in density estimation: f(x, q) = k(x, q)."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from ...data.cells import split
from ...data.inputs import Input
from ...data.rows import Rows, stacked
from ...data.sampling import subsample
from ...embeddings.base import Embedding
from ...embeddings.kernel import KernelMap
from ...numerics.arrays import Array
from ...numerics.linalg import squared_norms
from ...numerics.parallel import each
from ...queries import Queries, Region
from ..base import Loss

EXACT_ROWS = 2**17  # The exact MMD is quadratic in the rows. Above this, MMDs within cells are added.
ROUNDING = 1e-15  # The error of a squared MMD, which the bound allows for.
CELL_ROWS = 2**13
STARTS = 1024  # Rows from which the search for a worst query sets out.
MEDIAN_ROWS = 400  # Rows behind the median heuristic, which then varies by a few per cent.


class Kernel(Loss):
    """A positive semi-definite kernel. A subclass needs only `gram`."""

    peak: ClassVar[float | None] = None  # The largest k(q, q), if known. It turns the MMD into an upper bound.

    @abstractmethod
    def gram(self, A: Array, B: Array) -> Array:
        """The matrix k(a_i, b_j)."""

    def values(self, X: Array, y: Array, queries: Array) -> Array:
        return self.gram(X, queries)

    def feature_map(self, rows: Rows, *, precise: bool) -> KernelMap:
        def checked(A: Array, B: Array) -> Array:
            return self.features(Rows(A, np.zeros(len(A)), np.ones(len(A))), B).astype(float, copy=False)

        return KernelMap(checked, rows.width)

    def embed(self, rows: Rows, queries: Queries, size: int, rng: np.random.Generator) -> Embedding:
        return self.feature_map(rows, precise=False) if queries is None else super().embed(rows, queries, size, rng)

    def default_regions(self, rows: Rows, rng: np.random.Generator) -> list[Region]:
        return [Region(subsample(rows, STARTS, rng).X, self.reach(rows))]

    def starts(self, core: Rows) -> Array:
        return core.X[np.argsort(-core.weights, kind="stable")]

    def reach(self, rows: Rows) -> float:
        """How far from the rows a worst query may lie."""
        return typical_bandwidth(rows)

    def bound(self, rows: Rows) -> Callable[[Rows], float] | None:
        """|sum of w k(x, q)| <= |sum of w phi(x)| |phi(q)|, by Cauchy-Schwarz."""
        if self.peak is None:
            return None
        phi, peak = self.feature_map(rows, precise=True), self.peak
        highest = max(rows.scan(lambda block: phi.squared_norms(phi.lift(block)).max()))
        if highest > peak * (1 + 1e-6):
            raise ValueError(f"{type(self).__name__}.peak is {peak:g}, but k(x, x) reaches {highest:g} on these rows")
        rounding = ROUNDING * peak * rows.weights.sum() ** 2

        def length(squared: float) -> float:
            return float(np.sqrt(peak * (max(squared, 0) + rounding)))

        def by_cells(core: Rows) -> float:
            signed = stacked([rows, core.weighted(-core.weights)])
            cells = [index for index, _ in split(signed, np.ones(len(signed)), CELL_ROWS)]
            return sum(each(lambda index: length(phi.squared_length(phi.total_of(signed.take(index)))), cells))

        if len(rows) > EXACT_ROWS:
            return by_cells
        full = phi.total_of(rows)
        own = phi.squared_length(full)

        def exact(core: Rows) -> float:
            held = phi.total_of(core)
            return length(own - 2 * core.weights @ phi.project(full, held[:, :-1]) + phi.squared_length(held))

        return exact


def median_bandwidth(X: Any) -> float:
    """The median heuristic: the bandwidth at which the Gaussian kernel is 1/e at the median distance between rows."""
    return typical_bandwidth(Input.of(X, None, None).rows())


def typical_bandwidth(rows: Rows) -> float:
    # Rows are drawn by weight, with a fixed seed, so that building and measuring agree on the kernel.
    rng = np.random.default_rng(0)
    running = np.cumsum(rows.weights)
    X = rows.take(np.searchsorted(running, rng.random(MEDIAN_ROWS) * running[-1])).X
    distances = np.concatenate([squared_norms(X - np.roll(X, shift, axis=0)) for shift in range(1, 17)])
    apart = distances[distances > 0]
    return float(np.sqrt(np.median(apart) / 2)) if len(apart) else 1.0
