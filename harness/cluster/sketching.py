"""Sketch each part of the data on its own, then merge the sketches in a tree."""

import copy
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from halver.solvers import Sketch


@dataclass(frozen=True)
class Sketched:
    """Sketches of the same consecutive parts, one for each set of options, and the number of rows in each part."""

    sketches: list[Sketch]
    counts: list[int]

    @classmethod
    def of(cls, batches: Iterable[tuple], options: Sequence[dict[str, Any]], *, seed: int) -> "Sketched":
        """The sketches of one part, which comes as batches of X, y and weights."""
        sketches = [Sketch(**each, seed=seed) for each in options]
        for batch in batches:
            for sketch in sketches:
                sketch.update(*batch)
        return cls(sketches, [sketches[0].rows_seen])

    def __add__(self, other: "Sketched") -> "Sketched":
        sketches = copy.deepcopy(self.sketches)  # Dask may hand the same inputs to a task twice.
        for mine, theirs in zip(sketches, other.sketches, strict=True):
            mine.merge(theirs)
        return Sketched(sketches, self.counts + other.counts)


def part_seed(seed: int, number: int) -> int:
    """Independent randomness for each part of the data, so that their errors do not line up."""
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0])


def tree_sum(leaves: Sequence[Any]) -> Any:
    """Add delayed neighbours in a balanced tree, so that no row goes through more than log2(leaves) merges."""
    from dask import delayed

    if len(leaves) == 1:
        return delayed(leaves[0])
    half = len(leaves) // 2
    return delayed(operator.add)(tree_sum(leaves[:half]), tree_sum(leaves[half:]))
