"""Weighted rows, read a block at a time, and the coreset that is made of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from ..numerics.arrays import Array, jit
from ..numerics.linalg import scattered
from ..numerics.parallel import blocks, each

Result = TypeVar("Result")

BLOCK_VALUES = 2**19  # A block's widest temporary holds about this many numbers, and stays in cache.
BLOCK_ROWS, SPARSE_BLOCK_ROWS = 256, 2048  # But it has at least so many rows, to outweigh the calls.


@dataclass(frozen=True, eq=False)
class Coreset:
    """A few weighted rows. `indices` are their positions in the input, in rising order."""

    indices: Array
    weights: Array
    X: Any
    y: Any = None

    def __len__(self) -> int:
        return len(self.indices)


@dataclass(frozen=True, eq=False)
class Legend:
    """What the codes of some rows stand for, where a loss reads columns as they were given.

    `labels` are the classes. `blank` is the user's frame without rows, and `levels` are those of its coded columns.
    """

    labels: Array | None
    blank: Any = None
    levels: Any = None


@dataclass(frozen=True, eq=False)
class Rows:
    """Checked rows. `source` keeps the user's type and layout, and is copied only a block at a time.

    `y` holds class codes 0..classes-1, numbers, or zeros for a loss without a target.
    """

    source: Array
    y: Array
    weights: Array
    classes: int = 0
    at: Array | None = None  # Positions in `source`; None for all of it.
    legend: Legend | None = None

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def width(self) -> int:
        return int(self.source.shape[1])

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.source))

    @property
    def filled(self) -> int:
        """The numbers stored for a typical row."""
        return 1 + self.source.size // self.source.shape[0] if self.is_sparse else self.width

    @cached_property
    def X(self) -> Array:
        """These rows as float64: contiguous, or a CSR array if the source is one."""
        X = self.source if self.at is None else self.source[self.at]
        return X if self.is_sparse else np.ascontiguousarray(X, np.float64)

    @property
    def positions(self) -> Array:
        return np.arange(len(self)) if self.at is None else self.at

    def take(self, index: Array, weights: Array | None = None) -> "Rows":
        """A lazy subset, with new weights if given."""
        at = index if self.at is None else self.at[index]
        return replace(self, y=self.y[index], weights=self.weights[index] if weights is None else weights, at=at)

    def probes(self, most: int) -> "Rows":
        """At most `most` rows from all over."""
        return self.take(scattered(len(self), most))

    def mean(self, values: Array) -> float:
        """The weighted mean of a number for each row."""
        return float(np.einsum("i,i", self.weights, values) / self.weights.sum())

    def class_codes(self) -> Array:
        """Each row's class. Rows without classes count as all of one."""
        return self.y if self.classes else np.zeros(len(self), np.int8)

    def class_totals(self, amounts: Array) -> Array:
        """The sum of `amounts` over each class."""
        return _totals(self.y, amounts, max(self.classes, 1))

    def with_columns(self, columns: Array) -> "Rows":
        return self if len(columns) == self.width else replace(self, source=self.source[:, columns])

    def weighted(self, weights: Array) -> "Rows":
        return replace(self, weights=weights)

    def block(self, part: slice) -> "Rows":
        if self.at is None:
            return replace(self, source=self.source[part], y=self.y[part], weights=self.weights[part])
        return replace(self, y=self.y[part], weights=self.weights[part], at=self.at[part])

    def scan(self, function: Callable[["Rows"], Result], width: int = 0) -> Iterator[Result]:
        """Apply `function` to each block, on threads. `width` is the numbers a row that it works with."""
        # A block's result may be as wide as the rows, so a sparse block holds at least as many numbers.
        least = max(SPARSE_BLOCK_ROWS, self.width // self.filled) if self.is_sparse else BLOCK_ROWS
        most = max(least, BLOCK_VALUES // max(width, self.filled, 32))
        return each(lambda part: function(self.block(part)), blocks(len(self), most))

    def per_row(self, function: Callable[["Rows"], Array], width: int = 0) -> Array:
        return np.concatenate(list(self.scan(function, width)))

    def summed(self, function: Callable[["Rows"], Array], width: int = 0) -> Array:
        return np.asarray(sum(self.scan(function, width)))


@jit
def _totals(codes: Array, amounts: Array, count: int) -> Array:
    """`np.bincount`, without its copy of the codes."""
    totals = np.zeros(count)
    for i in range(len(codes)):
        totals[codes[i]] += amounts[i]
    return totals


def stacked(parts: Sequence[Rows]) -> Rows:
    """The rows of all parts, in order, as a copy."""
    X, y, weights = (np.concatenate([getattr(part, name) for part in parts]) for name in ("X", "y", "weights"))
    return Rows(X, y, weights, parts[0].classes, legend=parts[0].legend)
