"""A table on disk, whatever its format, as blocks of Arrow columns that hold the values as they were."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from halver.harness.files import libsvm
from halver.harness.files.arrays import BLOCK_CELLS, to_arrow
from halver.harness.files.delimited import column_names, open_delimited
from halver.harness.files.dialect import Format
from halver.harness.files.text import open_text

PART_ROWS = 1 << 21
"""A cluster's task takes whole row groups up to about this many rows: seconds of work for each sketch sent back."""

READ_BUFFER_BYTES = 1 << 16
"""With a buffer, Arrow reads a Parquet column a page at a time and not a row group at once."""

WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
"""Arrow cannot take rows from its view types."""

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


class Source(Protocol):
    """A table, or a run of its rows, that can be read many times and from any process."""

    @property
    def path(self) -> Path: ...

    @property
    def label(self) -> str:
        """The file, as messages name it."""

    @property
    def schema(self) -> pa.Schema: ...

    @property
    def row_labels(self) -> frozenset[str]:
        """Columns that only label the rows, and so are no features."""

    @property
    def rows(self) -> int | None:
        """How many rows it has, if that is known without reading them."""

    def split(self) -> Sequence["Source"]:
        """Consecutive parts that can be read independently."""

    def blocks(self, names: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        """These columns in blocks, each with the number of rows before it in the file."""


@dataclass(frozen=True, kw_only=True)
class Parquet:
    path: Path
    label: str
    schema: pa.Schema
    row_labels: frozenset[str]
    starts: tuple[int, ...]  # the first row of each row group, then the number of rows
    groups: range
    partition: dict[str, str | None]  # columns that its folders name, as in site=a/

    @property
    def rows(self) -> int:
        return self.starts[self.groups.stop] - self.starts[self.groups.start]

    def split(self) -> list["Parquet"]:
        parts, first = [], self.groups.start
        for group in self.groups:
            if self.starts[group + 1] - self.starts[first] >= PART_ROWS or group == self.groups[-1]:
                parts.append(replace(self, groups=range(first, group + 1)))
                first = group + 1
        return parts

    def blocks(self, names: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        schema = pa.schema(map(self.schema.field, names))
        stored = [name for name in names if name not in self.partition]
        with pq.ParquetFile(self.path, pre_buffer=False, buffer_size=READ_BUFFER_BYTES) as file:
            for group in self.groups:
                row = self.starts[group]
                for block in file.iter_batches(1 + BLOCK_CELLS // len(names), [group], stored):
                    for name, value in self.partition.items():
                        block = block.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(block)))
                    yield row, block.select(names).cast(schema)
                    row += len(block)


@dataclass(frozen=True, kw_only=True)
class Npy:
    path: Path
    label: str
    schema: pa.Schema
    rows: int
    row_labels: frozenset[str] = frozenset()

    def split(self) -> list["Npy"]:
        return [self]

    def blocks(self, names: Sequence[str]) -> Iterator[tuple[int, pa.RecordBatch]]:
        step = 1 + BLOCK_CELLS // len(self.schema)
        for row in range(0, self.rows, step):
            # A fresh map for each block lets the pages of the last one go.
            yield row, _npy_block(np.load(self.path, mmap_mode="r")[row : row + step]).select(names)


@contextmanager
def naming(label: str) -> Iterator[None]:
    """Turn any fault met while reading a file into a ValueError that starts with the file's name."""
    try:
        yield
    except (ValueError, OSError, pa.ArrowException) as error:
        raise ValueError(f"{label}: {getattr(error, 'strerror', None) or error}") from error


def open_sources(paths: Sequence[Path], told: Format, *, labels: Sequence[str] | None = None) -> list[Source]:
    """Open files, and folders of Parquet files, as the pieces of one table."""
    sources: list[Source] = []
    for path, label in zip(paths, labels or map(str, paths), strict=True):
        if path.is_dir():
            sources += _open_folder(path)
        else:
            sources.append(_open_file(path.absolute(), told, label))
    if len({source.path.resolve() for source in sources}) < len(sources):
        raise ValueError("a file is named twice, and its rows would count twice")
    top = Path(os.path.commonpath([path.absolute() if path.is_dir() else path.absolute().parent for path in paths]))
    return [_with_partition(source, top) if isinstance(source, Parquet) else source for source in sources]


def _open_file(path: Path, told: Format, label: str) -> Source:
    """The format is told by the file's first bytes or its first line, so its name does not matter."""
    with naming(label):
        with path.open("rb") as file:
            magic = file.read(16)
        if magic.startswith(b"PAR1\x15"):
            return _open_parquet(path, label)
        if magic.startswith(b"\x93NUMPY"):
            return _open_npy(path, label)
        for start, what in OTHER_FORMATS.items():
            if magic.startswith(start):
                raise ValueError(f"it is {what}; save the table as CSV, Parquet or NPY")
        with open_text(path, told.encoding) as text:
            line = next((line.strip() for line in text.readlines(1 << 20) if not SAYS_NOTHING.match(line)), "")
        if line.lower().startswith("@relation"):
            raise ValueError("it is an ARFF file; save the table as CSV, Parquet or NPY")
        if told.delimiter is None and libsvm.ROW.fullmatch(line):
            return libsvm.open_libsvm(path, label=label, encoding=told.encoding)
        return open_delimited(path, label=label, told=told)


def _open_folder(folder: Path) -> Iterator[Source]:
    from pyarrow import dataset

    if (folder / "_delta_log").exists():
        raise ValueError(f"{folder} is a Delta table, whose files may hold deleted rows; export it as plain Parquet")
    files = sorted(dataset.dataset(folder.absolute(), schema=pa.schema([])).files)
    if not files:
        raise ValueError(f"{folder} is a folder with no files")
    for path in map(Path, files):
        label = str(folder / path.relative_to(folder.absolute()))
        with naming(f"{folder} is a folder, and so must hold only Parquet files, but {label}"):
            yield _open_parquet(path, label)


def _with_partition(source: Parquet, top: Path) -> Parquet:
    """The source with the columns that its folders below `top` name. They are text, so that 007 stays 007."""
    inside = source.path.relative_to(top)
    names = [unquote(folder.split("=")[0]) for folder in inside.parts[:-1] if "=" in folder]
    fields = [pa.field(name, pa.string()) for name in dict.fromkeys(names) if name not in source.schema.names]
    if not fields:
        return source
    from pyarrow import dataset

    values = dataset.get_partition_keys(dataset.HivePartitioning(pa.schema(fields)).parse(inside.as_posix()))
    return replace(source, schema=pa.schema([*source.schema, *fields]), partition=values)


def _open_parquet(path: Path, label: str) -> Parquet:
    with pq.ParquetFile(path) as file:
        schema, groups = file.schema_arrow, range(file.num_row_groups)
        starts = np.cumsum([0, *(file.metadata.row_group(group).num_rows for group in groups)])
    if len(set(schema.names)) < len(schema):
        raise ValueError("two of its columns have the same name")
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    return Parquet(
        path=path,
        label=label,
        schema=pa.schema(field.with_type(WITHOUT_VIEWS.get(field.type, field.type)) for field in schema),
        row_labels=frozenset(index),
        starts=tuple(starts.tolist()),
        groups=groups,
        partition={},
    )


def _open_npy(path: Path, label: str) -> Npy:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"it holds an array of shape {array.shape}, where a table has rows and columns")
    return Npy(path=path, label=label, schema=_npy_block(array[:1]).schema, rows=len(array))


def _npy_block(rows: np.ndarray) -> pa.RecordBatch:
    fields = rows.dtype.names
    columns = [rows[field] for field in fields] if fields else np.array(rows.reshape(len(rows), -1).T, order="C")
    return pa.RecordBatch.from_arrays([*map(to_arrow, columns)], column_names(fields or [""] * len(columns)))
