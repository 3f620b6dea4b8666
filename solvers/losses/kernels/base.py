"""Kernel sums, as in density estimation: f(x, q) = k(x, q)."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from ...data import checks
from ...data.cells import split
from ...data.rows import Rows, stacked
from ...data.sampling import subsample
from ...embeddings.base import Embedding
from ...embeddings.kernel import KernelMap, RadialMap
from ...numerics.arrays import Array
from ...numerics.linalg import squared_norms
from ...numerics.parallel import each
from ...queries import Queries, Region
from ..base import Loss

EXACT_ROWS = 2**17  # The exact MMD is quadratic in the rows. Above this, MMDs within cells are added.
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

    def embed(self, rows: Rows, queries: Queries, rng: np.random.Generator) -> Embedding:
        return self.feature_map(rows, precise=False) if queries is None else super().embed(rows, queries, rng)

    def default_regions(self, rows: Rows, rng: np.random.Generator) -> list[Region]:
        return [Region(subsample(rows, STARTS, rng).X, self.reach(rows))]

    def starts(self, core: Rows) -> Array:
        return core.X[np.argsort(-core.weights, kind="stable")]

    def reach(self, rows: Rows) -> float:
        """How far from the rows a worst query may lie."""
        return _median_bandwidth(rows)

    def bound(self, rows: Rows) -> Callable[[Rows], float] | None:
        """|sum of w k(x, q)| <= |sum of w phi(x)| |phi(q)|, by Cauchy-Schwarz."""
        if self.peak is None:
            return None
        phi, peak = self.feature_map(rows, precise=True), self.peak

        def length(squared: float) -> float:
            return float(np.sqrt(peak * max(squared, 0)))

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


@dataclass(frozen=True)
class RadialKernel(Kernel):
    """A kernel of the distance over `bandwidth`, which defaults to `median_bandwidth`."""

    bandwidth: float | None = None

    peak: ClassVar[float | None] = 1.0
    root: ClassVar[bool]  # k is 2^-r if so, else 2^-(r^2), where r = rate * distance / bandwidth.
    rate: ClassVar[float]

    def __post_init__(self) -> None:
        if self.bandwidth is not None:
            checks.positive("bandwidth", self.bandwidth)

    def settled(self, rows: Rows) -> Loss:
        return self if self.is_settled else replace(self, bandwidth=_median_bandwidth(rows))

    @property
    def is_settled(self) -> bool:
        return self.bandwidth is not None

    @property
    def length(self) -> float:
        if self.bandwidth is None:
            raise ValueError("bandwidth is not set: pass one, such as median_bandwidth(X)")
        return self.bandwidth

    def reach(self, rows: Rows) -> float:
        return 3 * self.length

    def gram(self, A: Array, B: Array) -> Array:
        phi = RadialMap(A[:: -(-len(A) // 64)], self.rate / self.length, root=self.root, precise=True)
        return phi.gram(phi.place(A), phi.place(B))

    def feature_map(self, rows: Rows, *, precise: bool) -> KernelMap:
        return RadialMap(rows.probes(256).X, self.rate / self.length, root=self.root, precise=precise)

    @abstractmethod
    def attraction(self, values: Array) -> Array:
        """The gradient of k(x, q) in q, over (x - q), given the kernel's values."""

    def gradient(self, X: Array, y: Array, weights: Array, queries: Array) -> Array:
        pulls = self.attraction(self.gram(X, queries)).T * weights
        return pulls @ (X - X[0]) - pulls.sum(1, keepdims=True) * (queries - X[0])


def median_bandwidth(X: Any) -> float:
    """The median heuristic: the bandwidth at which the Gaussian kernel is 1/e at the median distance between rows."""
    return _median_bandwidth(checks.as_rows(*checks.columns_of(X, None, None, "none"), "none"))


def _median_bandwidth(rows: Rows) -> float:
    # Rows are drawn by weight, with a fixed seed, so that building and measuring agree on the kernel.
    rng = np.random.default_rng(0)
    running = np.cumsum(rows.weights)
    X = rows.take(np.searchsorted(running, rng.random(MEDIAN_ROWS) * running[-1])).X
    distances = np.concatenate([squared_norms(X - np.roll(X, shift, axis=0)) for shift in range(1, 17)])
    apart = distances[distances > 0]
    return float(np.sqrt(np.median(apart) / 2)) if len(apart) else 1.0
