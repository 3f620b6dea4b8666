"""All that a sketch holds. It is never changed, only replaced, so a reader needs no lock."""

from dataclasses import dataclass

import numpy as np

from ..numerics.arrays import Array
from .buffer import Batch, Buffer, joined


@dataclass(frozen=True)
class StreamShape:
    """What every batch of one stream must share."""

    width: int
    labels: str
    columns: list[str] | None

    @staticmethod
    def of(batch: Batch, columns: list[str] | None) -> "StreamShape":
        if batch.y is None:
            labels = "nothing"
        elif batch.y.ndim > 1:
            labels = f"rows of shape {batch.y.shape[1:]}"
        else:
            labels = "text" if batch.y.dtype.kind in "US" else "numbers"
        return StreamShape(batch.X.shape[1], labels, columns)

    def joined(self, other: "StreamShape", what: str) -> "StreamShape":
        if other.width != self.width:
            raise ValueError(f"{what} has {other.width} columns, but the sketch has {self.width}")
        if other.labels != self.labels:
            raise ValueError(f"{what} comes with {other.labels} for y, but the sketch has {self.labels}")
        if self.columns and other.columns and other.columns != self.columns:
            raise ValueError(f"{what} has the columns {other.columns}, but the sketch has {self.columns}")
        return self if self.columns else other


@dataclass(frozen=True, eq=False)
class Contents:
    """The buffers, from the lowest, after `seen` rows. `classes` has every label among them.

    `blank` is a batch, usually of no rows, whose columns have the types that suit all batches so far.
    """

    levels: tuple[Buffer, ...] = ()
    seen: int = 0
    shape: StreamShape | None = None
    classes: Array | None = None
    blank: Batch | None = None

    @property
    def batches(self) -> list[Batch]:
        return [batch for level in self.levels for batch in level.batches]

    @property
    def total_weight(self) -> float:
        return float(sum(batch.weights.sum() for batch in self.batches))

    def rows(self) -> Batch:
        """A copy of all rows, in the stream's order."""
        if not self.batches:
            raise ValueError("the sketch has no rows of non-zero weight yet: call update first")
        everything = joined(self.batches)
        return everything.take(np.argsort(everything.positions))
