"""Parquet files, and folders of them. `pyarrow.dataset` loads pandas, so it is imported only for folders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from halver.harness.files.reading.source import BLOCK_VALUES, Source, naming

PART_ROWS = 1 << 21
"""A cluster's task takes whole row groups up to about this many rows: seconds of work for each sketch sent back."""

READ_BUFFER_BYTES = 1 << 16
"""With a buffer, Arrow reads a column a page at a time and not a row group at once."""

WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
"""Arrow cannot take rows from its view types."""


@dataclass(frozen=True, kw_only=True)
class Parquet(Source):
    groups: dict[int, int]  # row group -> its number of rows
    partition: dict[str, str | None] = field(default_factory=dict)  # columns that its folders name, as in site=a/

    def read(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        schema = pa.schema(map(self.schema.field, names))
        stored = [name for name in names if name not in self.partition]
        with pq.ParquetFile(self.path, pre_buffer=False, buffer_size=READ_BUFFER_BYTES) as file:
            for group in self.groups:
                for block in file.iter_batches(1 + BLOCK_VALUES // len(names), [group], stored):
                    for name, value in self.partition.items():
                        block = block.append_column(name, pa.repeat(pa.scalar(value, pa.string()), len(block)))
                    yield block.select(names).cast(schema)

    def split(self) -> list["Parquet"]:
        parts, groups, before, rows = [], {}, self.rows_before, 0
        for group, count in self.groups.items():
            groups[group] = count
            rows += count
            if rows >= PART_ROWS or group == next(reversed(self.groups)):
                parts.append(replace(self, groups=groups, rows=rows, rows_before=before))
                groups, before, rows = {}, before + rows, 0
        return parts

    def with_partition(self, top: Path) -> "Parquet":
        """With the columns that its folders below `top` name. They are text, so that 007 stays 007."""
        inside = self.path.relative_to(top)
        names = [unquote(folder.split("=")[0]) for folder in inside.parts[:-1] if "=" in folder]
        keys = pa.schema((name, pa.string()) for name in dict.fromkeys(names) if name not in self.schema.names)
        if not keys:
            return self
        from pyarrow import dataset

        partition = dataset.get_partition_keys(dataset.HivePartitioning(keys).parse(inside.as_posix()))
        return replace(self, schema=pa.schema([*self.schema, *keys]), untyped=frozenset(partition), partition=partition)


def open_parquet(path: Path, label: str) -> Parquet:
    with pq.ParquetFile(path) as file:
        schema = file.schema_arrow
        groups = {group: file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)}
    if len(set(schema.names)) < len(schema):
        raise ValueError("two of its columns have the same name")
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)]
    schema = pa.schema(column.with_type(WITHOUT_VIEWS.get(column.type, column.type)) for column in schema)
    return Parquet(path=path, label=label, schema=schema, row_labels=frozenset(index), groups=groups)


def open_folder(folder: Path) -> Iterator[Parquet]:
    """The files below a folder, in the order of their names, without hidden ones and markers such as _SUCCESS."""
    from pyarrow import dataset

    if (folder / "_delta_log").exists():
        raise ValueError(f"{folder} is a Delta table, whose files may hold deleted rows; export it as plain Parquet")
    files = sorted(dataset.dataset(folder.absolute(), schema=pa.schema([])).files)
    if not files:
        raise ValueError(f"{folder} is a folder with no files")
    for path in map(Path, files):
        label = str(folder / path.relative_to(folder.absolute()))
        with naming(f"{folder} is a folder, and so must hold only Parquet files, but {label}"):
            yield open_parquet(path, label)
