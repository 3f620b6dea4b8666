"""Dense linear algebra that tolerates constant, collinear and badly scaled columns."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from .arrays import Array, jit

JITTER = 1e-13  # Added to a unit diagonal, for each column: above the rounding error of a second moment.
RESOLVED = 1e-7  # A direction with less variance than this, on that diagonal, is whitened a second time.
SECOND_JITTER = 2e-5  # With the first, it hides only directions below a few billionths of the columns' spread.
MIXTURES = 24  # Lengths are then right to about 15%.
SMALL_WIDTH = 256  # Up to this many columns, a full whitener costs too little to avoid.


def inverse_factor(matrix: Array) -> Array:
    """The upper triangular R with R @ R.T the inverse of a positive definite matrix, or else LinAlgError."""
    factor = np.linalg.cholesky(matrix).T  # Unlike SciPy's, it lets other threads run.
    return np.asarray(lapack.dtrtri(factor, overwrite_c=True)[0])


def _inverse_root(matrix: Array, jitter: float) -> Array:
    """The `inverse_factor` of the matrix plus jitter, which is raised until there is one."""
    for ridge in jitter * 100.0 ** np.arange(12):
        with suppress(np.linalg.LinAlgError):
            return inverse_factor(matrix + ridge * np.eye(len(matrix)))
    return np.eye(len(matrix))  # It is not finite, because a model has overflowed.


def whitener_from(moment: Callable[[Array | None], Array], jitter: float | None = None) -> Array:
    """An upper triangular M with M.T @ S @ M = I on the range of a second moment S, so that M @ M.T inverts it.

    `moment(B)` gives B.T @ S @ B from the rows themselves, or S for None. Squaring the rows loses the directions
    below 1e-8 of the columns' size, such as the difference of two timestamps. So if any direction is nearly lost,
    the whitened rows are whitened again (shifted Cholesky QR: Fukaya and others, 2020). With `jitter`, they are not.
    """
    square = moment(None)
    diagonal = np.diag(square)
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    unit = square * scale * scale[:, None]
    np.fill_diagonal(unit, 1)
    inverse = _inverse_root(unit, jitter or JITTER * len(unit))
    whiten = np.ascontiguousarray(scale[:, None] * inverse)
    if jitter or np.abs(inverse).max() < RESOLVED**-0.5:
        return whiten
    again = moment(whiten)
    empty = np.flatnonzero(diagonal == 0)
    again[empty, empty] = 1
    return whiten @ _inverse_root(again, SECOND_JITTER)


def whitener_of(Z: Array, weights: Array, penalty: Array | float = 0.0, jitter: float | None = None) -> Array:
    """The whitener of sum of w z z^T plus a diagonal penalty.

    With fewer rows than columns it is only the diagonal one, as a sparse matrix: the rows say little of the rest.
    """
    penalty = penalty + np.zeros(Z.shape[1])
    if len(Z) < Z.shape[1] > SMALL_WIDTH:
        diagonal = np.einsum("i,ij,ij->j", weights, Z, Z) + penalty
        return sparse.diags_array(1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0)), format="csr")

    def moment(basis: Array | None) -> Array:
        if basis is None:
            return second_moment(Z, weights) + np.diag(penalty)
        return second_moment(Z @ basis, weights) + second_moment(basis, penalty)

    return whitener_from(moment, jitter)


def shortened(whiten: Array) -> Array:
    """A few random mixtures of a whitener's columns, which give each row nearly the same length for less work."""
    if whiten.shape[1] <= 2 * MIXTURES:
        return whiten
    return whiten @ (np.random.default_rng(0).normal(size=(whiten.shape[1], MIXTURES)) / np.sqrt(MIXTURES))


def second_moment(Z: Array, weights: Array) -> Array:
    """sum of w z z^T, for non-negative weights."""
    scaled = Z * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


def squared_norms(Z: Array) -> Array:
    return np.einsum("ij,ij->i", Z, Z)


def with_intercept(X: Array, center: Array | float = 0.0) -> Array:
    """The rows (x - center, 1)."""
    return _with_intercept(np.require(X, np.float64, ["C", "W"]), center + np.zeros(X.shape[1]))


@jit
def _with_intercept(X: Array, center: Array) -> Array:
    Z = np.empty((len(X), len(center) + 1))
    for i in range(len(X)):
        for j in range(len(center)):
            Z[i, j] = X[i, j] - center[j]
        Z[i, len(center)] = 1
    return Z


def scattered(length: int, most: int) -> Array:
    """At most `most` rising positions, one from each of as many equal stretches. They are always the same ones.

    Their places within the stretches are random, since a fixed stride would see one phase of periodic rows.
    """
    if length <= most:
        return np.arange(length)
    edges = np.arange(most + 1) * length // most
    return edges[:-1] + (_places(most) * np.diff(edges)).astype(np.intp)


@cache
def _places(count: int) -> Array:
    return np.random.default_rng(0).random(count)


def typical_row(X: Array) -> Array:
    """A centre that outliers do not move: the median of a few hundred rows."""
    probes = np.sort(X[scattered(len(X), 256)], axis=0)
    return probes[len(probes) // 2]


def distance_factors(A: Array, B: Array) -> tuple[Array, Array]:
    """L and R for which L @ R.T holds |a - b|^2 for all pairs. The rows are centred first, for precision."""
    center = typical_row(A if len(A) < len(B) else B)
    A, B = A - center, B - center
    left = np.column_stack([-2 * A, squared_norms(A), np.ones(len(A))])
    return left, np.column_stack([B, np.ones(len(B)), squared_norms(B)])


def squared_distances(A: Array, B: Array) -> Array:
    left, right = distance_factors(A, B)
    return np.maximum(left @ right.T, 0)


@jit
def farthest_from(X: Array, center: Array) -> float:
    """The greatest squared distance of a row from the centre."""
    farthest = 0.0
    for i in range(len(X)):
        squared = 0.0
        for j in range(len(center)):
            squared += (X[i, j] - center[j]) ** 2
        farthest = max(farthest, squared)
    return farthest
