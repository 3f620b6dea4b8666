"""Turn a table's columns into the numbers that a loss reads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..numerics.arrays import Array
from . import checks
from .frames import Frame, kind_of, levels_of, numbers_of

SPARSE_WIDTH = 256  # Narrower rows are about as quick dense, and then their columns can be centred.
SPARSE_SHARE = 0.25


def is_worth_sparse(width: int, filled: float) -> bool:
    """Whether rows with this many entries that are not zero are better kept sparse, for a loss that takes them so."""
    return width > SPARSE_WIDTH and filled < SPARSE_SHARE * width


@dataclass(frozen=True)
class Encoding:
    """The matrix of a table: its columns in order, each as one column or more.

    A number stays as it is, and a boolean is 0 or 1. A column with `levels` gives a 0/1 column for each, where None
    stands for a missing value. A number with a `fill` has missing values: they take the fill, and a 0/1 column that
    marks them follows. A linear model of the two can express any other fill.
    """

    columns: tuple[str, ...]
    levels: Mapping[str, Sequence[Any]]
    fills: Mapping[str, float]

    @staticmethod
    def of(X: Any) -> "Encoding":
        """That of a pandas, Polars or Arrow frame. Levels are those in use, in rising order. Fills are means."""
        frame, levels, fills = _as_frame(X), {}, {}
        for position, name in enumerate(frame.names):
            column = frame.table.column(position)
            if kind_of(column.type) in ("text", "category"):
                found = {level for some, _ in levels_of(column) for level in some}
                levels[name] = (*sorted(found - {None}), *found & {None})
            elif (missing := np.isnan(values := _numbers(frame, position))).any():
                fills[name] = 0.0 if missing.all() else float(values[~missing].mean())
        return Encoding(tuple(frame.names), levels, fills)

    @property
    def spans(self) -> list[int]:
        """How many columns of the matrix each column gives."""
        return [len(self.levels[name]) if name in self.levels else 1 + (name in self.fills) for name in self.columns]

    @property
    def width(self) -> int:
        return sum(self.spans)

    @property
    def names(self) -> list[str]:
        """Of the matrix's columns: "age", "age is missing", "town=Ely"."""
        names = []
        for name in self.columns:
            if name not in self.levels:
                names.append(name)
            for level in self.levels.get(name, [None] if name in self.fills else []):
                names.append(f"{name} is missing" if level is None else f"{name}={level}")
        return names

    def matrix(self, X: Any, *, sparse: bool = False) -> Any:
        """The matrix of a frame that has these columns, in any order: an array, or a SciPy CSR array."""
        return self.expand(self.codes(X), sparse=sparse)

    def codes(self, X: Any) -> list[Array]:
        """Each column of a frame as numbers, with NaN where one is missing, or as positions among its levels."""
        frame = _as_frame(X)
        if sorted(frame.names) != sorted(self.columns):
            raise ValueError(f"the frame has the columns {frame.names}, where {list(self.columns)} are expected")
        positions = {name: position for position, name in enumerate(frame.names)}
        return [self._codes(frame, positions[name], name) for name in self.columns]

    def _codes(self, frame: Frame, position: int, name: str) -> Array:
        if name not in self.levels:
            values = _numbers(frame, position)
            if name not in self.fills and (missing := np.isnan(values)).any():
                raise ValueError(f"row {missing.argmax()}, column {position} ({name!r}) is missing")
            return values
        known, parts = {level: code for code, level in enumerate(self.levels[name])}, [np.empty(0, np.int32)]
        for levels, codes in levels_of(frame.table.column(position)):
            for level in levels:
                if level not in known:
                    raise ValueError(f"column {name!r} has the unknown level {level!r}")
            parts.append(np.array([known[level] for level in levels], np.int32)[codes])
        return np.concatenate(parts)

    def expand(self, codes: Sequence[Array], *, sparse: bool = False) -> Any:
        """The matrix of columns in the form that `codes` gives."""
        build = _sparse if sparse else _dense
        return build(self._entries(codes), (len(codes[0]), self.width))

    def _entries(self, codes: Sequence[Array]) -> Iterable[tuple[Any, Any]]:
        """Pairs of a column of the matrix and a value. Either is one for all rows, or one for each."""
        start = 0
        for name, span, values in zip(self.columns, self.spans, codes, strict=True):
            if name in self.levels:
                yield start + values.astype(np.int32, copy=False), 1.0
            elif name in self.fills:
                missing = np.isnan(values)
                yield start, np.where(missing, self.fills[name], values)
                yield start + 1, missing
            else:
                yield start, values
            start += span


def _dense(entries: Iterable[tuple[Any, Any]], shape: tuple[int, int]) -> Array:
    transposed, rows = np.zeros(shape[::-1]), np.arange(shape[0])
    for columns, values in entries:
        transposed[(columns, rows) if np.ndim(columns) else columns] = values
    return transposed.T


def _sparse(entries: Iterable[tuple[Any, Any]], shape: tuple[int, int]) -> Any:
    columns, values = (
        np.column_stack([np.broadcast_to(np.asarray(part, kind), shape[0]) for part in parts])
        for parts, kind in zip(zip(*entries, strict=True), (np.int32, np.float64), strict=True)
    )
    starts = np.arange(shape[0] + 1, dtype=np.int32 if values.size < 2**31 else np.int64) * values.shape[1]
    matrix = sparse.csr_array((values.ravel(), columns.ravel(), starts), shape)
    matrix.eliminate_zeros()
    return matrix


def _as_frame(X: Any) -> Frame:
    frame = X if isinstance(X, Frame) else Frame.of(X)
    if frame is None:
        raise ValueError(
            f"X must be a pandas, Polars or Arrow frame with distinct column names, got {type(X).__name__}"
        )
    return frame


def _numbers(frame: Frame, position: int) -> Array:
    column, name = frame.table.column(position), frame.table.field(position).name
    if kind_of(column.type) != "number":
        raise ValueError(
            f"column {position} ({name!r}) is of type {column.type}, where numbers are expected: drop it, or make of "
            "it the numbers or categories that your model will read, such as a date's month"
        )
    values = numbers_of(column)
    if (large := np.abs(values) >= checks.MAX_VALUE).any():
        raise ValueError(
            f"X must be finite and below {checks.MAX_VALUE:g} in size, "
            f"but row {large.argmax()}, column {position} ({name!r}) is {values[large.argmax()]}"
        )
    return values
