"""Write the chosen rows, with their values as they were, all at once or not at all."""

import csv
import gzip
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from halver.harness.files.encoding.encoder import Column
from halver.harness.files.encoding.table import FileTable, Part
from halver.harness.files.reading.arrays import to_arrow, to_mask
from halver.harness.files.reading.delimited import Delimited
from halver.harness.files.reading.source import naming
from halver.harness.files.reading.values import Notation, trimmed
from halver.solvers import atomic_write

STANDARD_OUTPUT = Path("-")
ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")

EXACT_DIGITS = 15
"""A double holds any whole number of this many digits. Longer ones are identifiers, and stay text."""


def check_destination(path: Path, inputs: Sequence[Path], endings: tuple[str, ...] = ENDINGS) -> None:
    """Refuse, before any work, an output that cannot be written or that would harm an input."""
    if not path.name.lower().endswith(endings):
        raise ValueError(f"the name {path} must end in {' or '.join(endings)}")
    if any(other.is_dir() and path.resolve().is_relative_to(other.resolve()) for other in inputs):
        raise ValueError(f"{path} is inside an input folder, and would become part of its table; choose another place")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise ValueError(f"{path} is an input, and would be lost; choose another output")
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise ValueError(f"{path} exists and is not a file that may be written")
    folder = path.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"cannot write {path}: its folder does not exist or may not be written")


def check_weight_name(name: str, names: Sequence[str], weights: Column | None) -> None:
    """The new weights may take the place of the input's weights, but of no other column."""
    for other in names:
        if other.casefold() == name.casefold() and (weights is None or other != weights.name):
            raise ValueError(
                f"the input has a column {other!r} already. If it holds the rows' weights, say --weights {other}; "
                "if not, give the new column another name with --weight-name"
            )


def write(path: Path, rows: pa.Table, weights: np.ndarray, table: FileTable, *, weight_name: str) -> None:
    """Write some of the table's rows and their weights, in the format that the path's ending names."""
    rows = table.parts[0].source.for_writing(rows)
    rows = rows.drop_columns([name for name in rows.column_names if name.casefold() == weight_name.casefold()])
    ending = path.name.lower()
    with naming(f"cannot write {path}"):
        if ending.endswith(".parquet"):
            with atomic_write(path) as file:
                pq.write_table(_typed(rows, table).append_column(weight_name, to_arrow(weights)), file)
            return
        text = _delimited(rows, weights, table.parts[0], weight_name, tabs=ending.removesuffix(".gz").endswith(".tsv"))
        if path == STANDARD_OUTPUT:
            sys.stdout.buffer.write(text)
            sys.stdout.buffer.flush()
            return
        with atomic_write(path) as file:
            file.write(gzip.compress(text, mtime=0) if ending.endswith(".gz") else text)


def _delimited(rows: pa.Table, weights: np.ndarray, part: Part, weight_name: str, *, tabs: bool) -> bytes:
    """Text in the input's own conventions, so that whatever reads the input reads this too."""
    source, notation = part.source, part.notation
    header, delimiter, encoding = rows.column_names, ",", "utf-8"
    if isinstance(source, Delimited):
        written = dict(zip(source.schema.names, source.dialect.header or source.schema.names, strict=True))
        header, encoding = [written[name] for name in header], source.encoding
        delimiter = ";" if source.dialect.delimiter == ";" else ","
    shares = [repr(weight).replace(".", notation.decimal) for weight in weights.tolist()]
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if tabs else delimiter)
    writer.writerow([*header, weight_name])
    writer.writerows(zip(*map(_as_text, rows.columns), shares, strict=True))
    return text.getvalue().encode(encoding)


def _as_text(column: pa.ChunkedArray) -> list:
    try:
        return column.cast(pa.string()).to_pylist()
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return column.to_pylist()


def _typed(rows: pa.Table, table: FileTable) -> pa.Table:
    """Give numeric types to the numbers that were read from text or from folders' names, where that loses nothing."""
    part = table.parts[0]
    for position, name in enumerate(rows.column_names):
        if name in part.source.untyped and name not in table.text:
            rows = rows.set_column(position, name, _as_numbers(rows[name].combine_chunks(), part.notation))
    return rows


def _as_numbers(column: pa.Array, notation: Notation) -> pa.Array:
    text = trimmed(column)
    if not to_mask(notation.matches(text)).all():
        return column
    text = notation.plain(text)
    if to_mask(pc.match_substring_regex(text, f"^-?(0[0-9]+|[0-9]{{{EXACT_DIGITS + 1},}})$")).any():
        return column
    whole = to_mask(pc.match_substring_regex(text, "^-?[0-9]+$")).all()
    return text.cast(pa.int64() if whole else pa.float64())
