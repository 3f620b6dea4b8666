"""Cut a large problem into compact cells, so that no step is quadratic in the size."""

import numpy as np

from .arrays import Array
from .linalg import typical_row
from .rows import Rows

BUCKETS = 64  # Rows are sorted only roughly, into this many quantiles, which takes linear time.


def split(rows: Rows, p: Array, most: int) -> list[tuple[Array, int]]:
    """Cells of a kd tree, as positions and a quota of at most `most`. `p` is each row's expected share of one."""
    cells, pending = [], [(np.arange(len(rows)), round(p.sum()))]
    while pending:
        index, quota = pending.pop()
        if quota <= most:
            cells.append((index, quota))
            continue
        probes = rows.take(index[:: -(-len(index) // 1024)]).X
        axis = np.abs(probes - typical_row(probes)).mean(0).argmax()
        edges = np.sort(probes[:, axis])[:: -(-len(probes) // BUCKETS)]
        column = rows.source[index if rows.at is None else rows.at[index], axis]
        index = index[np.argsort(np.searchsorted(edges, column).astype(np.uint8), kind="stable")]
        parts = -(-quota // most)
        left = quota * (parts // 2) // parts
        running = np.cumsum(p[index])
        cut = 1 + int(np.abs(running - running[-1] * left / quota).argmin())
        possible = np.flatnonzero(p[index])  # Each side needs enough rows that can be chosen.
        cut = min(max(cut, possible[left - 1] + 1), possible[left - quota])
        pending += [(index[cut:], quota - left), (index[:cut], left)]
    return cells
