"""Samples that stand in for a long table, in which no class is scarce."""

from dataclasses import dataclass

import numpy as np

from ..chain.classes import SAFE
from ..chain.selection import Choice
from ..compactors.pool import Instance
from ..data.rows import Rows
from ..data.sampling import sample

SCARCE = 1 / 16  # A class gets at least about this much of an even share of a sample, if it has the rows.
POOL_SHARE = 64  # Rows to choose among for each place in the coreset. More gain nothing.
POOL_ROWS = (2**15, 2**17)  # But at least the first of these, and at most the second.
LEAST_POOL_SHARE = 4  # Whatever the size.


def pool_rows(size: int) -> int:
    """How many rows feedback wants to choose among."""
    return max(int(np.clip(POOL_SHARE * size, *POOL_ROWS)), LEAST_POOL_SHARE * size)


def thinned(rows: Rows, size: int, rng: np.random.Generator) -> Rows:
    """At most `size` weighted rows that stand in for all."""
    return rows.take(*thin(rows, size, rng))


def thin(rows: Rows, size: int, rng: np.random.Generator) -> Choice:
    """A sample by weight, in which scarce classes are drawn more often and weigh less."""
    if not rows.classes or size >= len(rows):
        return sample(rows.weights, 1.0, size, rng)
    mass = rows.class_totals(rows.weights)
    even = mass.sum() / np.count_nonzero(mass)
    importance = np.maximum(1, SCARCE * even / np.where(mass > 0, mass, even))
    expected = size * mass * importance / (mass @ importance)
    per_row = importance[rows.y]
    for label in np.flatnonzero((mass > 0) & (expected < SAFE)):  # One row is made certain, so that the class is kept.
        row = rng.choice(np.flatnonzero(rows.y == label))
        per_row[row] = size * (mass @ importance) / rows.weights[row]
    return sample(rows.weights, per_row, size, rng)


@dataclass(frozen=True)
class Thinning:
    """A stream's compaction. Rows that were chosen to teach could not be chosen from again."""

    def select(self, instance: Instance, size: int) -> Choice:
        return thin(instance.rows, size, instance.rng)
