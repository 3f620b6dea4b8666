"""Dense linear algebra that tolerates constant, collinear and badly scaled columns."""

import numpy as np
from scipy.linalg import lapack

from .arrays import Array, jit

JITTER = 1e-11  # Added to a unit diagonal: above rounding error, below any real direction.


def whitener(second_moment: Array, jitter: float = JITTER) -> Array:
    """M with M.T @ second_moment @ M = I on the matrix's range, so that M @ M.T acts as its inverse."""
    diagonal = np.diag(second_moment)
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    unit = second_moment * scale * scale[:, None]
    np.fill_diagonal(unit, 1 + jitter * len(unit))
    factor, _ = lapack.dpotrf(unit)
    return np.ascontiguousarray(scale[:, None] * lapack.dtrtri(factor)[0])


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


def typical_row(X: Array) -> Array:
    """A centre that outliers do not move: the median of a few hundred evenly spaced rows."""
    probes = np.sort(X[:: -(-len(X) // 256)], axis=0)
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
