"""Delimited text, read in blocks with every cell left as the text it was."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from halver.harness.files.arrays import keep_rows, to_numpy
from halver.harness.files.cells import level_name, levels, trimmed
from halver.harness.files.dialect import Dialect, Format, sniff

HEAD_LINES, HEAD_CHARACTERS = 300, 1 << 18
"""Sniffing reads this much: enough rows to outvote any title, and few enough to take milliseconds."""

HEAD_LINES_AT_LEAST = 20
"""However long the lines are."""

BLOCK_BYTES = 1 << 21
"""Arrow reads some 32 blocks ahead, so this bounds its memory."""

STRICT_BLOCK_CELLS = 1 << 18
"""Cells held as Python strings at once."""

MAX_CELL_CHARACTERS = 1 << 26
"""A longer cell is an unclosed quote swallowing the file."""

TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Delimited:
    """A CSV, TSV or similar file, compressed or not."""

    path: Path
    label: str
    compression: str | None
    encoding: str
    dialect: Dialect
    names: tuple[str, ...]

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, pa.string()) for name in self.names])

    @property
    def row_labels(self) -> frozenset[str]:
        """Columns with no name: pandas' and R's row labels, and what follows a delimiter at the end of each row."""
        header = self.dialect.header or self.names
        blank = [name for name, cell in zip(self.names, header, strict=True) if not cell.strip()]
        return frozenset([*blank, *(self.names[-1:] if self.dialect.trailing else ())])

    @property
    def rows(self) -> None:
        return None

    def split(self) -> list["Delimited"]:
        return [self]

    def blocks(self, names: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        row, last = 0, None
        for block in map(_without_blank_rows, self._raw_blocks()):
            if len(block):
                yield row, block.select(names)
                row += len(block)
                last = pa.Table.from_batches([*(last.to_batches()[-1:] if last else []), block])
        if last is not None:
            self._refuse_totals(last)

    def _raw_blocks(self) -> Iterator[pa.RecordBatch]:
        """Arrow parses seven times faster than `csv`, but lets a stray quote swallow rows and cannot name a bad line.

        So it reads only while every row is one well-formed line, and the strict parser takes over from there.
        """
        done = 0
        if not self.dialect.padded:
            try:
                for block in self._arrow_blocks():
                    if any(map(_looks_misquoted, block.columns)):
                        break
                    yield block
                    done += len(block)
                else:
                    return
            except (pa.ArrowInvalid, UnicodeError):
                pass
        rows = islice(self._strict_rows(), done, None)
        while some := list(islice(rows, 1 + STRICT_BLOCK_CELLS // len(self.names))):
            yield pa.record_batch(list(zip(*some, strict=True)), schema=self.schema)

    def _arrow_blocks(self) -> Iterator[pa.RecordBatch]:
        reading = arrow_csv.ReadOptions(
            column_names=self.names, skip_rows=self.dialect.data_line, block_size=BLOCK_BYTES, encoding=self.encoding
        )
        parsing = arrow_csv.ParseOptions(delimiter=self.dialect.delimiter, newlines_in_values=True)
        stream = pa.input_stream(self.path, compression=self.compression)
        with arrow_csv.open_csv(stream, reading, parsing, arrow_csv.ConvertOptions(column_types=self.schema)) as reader:
            yield from reader

    def _strict_rows(self) -> Iterator[list[str]]:
        dialect = self.dialect
        with _lines(self.path, self.compression, self.encoding) as lines:
            body = islice(lines, dialect.data_line, None)
            reader = csv.reader(body, delimiter=dialect.delimiter, skipinitialspace=dialect.padded, strict=True)
            line = dialect.data_line + 1
            try:
                for cells in reader:
                    if len(cells) == dialect.width:
                        yield cells
                    elif "".join(cells).strip():
                        raise ValueError(
                            f"line {line} has {len(cells)} fields where the table has {dialect.width}: "
                            f"{dialect.delimiter.join(cells)[:60]!r}"
                        )
                    line = dialect.data_line + reader.line_num + 1
            except csv.Error as error:
                raise ValueError(f"line {line} has a stray or unclosed quote ({error})") from None

    def _refuse_totals(self, tail: pa.Table) -> None:
        """A spreadsheet's totals row would pass for one extreme row, and a coreset would be sure to keep it."""
        words = [level_name(column[-1].as_py()) for column in tail.columns]
        word = next(filter(None, words), "")
        if TOTAL.fullmatch(word) and word not in levels(tail[words.index(word)][:-1].combine_chunks())[0]:
            raise ValueError(
                f"the last row, marked {word!r}, looks like a summary; delete it, or move it if it is data"
            )


def open_delimited(path: Path, *, label: str, compression: str | None, told: Format) -> Delimited:
    head: list[str] = []
    with _lines(path, compression, told.encoding) as lines:
        skip, characters = told.skip or 0, 0
        for line in islice(lines, skip + HEAD_LINES):
            head.append(line)
            characters += len(line)
            if characters > HEAD_CHARACTERS and len(head) >= skip + HEAD_LINES_AT_LEAST:
                break
    dialect = sniff(head, told)
    names = column_names(dialect.header or [""] * dialect.width)
    return Delimited(
        path=path, label=label, compression=compression, encoding=told.encoding, dialect=dialect, names=names
    )


def column_names(header: Sequence[str]) -> tuple[str, ...]:
    """A distinct name for each column: column1, column2... where it has none, and its position added to a repeat."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = level_name(cell) or f"column{position}"
        while name in names:
            name += f"_{position}"
        names[name] = None
    return tuple(names)


@contextmanager
def _lines(path: Path, compression: str | None, encoding: str) -> Iterator[Iterator[str]]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with io.TextIOWrapper(pa.input_stream(path, compression=compression), encoding, newline="") as text:
        try:
            yield (line if number else line.removeprefix("\ufeff") for number, line in enumerate(text))
        except UnicodeError:
            raise ValueError(
                f"it is not {encoding} text; name its encoding with --encoding, such as cp1252 or utf-16"
            ) from None


def _looks_misquoted(column: pa.Array) -> bool:
    """Whether a cell has a line break, or what is left of a quote that was escaped with a backslash."""
    text = column.buffers()[2].to_pybytes()
    return b"\n" in text or b"\r" in text or b'\\"' in text


def _without_blank_rows(block: pa.RecordBatch) -> pa.RecordBatch:
    filled = np.zeros(len(block), bool)
    for column in block.columns:
        filled |= to_numpy(pc.binary_length(trimmed(column)), np.int32) > 0
        if filled.all():
            break
    return keep_rows(block, filled)
