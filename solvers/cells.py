"""Cut a large problem into compact cells, so that no step is quadratic in the size."""

import numpy as np

from .arrays import Array
from .linalg import typical_row
from .rows import Rows

MARGINS = np.array([-0.06, -0.02, 0, 0.02, 0.06])  # Quantiles around a cut that bound the buckets of its radix sort.


def split(rows: Rows, p: Array, most: int) -> list[tuple[Array, int]]:
    """Cells of a kd tree, as positions and a quota of at most `most`. `p` is each row's expected share of one."""
    cells, pending = [], [(np.arange(len(rows)), round(p.sum()))]
    while pending:
        index, quota = pending.pop()
        if quota <= most:
            cells.append((index, quota))
            continue
        probed = index[:: -(-len(index) // 1024)]
        probes = rows.take(probed).X
        axis = np.abs(probes - typical_row(probes)).mean(0).argmax()
        parts = -(-quota // most)
        left = quota * (parts // 2) // parts
        # Only rows near the cut need an order: the rest fall into the first bucket or the last.
        shares = np.cumsum(p[probed][order := np.argsort(probes[:, axis], kind="stable")])
        near = np.searchsorted(shares, shares[-1] * (left / quota + MARGINS)).clip(0, len(order) - 1)
        column = rows.source[index if rows.at is None else rows.at[index], axis]
        buckets = sum((column > edge).view(np.uint8) for edge in probes[order[near], axis])
        index = index[np.argsort(buckets, kind="stable")]
        running = np.cumsum(p[index])
        cut = 1 + int(np.abs(running - running[-1] * left / quota).argmin())
        possible = np.flatnonzero(p[index])  # Each side needs enough rows that can be chosen.
        cut = min(max(cut, possible[left - 1] + 1), possible[left - quota])
        pending += [(index[cut:], quota - left), (index[:cut], left)]
    return cells
