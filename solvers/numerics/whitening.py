"""Changes of coordinates that give rows a unit second moment, even with constant, collinear or badly scaled columns."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from .arrays import Array
from .linalg import second_moment
from .parallel import blocks

JITTER = 1e-13  # Added to a unit diagonal, for each column: above the rounding error of a second moment.
RESOLVED = 1e-7  # A direction with less variance than this, on that diagonal, is whitened a second time.
SECOND_JITTER = 2e-5  # With the first, it hides only directions below a few billionths of the columns' spread.
SPARSE_WIDTH = 1024  # Sparse rows get one up to this many.
BAND = 128  # Columns of a triangular matrix in one product.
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


def _scales(diagonal: Array) -> Array:
    """The inverse roots. A column that is empty in these rows counts as rarer than the rarest that is not."""
    filled = diagonal > 0
    return 1 / np.sqrt(np.where(filled, diagonal, diagonal[filled].min() / 4 if filled.any() else 1.0))


def whitener_from(moment: Callable[[Array | None], Array], jitter: float | None = None) -> Array:
    """An upper triangular M with M.T @ S @ M = I on the range of a second moment S, so that M @ M.T inverts it.

    `moment(B)` gives B.T @ S @ B from the rows themselves, or S for None. Squaring the rows loses the directions
    below 1e-8 of the columns' size, such as the difference of two timestamps. So if any direction is nearly lost,
    the whitened rows are whitened again (shifted Cholesky QR: Fukaya and others, 2020). With `jitter`, they are not.
    """
    square = moment(None)
    diagonal = np.diag(square)
    scale = _scales(diagonal)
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


def have_full_whitener(Z: Array) -> bool:
    """With fewer rows than columns, the rows say little of the correlations. Many sparse columns have few."""
    length, width = Z.shape
    return width <= SMALL_WIDTH or (width <= length and (width <= SPARSE_WIDTH or not sparse.issparse(Z)))


def diagonal_whitener(diagonal: Array) -> Array:
    return sparse.diags_array(_scales(diagonal), format="csr")


def folding(diagonal: Array, worth: Array, width: int) -> Array:
    """A sparse map from many columns to `width`, after dividing them by the roots of their second moments.

    The columns of most `worth` stay apart. The others are added into the last quarter, with random signs, which
    keeps rows' inner products on average (feature hashing: Weinberger and others, 2009).
    """
    rng, count, apart = np.random.default_rng(0), len(diagonal), width * 3 // 4
    places = np.empty(count, np.intp)
    places[np.argsort(-worth, kind="stable")] = np.r_[:apart, apart + np.arange(count - apart) % (width - apart)]
    signs = sparse.csr_array((rng.choice([-1.0, 1.0], count), (np.arange(count), places)), (count, width))
    return diagonal_whitener(diagonal) @ signs


def whitener_of(
    Z: Array, weights: Array, penalty: Array | float = 0.0, jitter: float | None = None, *, full: bool = False
) -> Array:
    """The whitener of sum of w z z^T plus a diagonal penalty.

    Unless `full` is asked for or the rows `have_full_whitener`, it is only the diagonal one, as a sparse matrix.
    """
    penalty = penalty + np.zeros(Z.shape[1])
    if not (full or have_full_whitener(Z)):
        return diagonal_whitener(weights @ (Z * Z) + penalty)

    def moment(basis: Array | None) -> Array:
        if basis is None:
            return second_moment(Z, weights) + np.diag(penalty)
        return second_moment(Z @ basis, weights) + second_moment(basis, penalty)

    return whitener_from(moment, jitter)


def triangular_product(left: Array, triangle: Array, *, upper: bool) -> Array:
    """left @ triangle, without the triangle's blocks of zeros. SciPy's routine for this would hold the GIL."""
    product = np.empty((left.shape[0], len(triangle)))
    for band in blocks(len(triangle), BAND):
        filled = slice(band.stop) if upper else slice(band.start, None)
        product[:, band] = left[:, filled] @ triangle[filled, band]
    return product


def whitened(Z: Array, whiten: Array) -> Array:
    """Z times a full whitener."""
    if sparse.issparse(Z):
        return Z @ whiten
    return triangular_product(Z, whiten, upper=True) if len(whiten) > SMALL_WIDTH else (whiten.T @ Z.T).T


def shortened(whiten: Array) -> Array:
    """A few random mixtures of a whitener's columns, which give each row nearly the same length for less work."""
    if whiten.shape[1] <= 2 * MIXTURES or sparse.issparse(whiten):
        return whiten
    return whiten @ (np.random.default_rng(0).normal(size=(whiten.shape[1], MIXTURES)) / np.sqrt(MIXTURES))
