"""The scalar warm-up: two groups of numbers with nearly equal sums."""

import heapq
from typing import Any

import numpy as np

from ..data import checks
from ..numerics.arrays import Array


def split_evenly(numbers: Any) -> Array:
    """Signs s that make |sum s_i y_i| small; the two groups are the two signs.

    Karmarkar and Karp's differencing: put the two largest on opposite sides and carry on with their
    difference. The gap is never more than the largest number. O(n log n).
    """
    values = checks.as_numbers("numbers", numbers, 1).astype(float)
    heap = [(-abs(value), i) for i, value in enumerate(values.tolist())]
    heapq.heapify(heap)
    opposed = []
    while len(heap) > 1:
        (larger, i), (smaller, j) = heapq.heappop(heap), heapq.heappop(heap)
        opposed.append((i, j))
        heapq.heappush(heap, (larger - smaller, i))
    signs = np.ones(len(values))
    for i, j in reversed(opposed):
        signs[j] = -signs[i]
    return np.where(values < 0, -signs, signs)
