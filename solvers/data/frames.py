"""Frames of any library, held as Arrow tables. Narwhals and Arrow are imported only once a frame is given."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ..numerics.arrays import Array
from . import checks

LIBRARIES = ("pandas", "polars", "pyarrow")


@dataclass(frozen=True, eq=False)
class Frame:
    """The first `width` columns of `table` are the frame's. Any others hold a pandas index."""

    table: Any
    width: int
    library: str

    @staticmethod
    def of(X: Any) -> "Frame | None":
        """None for anything else, and for a frame that can only be taken as an array."""
        if not hasattr(X, "__arrow_c_stream__") or (names := checks.column_names(X)) is None:
            return None
        if len(set(names)) < len(names):
            return None
        import narwhals
        import pyarrow as pa

        frame = narwhals.from_native(X, pass_through=True)
        if not isinstance(frame, narwhals.DataFrame):  # A record batch, say.
            return Frame(_without_views(pa.table(X)), len(names), "pyarrow")
        if not frame.implementation.is_pandas():
            library = "polars" if frame.implementation.is_polars() else "pyarrow"
            return Frame(_without_views(frame.to_arrow()), len(names), library)
        try:
            return Frame(_from_pandas(X), len(names), "pandas")
        except (pa.ArrowException, TypeError, OverflowError) as error:
            if all(dtype.kind in "biuf" for dtype in X.dtypes):  # Sparse columns, say.
                return None
            raise ValueError(f"X must have one type of value in each column: {error}") from error

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width

    @property
    def names(self) -> list[str]:
        return list(self.table.column_names[: self.width])

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, index: Array) -> "Frame":
        """A copy of some rows."""
        return replace(self, table=self.table.take(index))

    def native(self) -> Any:
        """A frame of the library that it came from, with the same types and index."""
        import narwhals

        frame = narwhals.from_arrow(self.table, backend=cast(Any, self.library)).to_native()
        if self.library != "pandas":
            return frame
        notes = (self.table.schema.pandas_metadata or {}).get("columns", [])
        objects = [name for name, note in zip(frame.columns, notes, strict=False) if note["numpy_type"] == "object"]
        return frame.astype(dict.fromkeys(objects, object))  # Arrow would give them the type of their values.

    def to_bytes(self) -> Array:
        """The table as an Arrow IPC stream."""
        import pyarrow as pa

        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, self.table.schema) as writer:
            writer.write_table(self.table)
        return np.frombuffer(sink.getvalue(), np.uint8)

    @staticmethod
    def from_bytes(stream: Array, width: int, library: str) -> "Frame":
        import pyarrow as pa

        checks.one_of("library", library, LIBRARIES)
        table = pa.ipc.open_stream(stream.tobytes()).read_all()
        table.validate(full=True)
        return Frame(table, len(table.column_names[:width]), library)


def _from_pandas(X: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.Table.from_pandas(X, preserve_index=True, nthreads=1)
    except pa.ArrowException:  # An index that mixes types is no reason to refuse the rows.
        return pa.Table.from_pandas(X, preserve_index=False, nthreads=1)


def _without_views(table: Any) -> Any:
    """Arrow cannot take rows from a column of string views."""
    import pyarrow as pa

    def plain(kind: Any) -> Any:
        if pa.types.is_dictionary(kind):
            return pa.dictionary(kind.index_type, plain(kind.value_type), kind.ordered)
        return pa.large_string() if pa.types.is_string_view(kind) else kind

    schema = pa.schema([field.with_type(plain(field.type)) for field in table.schema], table.schema.metadata)
    return table if schema.equals(table.schema) else table.cast(schema)


def rows_at(given: Any, indices: Array) -> Any:
    """Some rows of a frame or a series, of its own kind. None for anything else."""
    if hasattr(given, "iloc"):
        return given.iloc[indices]
    if not hasattr(given, "__arrow_c_stream__"):
        return None
    if hasattr(given, "column_names") and hasattr(given, "cast"):  # An Arrow table or record batch.
        return _without_views(given).take(indices).cast(given.schema)
    import narwhals

    frame = narwhals.from_native(given, allow_series=True, pass_through=True)
    return frame[indices].to_native() if isinstance(frame, narwhals.DataFrame | narwhals.Series) else None


def kind_of(arrow_type: Any) -> str:
    """One of "number", "text", "category" and "other". Booleans, and columns without any value, count as numbers."""
    from pyarrow import types

    kinds = {
        "number": (types.is_floating, types.is_integer, types.is_boolean, types.is_decimal, types.is_null),
        "text": (types.is_string, types.is_large_string),
        "category": (types.is_dictionary,),
    }
    return next((kind for kind, tests in kinds.items() if any(test(arrow_type) for test in tests)), "other")


def numbers_of(column: Any) -> Array:
    """An Arrow column as float64, with NaN where a value is missing."""
    return np.asarray(column.cast("float64", safe=False).to_numpy())


def levels_of(column: Any) -> Iterator[tuple[list[Any], Array]]:
    """For each chunk of an Arrow column, the levels in use, and each row's position among them. None is missing."""
    for chunk in column.chunks:
        coded = chunk if kind_of(chunk.type) == "category" else chunk.dictionary_encode()
        missing = len(coded.dictionary)
        codes = coded.indices.cast("int32").fill_null(missing).to_numpy()
        used = np.bincount(codes, minlength=missing + 1) > 0
        positions = np.flatnonzero(used[:-1])
        levels = [_level(value) for value in coded.dictionary.take(positions).to_pylist()]
        yield levels + [None] * int(used[-1]), (np.cumsum(used) - 1)[codes]


def _level(value: Any) -> Any:
    """A value that can be sorted and looked up, which an interval from `pandas.cut` cannot."""
    if isinstance(value, dict | list):
        return str(value)
    return value if value == value else None
