"""What must be known of all the rows before any is compressed: the columns' scales, and a sample for the bandwidth."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from halver.solvers import Loss, median_bandwidth

SAMPLE_ROWS = 2000
"""Several times the rows that the median heuristic reads."""


@dataclass(frozen=True)
class Pilot:
    """The count, mean and summed squared deviations of some rows, and those of them with the least random keys."""

    count: int
    mean: np.ndarray
    deviations: np.ndarray
    keys: np.ndarray
    sample: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, rng: np.random.Generator) -> "Pilot":
        mean = X.sum(axis=0) / max(len(X), 1)
        return cls(len(X), mean, np.square(X - mean).sum(axis=0), *_least(rng.random(len(X)), X))

    def __add__(self, other: "Pilot") -> "Pilot":
        """Chan's formula for merging variances, which loses nothing to a large offset."""
        count, shift = self.count + other.count, other.mean - self.mean
        share = other.count / max(count, 1)
        return Pilot(
            count,
            self.mean + share * shift,
            self.deviations + other.deviations + self.count * share * np.square(shift),
            *_least(np.r_[self.keys, other.keys], np.r_[self.sample, other.sample]),
        )

    @property
    def scale(self) -> np.ndarray:
        """The standard deviations, with 1 for columns that are constant up to rounding."""
        deviation = np.sqrt(self.deviations / max(self.count, 1))
        return np.where(deviation > 1e-13 * np.abs(self.mean), deviation, 1.0)


def lacks_bandwidth(loss: Loss) -> bool:
    """Whether the loss is a kernel whose bandwidth the data must decide, and so must decide once for all its parts."""
    return getattr(loss, "bandwidth", 0) is None


def with_bandwidth(loss: Any, sample: np.ndarray) -> Loss:
    return replace(loss, bandwidth=median_bandwidth(sample))


def part_seed(seed: int, number: int) -> int:
    """Independent randomness for each part of the data, so that their errors do not line up."""
    return int(np.random.SeedSequence([seed, number]).generate_state(1)[0])


def _least(keys: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.sort(np.argpartition(keys, SAMPLE_ROWS)[:SAMPLE_ROWS]) if len(keys) > SAMPLE_ROWS else slice(None)
    return keys[rows], X[rows]
