"""phi for losses of the form (z.a)^2: second moments decide every sum, and the worst query has a formula."""

from collections.abc import Callable

import numpy as np

from ..data.rows import Rows
from ..data.sampling import subsample
from ..numerics.arrays import TINY, Array
from ..numerics.linalg import second_moment, squared_norms
from ..queries import Region
from .base import MASS
from .moments import Moments, Term

Frame = Callable[[Rows], Array]  # Each row's u, such that its loss at the offset v in a region is (u.(v, 1))^2.

SLACK = 1e-11  # Moments leave nothing unseen; this only keeps the Gram matrix definite.
GRADIENT = 10.0  # The norm of the gradient in phi, against that of all second moments.
INTERPOLATING = 1.2  # With fewer rows for each column, a fit passes through or near them all.
MAX_CELL = 2048  # Cells grow until they can match every moment, but reweighting costs the cube of this.


class SecondMoments(Moments):
    """phi(x) = (constant, u u^T, g), scaled to a typical norm of 1, with g the gradient at the region's centre.

    g repeats a row of u u^T at a greater weight. When the moments are too many to match, those few decide the optimum.
    """

    slack = SLACK

    def __init__(self, frame: Frame, rows: Rows, size: int, rng: np.random.Generator) -> None:
        sample = subsample(rows, 256, rng)
        u = frame(sample)
        super().__init__(u.shape[1], [1], 1)
        self._frame, self._emphasis = frame, GRADIENT * np.sqrt(self._d)
        if size < INTERPOLATING * self._d:  # To match the gradient, so few rows would have to be nearly dependent.
            self._emphasis = 0.0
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


def worst_query(rows: Rows, region: Region, frame: Frame) -> Callable[[Rows], Array] | None:
    """The function from a coreset to its worst query in the region, unless that is a list."""
    if region.finite:
        return None

    def moments(some: Rows) -> Array:
        return some.summed(lambda block: second_moment(frame(block), block.weights))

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
