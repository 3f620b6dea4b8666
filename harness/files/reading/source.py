"""What every file format provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from halver.harness.files.reading.values import NOTATIONS, PLAIN, Notation, find_notation, is_text

BLOCK_VALUES = 1 << 20
"""Values in a block: 8 MB of numbers, large enough to hide the cost of each call."""


@dataclass(frozen=True)
class Packing:
    """Of a column that holds many numbers a row, as a list of (index, value) for those that are not zero."""

    width: int  # one more than the greatest index
    filled: int  # the mean length of a list, rounded up


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """A file, or a run of its rows, that can be read many times and from any process."""

    path: Path
    label: str  # the file, as messages name it
    schema: pa.Schema
    rows: int | None = None  # if known without reading them
    rows_before: int = 0  # in the same file
    row_labels: frozenset[str] = frozenset()  # columns that only label the rows
    untyped: frozenset[str] = frozenset()  # columns that are stored as text whatever they hold
    decimal: str | None = None  # the decimal mark, if the user gave it
    point_by_default: bool = True  # whether 1.234 may be taken for a fraction with no other sign of the decimal mark
    target: str | None = None  # the column that the format itself marks as the target
    packed: Mapping[str, Packing] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # what was decided about the file's form, for the user

    @abstractmethod
    def read(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """These columns in blocks of rows. No block is empty."""

    def blocks(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """`read`, with the file's name on any fault."""
        with naming(self.label):
            yield from self.read(names)

    def split(self) -> Sequence["Source"]:
        """Consecutive runs of rows that can be read independently."""
        return [self]

    def for_writing(self, rows: pa.Table) -> pa.Table:
        """Some of its rows, in columns that any format can hold."""
        return rows

    def notation(self, numeric: Sequence[str]) -> Notation:
        """How the numbers are written in those of these columns that are stored as text."""
        if self.decimal is not None:
            return NOTATIONS[self.decimal]
        written = [name for name in numeric if is_text(self.schema.field(name).type)]
        block = next(self.blocks(written), None) if written else None
        with naming(self.label):
            return PLAIN if block is None else find_notation(block.columns, point_by_default=self.point_by_default)


@contextmanager
def naming(label: str) -> Iterator[None]:
    """Turn any fault met while reading a file into a ValueError that starts with the file's name."""
    try:
        yield
    except (ValueError, OSError, pa.ArrowException) as error:
        raise ValueError(f"{label}: {getattr(error, 'strerror', None) or error}") from error
