"""Cut a large problem into compact cells, so that no step is quadratic in the size."""

import numpy as np

from ..numerics.arrays import Array
from ..numerics.linalg import scattered, typical_row
from .rows import Rows

MARGINS = np.array([-0.06, -0.02, 0, 0.02, 0.06])  # Quantiles around a cut that bound the buckets of its radix sort.


def split(rows: Rows, p: Array, most: int) -> list[tuple[Array, int]]:
    """Cells of a kd tree, as positions and a quota of at most `most`. `p` is each row's expected share of one."""
    if rows.is_sparse:  # Any one column is nearly all zeros, so the tree is built on a few random mixtures.
        mixtures = np.random.default_rng(0).normal(size=(rows.width, 8))
        rows = Rows(rows.per_row(lambda block: block.X @ mixtures), rows.y, rows.weights)
    cells: list[tuple[Array, int]] = []
    pending: list[tuple[Array, int]] = [(np.arange(len(rows), dtype=_counter(len(rows))), round(p.sum()))]
    while pending:
        index, quota = pending.pop()
        if quota <= most:
            cells.append((index, quota))
            continue
        probed = index[scattered(len(index), 1024)]
        probes = rows.take(probed).X
        axis = np.abs(probes - typical_row(probes)).mean(0).argmax()
        parts = -(-quota // most)
        left = quota * (parts // 2) // parts
        # Only rows near the cut need an order: the rest fall into the first bucket or the last.
        shares = np.cumsum(p[probed][order := np.argsort(probes[:, axis], kind="stable")])
        near = np.searchsorted(shares, shares[-1] * (left / quota + MARGINS)).clip(0, len(order) - 1)
        index = index[np.argsort(_buckets(rows, index, axis, probes[order[near], axis]), kind="stable")]
        cut = _cut(p[index], left, quota)
        pending += [(index[cut:], quota - left), (index[:cut], left)]
    return cells


def dealt(p: Array, most: int, rng: np.random.Generator) -> list[tuple[Array, int]]:
    """Like `split`, but each cell is a random share of the rows, which must be many more than the quotas."""
    size = round(p.sum())
    count = -(-size // most)
    numbers = rng.integers(count, size=len(p), dtype=np.int8)
    edges = np.round(np.cumsum([0, *np.bincount(numbers, p, count)]) * size / p.sum()).astype(int)
    return [(np.flatnonzero(numbers == number), int(quota)) for number, quota in enumerate(np.diff(edges))]


def _counter(most: int) -> type:
    """The narrower of two integer types that can count so far: these arrays are as long as the input."""
    return np.int32 if most < 2**31 else np.int64


def _buckets(rows: Rows, index: Array, axis: int, edges: Array) -> Array:
    column = rows.source[index if rows.at is None else rows.at[index], axis]
    return np.asarray(sum((column > edge).view(np.uint8) for edge in edges))


def _cut(p: Array, left: int, quota: int) -> int:
    """Where the running sum of p, which is overwritten, reaches left / quota of its total."""
    possible: Array = np.cumsum(p > 0, dtype=_counter(len(p)))  # Each side needs enough rows that can be chosen.
    first, last = np.searchsorted(possible, np.array([left, possible[-1] - (quota - left)], possible.dtype))
    running = np.cumsum(p, out=p)
    return 1 + int(np.clip(np.searchsorted(running, running[-1] * left / quota * (1 - 1e-12)), first, last))
