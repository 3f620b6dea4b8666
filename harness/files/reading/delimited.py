"""Delimited text, read in blocks with every field left as the text it was."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from halver.harness.files.reading.arrays import keep_rows, to_mask, to_numpy
from halver.harness.files.reading.dialect import Dialect, Format, sniff
from halver.harness.files.reading.names import column_names, level_name
from halver.harness.files.reading.source import Source
from halver.harness.files.reading.text import open_text
from halver.harness.files.reading.values import holds_numbers, levels, trimmed

HEAD_CHARACTERS = 1 << 16
"""Sniffing reads this much: enough rows to outvote any title, and few enough to take milliseconds."""

HEAD_LINES_AT_LEAST = 20
"""However long the lines are."""

CHUNK_CHARACTERS = 1 << 21
"""Text parsed at once."""

MAX_FIELD_CHARACTERS = 1 << 26
"""A longer field is an unclosed quote swallowing the file."""

TOTAL = re.compile(r"(grand |sub)?(totals?|sum|average|mean):?", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Delimited(Source):
    """A CSV, TSV or similar file, compressed or not."""

    encoding: str
    dialect: Dialect

    def read(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        last_two: list[pa.RecordBatch] = []
        for block in map(_data_rows, self._raw_blocks()):
            if len(block):
                yield block.select(names)
                last_two = [*last_two[-1:], block]
        if last_two:
            _refuse_totals(pa.Table.from_batches(last_two))

    def _raw_blocks(self) -> Iterator[pa.RecordBatch]:
        with open_text(self.path, self.encoding) as text:
            done = len(list(islice(text, self.dialect.data_line)))
            while lines := text.readlines(CHUNK_CHARACTERS):
                blocks, count = self._parse_quickly(lines), len(lines)
                if blocks is None:
                    rows, count = _parse_strictly(lines, text, self.dialect, lines_before=done)
                    blocks = [pa.record_batch(list(zip(*rows, strict=True)), schema=self.schema)] if rows else []
                yield from blocks
                done += count

    def _parse_quickly(self, lines: list[str]) -> list[pa.RecordBatch] | None:
        """Arrow parses seven times faster than `csv`, but passes over stray quotes and cannot name a bad line.

        So it is given only well-quoted text, and this returns None for anything that it does not take whole.
        """
        text = "".join(lines).encode()
        if self.dialect.padded or not _is_well_quoted(text, self.dialect.delimiter):
            return None
        reading = arrow_csv.ReadOptions(column_names=self.schema.names, block_size=len(text) + 1)
        parsing = arrow_csv.ParseOptions(delimiter=self.dialect.delimiter, newlines_in_values=True)
        converting = arrow_csv.ConvertOptions(column_types=self.schema)
        try:
            return arrow_csv.read_csv(pa.py_buffer(text), reading, parsing, converting).to_batches()
        except pa.ArrowInvalid:
            return None


def open_delimited(path: Path, label: str, told: Format) -> Delimited:
    csv.field_size_limit(MAX_FIELD_CHARACTERS)
    with open_text(path, told.encoding) as text:
        head = list(islice(text, (told.skip or 0) + HEAD_LINES_AT_LEAST)) + text.readlines(HEAD_CHARACTERS)
    dialect = sniff(head, told)
    header_text = "".join(head[dialect.title_lines : dialect.data_line]).encode()
    if not dialect.padded and not _is_well_quoted(header_text, dialect.delimiter):
        raise ValueError(f"line {dialect.title_lines + 1} has a stray or unclosed quote")
    names, notes = column_names(dialect.header or [""] * dialect.width), []
    if dialect.title_lines:
        notes.append(f"Skipped the lines above line {dialect.title_lines + 1}, where the table starts.")
    if dialect.header is None:
        notes.append(f"No header: the columns are named {names[0]} to {names[-1]}.")
    # Columns with no name are pandas' and R's row labels, or what follows a delimiter at the end of each row.
    unnamed = [name for name, written in zip(names, dialect.header or names, strict=True) if not written.strip()]
    return Delimited(
        path=path,
        label=label,
        schema=pa.schema((name, pa.string()) for name in names),
        row_labels=frozenset(unnamed + (names[-1:] if dialect.trailing else [])),
        untyped=frozenset(names),
        point_by_default=dialect.delimiter in ", ",  # Where the comma is the decimal mark, it is no delimiter.
        notes=tuple(notes),
        encoding=told.encoding,
        dialect=dialect,
    )


def _refuse_totals(tail: pa.Table) -> None:
    """A spreadsheet's totals row would pass for one extreme row, and a coreset would be sure to keep it."""
    words = [level_name(column[-1].as_py()) for column in tail.columns]
    word = next(filter(None, words), "")
    if TOTAL.fullmatch(word) and word not in levels(tail[words.index(word)][:-1].combine_chunks())[0]:
        raise ValueError(f"the last row, marked {word!r}, looks like a summary; delete it, or move it if it is data")


def _is_well_quoted(text: bytes, delimiter: str) -> bool:
    """Whether every field that opens with a quote also closes with one."""
    if b'"' not in text:
        return True
    ends = rf"\x{{{ord(delimiter):x}}}\r\n"
    field = f'(?:"(?:[^"]|"")*" *|[^"{ends}][^{ends}]*)?'
    offsets = pa.py_buffer(np.array([0, len(text)], np.int64))
    whole = pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(text)])
    return bool(pc.match_substring_regex(whole, f"^{field}(?:[{ends}]{field})*$")[0].as_py())


def _parse_strictly(lines: list[str], rest: TextIO, dialect: Dialect, *, lines_before: int) -> tuple[list, int]:
    """The rows that start in `lines`, and the lines that they take. The last row may go on in `rest`."""
    csv.field_size_limit(MAX_FIELD_CHARACTERS)
    reader = csv.reader(chain(lines, rest), delimiter=dialect.delimiter, skipinitialspace=dialect.padded, strict=True)
    rows = []
    while reader.line_num < len(lines):
        line = lines_before + reader.line_num + 1
        try:
            fields = next(reader)
        except csv.Error as error:
            raise ValueError(f"line {line} has a stray or unclosed quote ({error})") from None
        if len(fields) == dialect.width:
            rows.append(fields)
        elif "".join(fields).strip() and not dialect.delimiter.join(fields).startswith(dialect.comment):
            shown = dialect.delimiter.join(fields)[:60]
            raise ValueError(f"line {line} has {len(fields)} fields where the table has {dialect.width}: {shown!r}")
    return rows, reader.line_num


def _data_rows(block: pa.RecordBatch) -> pa.RecordBatch:
    """The block without its blank rows, and without comments that happen to have as many fields as a row."""
    kept = np.zeros(len(block), bool)
    for column in block.columns:
        kept |= to_numpy(pc.binary_length(trimmed(column)), np.int32) > 0
        if kept.all():
            break
    first = block.column(0)
    comments = pc.match_substring_regex(first, "^#( |$)")
    if to_mask(comments).any() and holds_numbers(first.filter(pc.invert(comments))):
        kept &= ~to_mask(comments)
    return keep_rows(block, kept)
