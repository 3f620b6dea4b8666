"""Turn a block of Arrow columns into the arrays that the solvers take, naming the row and column of any bad value."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from halver.harness.files.encoding.dropped import Dropped
from halver.harness.files.reading import values
from halver.harness.files.reading.arrays import keep_rows, unpacked
from halver.harness.files.reading.source import Packing
from halver.solvers import MAX_VALUE, Encoding, LinearModel, Loss, is_worth_sparse

CHANGED = "it changed while it was being read"


@dataclass(frozen=True)
class Column:
    """A column in use. A text feature, or a target of classes, has `levels`: its distinct values in order."""

    name: str
    is_text: bool = False
    missing: frozenset[str] = frozenset()  # the text, in lower case, that is no level
    levels: tuple = ()
    packing: Packing | None = None

    @property
    def width(self) -> int:
        """How many columns of X it takes as a feature: one for each level, or for each packed number."""
        return self.packing.width if self.packing else len(self.levels) or 1

    @property
    def level_names(self) -> list[str]:
        return [level if self.is_text else f"{level:.15g}" for level in self.levels]

    def distinct(self, column: pa.Array, notation: values.Notation) -> set:
        """The levels among these values."""
        if self.is_text:
            return {level for level in values.levels(column)[0] if level.lower() not in self.missing}
        numbers = np.unique(values.numbers(column, notation)[0])
        return set(numbers[np.isfinite(numbers)].tolist())

    def read(self, column: pa.Array, notation: values.Notation) -> tuple[np.ndarray, np.ndarray]:
        """Its numbers, or the positions of its levels, with NaN where missing; and the rows that are unreadable.

        Of packed numbers, the largest in size stands for each row.
        """
        if self.packing:
            return abs(unpacked(column, self.width)).max(axis=1).toarray().ravel(), np.empty(0, int)
        if not self.is_text:
            numbers, unreadable = values.numbers(column, notation)
            if self.levels:
                numbers = np.where(np.isfinite(numbers), np.searchsorted(self.levels, numbers), np.nan)
            return numbers, unreadable
        positions = {level: position for position, level in enumerate(self.levels)}
        found, codes = values.levels(column)
        if any(level not in positions and level.lower() not in self.missing for level in found):
            raise ValueError(CHANGED)
        return np.array([positions.get(level, np.nan) for level in found], float)[codes], np.empty(0, int)


@dataclass(frozen=True)
class Encoded:
    """The usable rows of a block, as numbers and as they were."""

    X: Any  # an array, or a CSR array
    y: np.ndarray  # numbers or class codes, or zeros if there is no target
    weights: np.ndarray
    original: pa.RecordBatch
    dropped: Dropped


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """How a row becomes features, a target and a weight. It knows nothing of files."""

    features: tuple[Column, ...]
    target: Column | None
    positive: int | None  # the position of the one class that is told from the rest
    weights: Column | None
    drop_missing: bool
    scaling: tuple[np.ndarray, np.ndarray] | None = None  # what X is then shifted and divided by
    model: LinearModel | None = None  # the loss, if it is a linear one: it may limit the target, and take a sparse X
    as_given: bool = False  # whether text is one column of codes, and a feature may be missing

    def for_loss(self, loss: Loss) -> "Encoder":
        return replace(self, model=loss if isinstance(loss, LinearModel) else None, as_given=loss.as_given)

    @property
    def is_sparse(self) -> bool:
        return self.model is not None and is_worth_sparse(self.width, self._filled)

    @property
    def row_values(self) -> int:
        """About how many numbers a row of X takes to hold."""
        return self._filled if self.is_sparse else self.width

    @property
    def _filled(self) -> int:
        return sum(column.packing.filled if column.packing else 1 for column in self.features)

    @property
    def width(self) -> int:
        return sum(1 if self.as_given and column.is_text else column.width for column in self.features)

    @property
    def used(self) -> list[Column]:
        return [column for column in (*self.features, self.target, self.weights) if column is not None]

    @property
    def classes(self) -> list[str]:
        return [] if self.target is None else self.target.level_names

    @property
    def class_count(self) -> int:
        """How many class codes the target is given as."""
        return len(self.classes) if self.positive is None else 2

    def encode(self, block: pa.RecordBatch, notation: values.Notation, *, rows_before: int) -> Encoded:
        numbers = {column.name: _checked(column, block[column.name], notation, rows_before) for column in self.used}
        missing = {name: ~np.isfinite(column) for name, column in numbers.items()}
        if self.as_given and not self.drop_missing:
            missing |= {column.name: np.isinf(numbers[column.name]) for column in self.features}
        usable = ~np.any(list(missing.values()), axis=0)
        if not usable.all() and not self.drop_missing:
            row = int(usable.argmin())
            name = next(name for name in missing if missing[name][row])
            raise ValueError(
                f"{_place(rows_before + row, name)}: the value is missing or not finite "
                f"({block[name][row].as_py()!r:.200}). "
                "Drop such rows with --drop-missing, or pass the column to --ignore"
            )
        weights = np.ones(len(block)) if self.weights is None else numbers[self.weights.name]
        if self.weights is not None and (weights[usable] < 0).any():
            row = int(np.argmax(usable & (weights < 0)))
            raise ValueError(f"{_place(rows_before + row, self.weights.name)}: the weight {weights[row]:g} is negative")
        y = np.zeros(len(block)) if self.target is None else numbers[self.target.name]
        if self.model is not None and self.target is not None and not self.classes:
            rows = np.flatnonzero(usable & (weights > 0))
            if (refused := self.model.first_refused(y[rows])) is not None:
                place = _place(rows_before + rows[refused], self.target.name)
                raise ValueError(f"{place}: the target is {y[rows[refused]]:g}, and must be {self.model.target_rule}")
        dropped = Dropped()
        if self.drop_missing:
            by_column = Counter({name: int(rows.sum()) for name, rows in missing.items()})
            dropped = Dropped(int((~usable).sum()), by_column, self._by_class(y, ~usable), self._by_class(y, True))
        kept = slice(None) if usable.all() else usable
        original = keep_rows(block, usable)
        X = self._matrix({name: column[kept] for name, column in numbers.items()}, original)
        return Encoded(X, self._target(y[kept]), weights[kept], original, dropped)

    def _by_class(self, y: np.ndarray, counted: np.ndarray | bool) -> Counter[str]:
        if not self.classes:
            return Counter()
        counts = np.bincount(y[np.isfinite(y) & counted].astype(int), minlength=len(self.classes))
        return Counter(dict(zip(self.classes, counts.tolist(), strict=True)))

    def _matrix(self, numbers: dict[str, np.ndarray], block: pa.RecordBatch) -> Any:
        parts = []
        for is_packed, run in groupby(self.features, lambda column: column.packing is not None):
            columns = list(run)
            if is_packed:
                matrices = [unpacked(block[column.name], column.width) for column in columns]
                parts += matrices if self.is_sparse else [matrix.toarray() for matrix in matrices]
            elif self.as_given:
                parts.append(np.column_stack([numbers[column.name] for column in columns]))
            else:
                names = tuple(column.name for column in columns)
                encoding = Encoding(names, {column.name: column.levels for column in columns if column.is_text}, {})
                parts.append(encoding.expand([numbers[name] for name in names], sparse=self.is_sparse))
        X: Any = parts[0] if len(parts) == 1 else sparse.hstack(parts, "csr") if self.is_sparse else np.hstack(parts)
        if self.scaling is None:
            return X
        center, scale = self.scaling
        if self.is_sparse:  # A linear model's intercept makes up for the lack of centring.
            X.data /= scale[X.indices]
            return X
        return (X - center) / scale

    def _target(self, y: np.ndarray) -> np.ndarray:
        if self.positive is not None:
            y = y == self.positive
        return y.astype(int) if self.classes else y


def _checked(column: Column, written: pa.Array, notation: values.Notation, rows_before: int) -> np.ndarray:
    numbers, unreadable = column.read(written, notation)
    if len(unreadable):
        row = int(unreadable[0])
        raise ValueError(
            f"{_place(rows_before + row, column.name)}: {written[row].as_py()!r} is not a number. Correct it, give the "
            "file's decimal mark with --decimal, or pass the column to --text or --ignore"
        )
    huge = np.isfinite(numbers) & (np.abs(numbers) >= MAX_VALUE)
    if huge.any():
        row = int(huge.argmax())
        place = _place(rows_before + row, column.name)
        raise ValueError(f"{place}: {numbers[row]:g} is too large; the limit is {MAX_VALUE:g}")
    return numbers


def _place(row: int, name: str) -> str:
    return f"row {row + 1}, column {name!r}"
