"""What must be known of all the rows before any is compressed: the columns' scales, and a sample for the bandwidth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

SAMPLE_ROWS = 2000
"""Several times the rows that the median heuristic reads."""


@dataclass(frozen=True)
class Profile:
    """The total weight, mean, summed squared deviations and range of some rows, and a priority sample of them."""

    total: float
    mean: np.ndarray
    deviations: np.ndarray
    low: np.ndarray
    high: np.ndarray
    kept: np.ndarray  # for each row: its rank, which is a uniform number over its weight; its weight; its features

    @classmethod
    def of(cls, X: Any, weights: np.ndarray, rng: np.random.Generator) -> "Profile":
        X, weights = X[weights > 0], weights[weights > 0]
        mean = weights @ X / (weights.sum() or 1)
        if sparse.issparse(X):
            return cls._of_sparse(X, weights, mean)
        kept = _lowest_ranks(np.column_stack([rng.random(len(X)) / weights, weights, X]))
        low, high = X.min(axis=0, initial=np.inf), X.max(axis=0, initial=-np.inf)
        return cls(float(weights.sum()), mean, weights @ np.square(X - mean), low, high, kept)

    @classmethod
    def _of_sparse(cls, X: Any, weights: np.ndarray, mean: np.ndarray) -> "Profile":
        """It keeps no sample, since no loss that takes sparse rows has a bandwidth."""
        width, entries = X.shape[1], X.tocoo()
        shares, has_zeros = weights[entries.row], np.bincount(entries.col, minlength=width) < len(weights)
        deviations = np.bincount(entries.col, shares * np.square(entries.data - mean[entries.col]), width)
        deviations = deviations + has_zeros * (weights.sum() - np.bincount(entries.col, shares, width)) * mean**2
        low, high = np.where(has_zeros, 0, np.inf), np.where(has_zeros, 0, -np.inf)
        np.minimum.at(low, entries.col, entries.data)
        np.maximum.at(high, entries.col, entries.data)
        return cls(float(weights.sum()), mean, deviations, low, high, np.empty((0, 2)))

    def __add__(self, other: "Profile") -> "Profile":
        """Chan's formula for merging variances, which loses nothing to a large offset."""
        total, shift = self.total + other.total, other.mean - self.mean
        share = other.total / (total or 1)
        deviations = self.deviations + other.deviations + self.total * share * np.square(shift)
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        kept = _lowest_ranks(np.concatenate([self.kept, other.kept]))
        return Profile(total, self.mean + share * shift, deviations, low, high, kept)

    @property
    def scale(self) -> np.ndarray:
        """The standard deviations, with 1 for constant columns, whose own is only rounding error."""
        return np.where(self.high > self.low, np.sqrt(self.deviations / self.total), 1.0)

    @property
    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows, and the weights with which they stand in for all: a light row's is raised to the sample's threshold."""
        threshold = 1 / self.kept[:, 0].max() if len(self.kept) == SAMPLE_ROWS else 0
        return self.kept[:, 2:], np.maximum(self.kept[:, 1], threshold)


def _lowest_ranks(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= SAMPLE_ROWS:
        return rows
    return rows[np.sort(np.argpartition(rows[:, 0], SAMPLE_ROWS)[:SAMPLE_ROWS])]
