"""Data twinning (Vakayil and Joseph, 2022), by its authors' package."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from halver.harness.peers.base import Rival, needing, strata, with_target
from halver.harness.protocols import Summary, Task


@dataclass(frozen=True)
class Twinning(Rival):
    """In each class, one row in every r, for the least whole r that fits. They are near the data in energy distance."""

    def choose(self, task: Task, rng: np.random.Generator) -> Summary:
        with needing(extra="peers"):
            from twinning import twin
        points, weights = with_target(task), np.zeros(len(task.X))
        for rows, size in strata(task):
            ratio = ceil(len(rows) / size)
            if 2 <= ratio <= len(rows) / 2 and np.ptp(points[rows], axis=0).any():
                chosen = rows[twin(np.array(points[rows]), ratio, u1=int(rng.integers(len(rows))))]
            else:  # The package refuses to keep one row or all of them, and rows that are all alike.
                chosen = rng.choice(rows, size, replace=False)
            weights[chosen] = len(rows) / len(chosen)
        return task.select(np.flatnonzero(weights), weights[weights > 0])
