"""Merge identical rows into one of their summed weight."""

from typing import Any

import numpy as np

from ..data.rows import Rows
from ..numerics.arrays import Array

PROBES = 4096
WORTHWHILE = 0.005  # The share of repeats, in a sample, from which sorting all rows' hashes pays.


def _hashes(rows: Rows) -> Array:
    """64 bits a row: among ten million rows, a false match has a chance of 3 in a million."""
    if not rows.is_sparse:
        values = np.column_stack([rows.X, rows.y])
        return _mixed(values, _mixed(np.arange(values.shape[1]) + 1.0, 0)).sum(1)
    X: Any = rows.X
    running = np.cumsum(np.r_[np.uint64(0), _mixed(X.data, _mixed(X.indices + 1.0, 0))])
    return np.diff(running[X.indptr]) + _mixed(rows.y + 0.0, 0)


def _mixed(values: Array, keys: Array | int) -> Array:
    """A hash of each value with its key."""
    bits = (values + 0.0).view(np.uint64)  # Adding zero turns -0.0 into 0.0.
    bits += keys
    for multiplier in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(multiplier)
    bits ^= bits >> np.uint64(32)
    return bits


def merged(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    """The distinct rows, and as many repeats as it takes to have `size` rows."""
    n = len(rows)
    probes = rows.take(rng.choice(n, min(n, max(PROBES, 2 * size)), replace=False))
    if len(np.unique(probes.per_row(_hashes))) >= len(probes) * (1 - WORTHWHILE) and len(probes) < n:
        return rows
    _, first, group = np.unique(rows.per_row(_hashes), return_index=True, return_inverse=True)
    kept = np.zeros(n, bool)
    kept[first] = True
    if len(first) < size:
        kept[np.flatnonzero(~kept)[: size - len(first)]] = True
    index = np.flatnonzero(kept)
    shared = np.bincount(group, rows.weights) / np.bincount(group[index])
    return rows.take(index, shared[group[index]])
