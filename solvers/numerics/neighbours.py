"""An order of points in which neighbours in the list are neighbours in space."""

import numpy as np

from .arrays import Array, jit
from .linalg import scattered

DIMENSIONS = 12  # A kd tree over a pool is no deeper than this, so it could use no more axes.
PROBES = 256  # Rows from which the principal axes are estimated.


def _principal(points: Array, rng: np.random.Generator) -> Array:
    """Coordinates along roughly the leading principal axes, by two steps of subspace iteration."""
    if points.shape[1] <= DIMENSIONS:
        return points
    probes = points[scattered(len(points), PROBES)].astype(np.float64)
    probes -= probes.mean(0)
    axes = rng.normal(size=(points.shape[1], DIMENSIONS))
    for _ in range(2):
        axes = np.linalg.qr(probes.T @ (probes @ axes))[0]
    return points @ axes.astype(points.dtype)


def kd_order(points: Array, rng: np.random.Generator) -> Array:
    """Split at the median of the principal axis of greatest variance, down to single points. O(n log n).

    A coin says which side comes first. Otherwise every k-th point would lie in the same corner of its cell.
    """
    axes = np.array(_principal(points, rng).T, np.float64, order="C")
    return _kd_order(axes, rng.random(len(points)))


@jit
def _kd_order(axes: Array, coins: Array) -> Array:
    d, n = axes.shape
    order = np.arange(n)
    stack = np.empty((64, 2), np.int64)
    stack[0, 0], stack[0, 1], depth = 0, n, 1
    while depth:
        depth -= 1
        low, high = stack[depth, 0], stack[depth, 1]
        if high - low <= 2:
            if coins[low] < 0.5:
                order[low], order[high - 1] = order[high - 1], order[low]
            continue
        widest, most = 0, -1.0
        step = 1 + (high - low) // 32
        for axis in range(d):
            first, second, count = 0.0, 0.0, 0
            for start in range(low, high - step + 1, step):
                i = start + int(coins[start] * step)  # A fixed stride would see one phase of periodic rows.
                offset = axes[axis, order[i]] - axes[axis, order[low]]
                first, second, count = first + offset, second + offset * offset, count + 1
            if second - first * first / count > most:
                widest, most = axis, second - first * first / count
        middle = low + (high - low + 2) // 4 * 2  # An even split point keeps pairs inside one cell.
        key, side, left, right = axes[widest], 1.0 if coins[middle - 1] < 0.5 else -1.0, low, high - 1
        while left < right:  # Hoare's selection.
            pivot, i, j = side * key[order[middle]], left, right
            while i <= j:
                while side * key[order[i]] < pivot:
                    i += 1
                while side * key[order[j]] > pivot:
                    j -= 1
                if i <= j:
                    order[i], order[j] = order[j], order[i]
                    i, j = i + 1, j - 1
            left, right = (i if j < middle else left), (j if middle < i else right)
        stack[depth, 1] = middle
        stack[depth + 1, 0], stack[depth + 1, 1] = middle, high
        depth += 2
    return order
