"""What losses of the form (z.a)^2 share: second moments decide every sum, and the worst query has a formula."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from ..data.rows import Rows
from ..data.sampling import subsample
from ..embeddings.base import MASS, Embedding
from ..embeddings.moments import Moments, Term
from ..numerics.arrays import TINY, Array
from ..numerics.linalg import second_moment, squared_norms
from ..queries import Queries, Region
from .base import Loss

SLACK = 1e-11  # Moments leave nothing unseen; this only keeps the Gram matrix definite.
GRADIENT = 10.0  # The norm of the gradient in phi, against that of all second moments.
MAX_CELL = 2048  # Cells grow until they can match every moment, but reweighting costs the cube of this.


class SecondMoments(Moments):
    """phi(x) = (constant, u u^T, g), scaled to a typical norm of 1, with g the gradient at the region's centre.

    g repeats a row of u u^T at a greater weight. When the moments are too many to match, those few decide the optimum.
    """

    slack = SLACK

    def __init__(self, frame: Callable[[Rows], Array], rows: Rows, rng: np.random.Generator) -> None:
        sample = subsample(rows, 256, rng)
        u = frame(sample)
        super().__init__(u.shape[1], [1], 1)
        self._frame, self._emphasis = frame, GRADIENT * np.sqrt(u.shape[1])
        lengths = np.sqrt(squared_norms(u))
        self._scale = 1 / np.sqrt(sample.mean(lengths * np.hypot(lengths, self._emphasis * u[:, -1])) or 1.0)

    def cell(self, usual: int) -> int:
        moments = self._d * (self._d + 1) // 2
        most = max(MAX_CELL, 2 * usual)
        return max(usual, min(4 * moments, most)) if moments < most else usual

    def coordinates(self, points: Array) -> Array:
        _, [(u, _, _)] = self._parts(points)
        return u * np.copysign(np.sqrt(squared_norms(u)), u[:, 0])[:, None]  # u and -u have the same phi.

    def fill(self, rows: Rows, plain: Array, terms: list[Term]) -> None:
        [(u, s, h)] = terms
        np.clip(self._frame(rows) * self._scale, -1e30, 1e30, out=u)  # Fourth powers must stay finite.
        plain[:], s[:], h[:] = MASS, self._emphasis * u[:, -1:], 1


class Quadratic(Loss):
    """Within a region, the loss at the offset v is (u.(v, 1))^2, for a vector u that `frame` gives."""

    @abstractmethod
    def frame(self, rows: Rows, region: Region) -> Array:
        """Each row's u."""

    def embed(self, rows: Rows, queries: Queries, rng: np.random.Generator) -> Embedding:
        if isinstance(queries, np.ndarray):
            return super().embed(rows, queries, rng)
        [region] = self.regions(rows, queries, rng)
        return SecondMoments(lambda block: self.frame(block, region), rows, rng)

    def closed_form(self, rows: Rows, region: Region) -> Callable[[Rows], Array] | None:
        if region.finite:
            return None

        def moments(some: Rows) -> Array:
            return some.summed(lambda block: second_moment(self.frame(block, region), block.weights))

        full = moments(rows)

        def worst(core: Rows) -> Array:
            gap = full - moments(core)
            ends = [np.append(highest_in_ball(side * gap[:-1, :-1], side * gap[:-1, -1]), 1) for side in (1, -1)]
            offset = max(ends, key=lambda v: abs(v @ gap @ v))[:-1]
            return region.centers[0] + region.stretch(offset[None])[0]

        return worst


def highest_in_ball(A: Array, b: Array) -> Array:
    """The v with |v| <= 1 that maximises v.Av + 2 b.v: the trust-region problem, by bisection on its multiplier."""
    scale = max(np.abs(A).max(), np.abs(b).max(), TINY)
    values, vectors = np.linalg.eigh(A / scale)
    along = vectors.T @ b / scale
    gaps = max(values[-1], 0) - values
    low, high = 1e-30, np.linalg.norm(along) + 1
    for _ in range(70):
        middle = np.sqrt(low * high)
        low, high = (middle, high) if np.linalg.norm(along / (gaps + middle)) > 1 else (low, middle)
    v = along / (gaps + high)
    if values[-1] > 0:  # The optimum is on the surface: any length left goes along the top eigenvector.
        v[-1] = np.copysign(np.sqrt(max(1 - v[:-1] @ v[:-1], 0)), v[-1])
    return vectors @ v
