"""Open a user's files, whatever their format."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from halver.harness.files.reading import libsvm
from halver.harness.files.reading.delimited import open_delimited
from halver.harness.files.reading.dialect import Format
from halver.harness.files.reading.npy import open_npy
from halver.harness.files.reading.parquet import Parquet, open_folder, open_parquet
from halver.harness.files.reading.source import Source, naming
from halver.harness.files.reading.text import open_text

OTHER_FORMATS = {
    b"PK\x03\x04": "a zip archive, an Excel workbook or an NPZ file",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"ARROW1": "an Arrow file",
    b"\x89HDF": "an HDF5 file",
    b"SQLite format": "an SQLite database",
    b"\x80\x04": "a pickle",
    b"\x80\x05": "a pickle",
}

SAYS_NOTHING = re.compile(r"\s*([#%]|[-+0-9.]*\s*$)")
"""Lines that do not tell one text format from another: comments, blank lines and lone numbers."""


def open_sources(paths: Sequence[Path], told: Format, *, labels: Sequence[str] | None = None) -> list[Source]:
    """Open files, and folders of Parquet files, as the pieces of one table."""
    sources: list[Source] = []
    for path, label in zip(paths, labels or map(str, paths), strict=True):
        if path.is_dir():
            sources += open_folder(path)
        else:
            sources.append(_open_file(path.absolute(), told, label))
    if len({source.path.resolve() for source in sources}) < len(sources):
        raise ValueError("a file is named twice, and its rows would count twice")
    top = Path(os.path.commonpath([path.absolute() if path.is_dir() else path.absolute().parent for path in paths]))
    sources = [source.with_partition(top) if isinstance(source, Parquet) else source for source in sources]
    for other in sources[1:]:
        _check_same_columns(sources[0], other)
    return [replace(source, decimal=told.decimal) for source in sources]


def _open_file(path: Path, told: Format, label: str) -> Source:
    """The format is told by the file's first bytes or its first line, so its name does not matter."""
    with naming(label):
        with path.open("rb") as file:
            magic = file.read(16)
        if magic.startswith(b"PAR1\x15"):
            return open_parquet(path, label)
        if magic.startswith(b"\x93NUMPY"):
            return open_npy(path, label)
        for start, what in OTHER_FORMATS.items():
            if magic.startswith(start):
                raise ValueError(f"it is {what}; save the table as CSV, Parquet or NPY")
        with open_text(path, told.encoding) as text:
            line = next((line.strip() for line in text.readlines(1 << 20) if not SAYS_NOTHING.match(line)), "")
        if line.lower().startswith("@relation"):
            raise ValueError("it is an ARFF file; save the table as CSV, Parquet or NPY")
        if told.delimiter is None and libsvm.ROW.fullmatch(line):
            return libsvm.open_libsvm(path, label, told.encoding)
        return open_delimited(path, label, told)


def _check_same_columns(first: Source, other: Source) -> None:
    odd = sorted(set(first.schema.names) ^ set(other.schema.names))
    if odd:
        raise ValueError(f"{first.label} and {other.label} have different columns: only one has {odd[0]!r}")
    with naming(f"{first.label} and {other.label} have different types"):
        pa.unify_schemas([first.schema, other.schema], promote_options="permissive")
