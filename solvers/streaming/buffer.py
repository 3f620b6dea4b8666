"""Weighted rows that know their place in a stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..data.frames import Frame
from ..data.rows import Coreset
from ..numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Batch:
    X: Any  # An array, a CSR array or a `Frame`.
    y: Array | None
    weights: Array
    positions: Array

    def __len__(self) -> int:
        return len(self.weights)

    def take(self, index: Array, weights: Array | None = None) -> "Batch":
        """A copy of some rows, which shares nothing with the caller's arrays."""
        X = self.X[index]
        if isinstance(X, np.ndarray):
            X = np.asarray(X, np.float64)
        y = None if self.y is None else np.asarray(self.y[index])
        return Batch(X, y, self.weights[index] if weights is None else weights, self.positions[index])

    def coreset(self) -> Coreset:
        return Coreset(self.positions, self.weights, self.X.native() if isinstance(self.X, Frame) else self.X, self.y)

    def later(self, rows: int) -> "Batch":
        return Batch(self.X, self.y, self.weights, self.positions + rows)


def joined(batches: Sequence[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    X = _stacked([batch.X for batch in batches])
    weights, positions = (np.concatenate([getattr(b, name) for b in batches]) for name in ("weights", "positions"))
    labels = [batch.y for batch in batches if batch.y is not None]
    return Batch(X, np.concatenate(labels) if labels else None, weights, positions)


def common_blank(old: Batch | None, new: Batch | None) -> Batch | None:
    """A batch of no rows, whose columns have types that suit both. Unlike types are refused."""
    if new is None or (old is not None and isinstance(new.X, np.ndarray) and isinstance(old.X, np.ndarray)):
        return old
    none = np.arange(0)
    return joined([batch.take(none) for batch in (old, new) if batch is not None])


def _stacked(parts: list[Any]) -> Any:
    """Arrays join frames and sparse rows, and become like them."""
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    if not any(isinstance(part, Frame) for part in parts):
        return sparse.vstack([sparse.csr_array(part) for part in parts], "csr")
    if any(map(sparse.issparse, parts)):
        raise ValueError("one sketch cannot take both frames and sparse matrices")
    from .stacking import stacked_frames

    return stacked_frames(parts)


@dataclass(frozen=True, eq=False)
class Buffer:
    """An immutable run of batches, so that a failed update can be dropped whole."""

    batches: tuple[Batch, ...] = ()
    count: int = 0

    def plus(self, *batches: Batch) -> "Buffer":
        held = (*self.batches, *(batch for batch in batches if len(batch)))
        # Joining the newest few keeps the list short when rows arrive one at a time.
        if len(held) > 64:
            start = next((i for i, batch in enumerate(held[:32]) if len(batch) < 32), 0)
            held = (*held[:start], joined(held[start:]))
        return Buffer(held, self.count + sum(map(len, batches)))
