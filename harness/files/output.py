"""Write the chosen rows, with their values as they were, all at once or not at all."""

import csv
import gzip
import io
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from halver.harness.files import cells
from halver.harness.files.arrays import to_arrow, to_mask
from halver.harness.files.delimited import Delimited
from halver.harness.files.layout import ROW_NUMBERS, Layout
from halver.harness.files.sources import Parquet, naming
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


def check_weight_name(name: str, names: Sequence[str], weights: str | None) -> None:
    """The new weights may take the place of the input's weights, but of no other column."""
    for other in names:
        if other.casefold() == name.casefold() and other != weights:
            raise ValueError(
                f"the input has a column {other!r} already. If it holds the rows' weights, say --weights {other}; "
                "if not, give the new column another name with --weight-name"
            )


def write(path: Path, rows: pa.Table, weights: np.ndarray, layout: Layout, *, weight_name: str) -> None:
    """Write the rows and their weights in the format that the path's ending names."""
    rows = rows.drop_columns([name for name in rows.column_names if name.casefold() == weight_name.casefold()])
    ending = path.name.lower()
    with naming(f"cannot write {path}"), _replacing(path) as file:
        if ending.endswith(".parquet"):
            pq.write_table(_typed(rows, layout).append_column(weight_name, to_arrow(weights)), file)
        else:
            text = _delimited(rows, weights, layout, weight_name, tabs=ending.removesuffix(".gz").endswith(".tsv"))
            file.write(gzip.compress(text, mtime=0) if ending.endswith(".gz") else text)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if path == STANDARD_OUTPUT:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with atomic_write(path) as file:
        yield file


def _delimited(rows: pa.Table, weights: np.ndarray, layout: Layout, weight_name: str, *, tabs: bool) -> bytes:
    """Text in the input's own conventions, so that whatever reads the input reads this too."""
    source, notation = layout.parts[0].source, layout.parts[0].notation
    header, delimiter, encoding = rows.column_names, ",", "utf-8"
    if isinstance(source, Delimited):
        written = dict(zip(source.names, source.dialect.header or source.names, strict=True))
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


def _typed(rows: pa.Table, layout: Layout) -> pa.Table:
    """Give numeric types to the numbers that were read from text or from folders' names, where that loses nothing."""
    part = layout.parts[0]
    written = set(part.source.partition if isinstance(part.source, Parquet) else ())
    if isinstance(part.source, Delimited):
        written = set(part.source.names)
    written -= {*layout.levels, *layout.verbatim, *(name for name, why in layout.unused.items() if why != ROW_NUMBERS)}
    if layout.classes is not None and isinstance(layout.classes[0], str):
        written.discard(str(layout.target))
    for position, name in enumerate(rows.column_names):
        if name in written:
            rows = rows.set_column(position, name, _as_numbers(rows[name].combine_chunks(), part.notation))
    return rows


def _as_numbers(column: pa.Array, notation: cells.Notation) -> pa.Array:
    text = cells.trimmed(column)
    if not to_mask(notation.matches(text)).all():
        return column
    text = notation.plain(text)
    if to_mask(pc.match_substring_regex(text, f"^-?(0[0-9]+|[0-9]{{{EXACT_DIGITS + 1},}})$")).any():
        return column
    whole = to_mask(pc.match_substring_regex(text, "^-?[0-9]+$")).all()
    return text.cast(pa.int64() if whole else pa.float64())
