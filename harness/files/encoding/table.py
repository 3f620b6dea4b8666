"""Files read as one table, in parts, and encoded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from halver.harness.files.encoding.encoder import Encoded, Encoder
from halver.harness.files.reading.source import BLOCK_VALUES, Source, naming
from halver.harness.files.reading.values import Notation


@dataclass(frozen=True)
class Part:
    """Some rows of the table, with their place among the parts and the notation of their file's numbers."""

    number: int
    source: Source
    notation: Notation
    progress: Callable[[int], object] | None = None

    def blocks(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """The source's blocks, with each one's rows reported as progress."""
        for block in self.source.blocks(names):
            yield block
            if self.progress is not None:
                self.progress(len(block))

    def encoded(self, encoder: Encoder, names: Sequence[str] | None = None) -> Iterator[Encoded]:
        """The rows, a few megabytes at a time. `names` are the columns to keep as they were, the used ones too."""
        row, step = self.source.rows_before, 1 + BLOCK_VALUES // encoder.row_values
        for block in self.blocks(names or [column.name for column in encoder.used]):
            with naming(self.source.label):
                for start in range(0, len(block), step):
                    yield encoder.encode(block.slice(start, step), self.notation, rows_before=row + start)
            row += len(block)


@dataclass(frozen=True)
class FileTable:
    parts: tuple[Part, ...]
    encoder: Encoder
    unused: dict[str, str]  # column -> why it is no feature
    text: frozenset[str]  # columns that are not to be taken for numbers, whatever the chosen rows hold

    def unused_lines(self) -> Iterator[str]:
        if self.unused:
            yield f"Carried along but not used: {', '.join(f'{name!r} ({why})' for name, why in self.unused.items())}."
