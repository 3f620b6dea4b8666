"""Put one frame under another, although their types differ as those of a file's chunks do.

This module imports Arrow, so it is itself imported only once a frame is given.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa

from ..data.frames import Frame, kind_of
from ..numerics.arrays import Array


def stacked_frames(parts: Sequence[Frame | Array]) -> Frame:
    """The rows of all parts, as a frame like the first. An array among them takes its names."""
    first = next(part for part in parts if isinstance(part, Frame))
    tables = [
        part.table if isinstance(part, Frame) else pa.table(list(np.array(part.T)), first.names) for part in parts
    ]
    fields = [_common_field(tables, position) for position in range(first.width)] + _index_fields(tables, first.width)
    schema = pa.schema(fields, _metadata(first.table, tables, fields[: first.width]))
    return replace(first, table=pa.concat_tables([_as_schema(table, schema) for table in tables]))


def for_stacking(frame: Frame) -> Frame:
    """The same rows, in types that leave room for those of later batches.

    A column without any value has no type yet, whatever its reader guessed. A category may gain many levels.
    """

    def roomy(field: Any, column: Any) -> Any:
        if len(column) == column.null_count:
            return field.with_type(pa.null()).with_nullable(True)
        if not pa.types.is_dictionary(field.type):
            return field
        if isinstance(field.type.value_type, pa.BaseExtensionType):  # Arrow would not give them back as they were.
            raise ValueError(
                f"a sketch cannot hold the intervals or periods that are the categories of {field.name!r}: "
                "name them, as with pandas.cut(..., labels=...)"
            )
        return field.with_type(pa.dictionary(pa.int32(), field.type.value_type, field.type.ordered))

    table = frame.table
    schema = pa.schema(list(map(roomy, table.schema, table.columns)), table.schema.metadata)
    return replace(frame, table=_as_schema(table, schema))


def _metadata(first: Any, tables: Sequence[Any], fields: list[Any]) -> Any:
    """pandas notes each column's own type there. A note must come from a table in which the column has its final type.

    Of those, the one with the most nulls has the type that can hold them.
    """
    noted = [table for table in tables if b"pandas" in (table.schema.metadata or {})]
    if first.schema.pandas_metadata is None or all(table.schema.equals(first.schema, True) for table in tables):
        return first.schema.metadata
    merged, notes = first.schema.pandas_metadata, [table.schema.pandas_metadata["columns"] for table in noted]
    for position, field in enumerate(fields):
        alike = [number for number, table in enumerate(noted) if table.field(position).type == field.type]
        if alike:
            best = max(alike, key=lambda number: noted[number].column(position).null_count)
            merged["columns"][position] = notes[best][position]
        else:
            merged["columns"][position]["numpy_type"] = "float64"  # Arrow passes over a plain NumPy type.
    return first.schema.metadata | {b"pandas": json.dumps(merged).encode()}


def _as_schema(table: Any, schema: Any) -> Any:
    if table.schema.equals(schema):
        return table.replace_schema_metadata(schema.metadata)
    columns = [
        pa.nulls(len(column), field.type) if len(column) == column.null_count else column.cast(field.type, safe=False)
        for field, column in zip(schema, table.columns, strict=False)
    ]
    return pa.Table.from_arrays(columns, schema=schema)


def _common_field(tables: Sequence[Any], position: int) -> Any:
    return reduce(_common_of_two, (table.schema.field(position) for table in tables))


def _common_of_two(old: Any, new: Any) -> Any:
    if old.type == new.type:
        return old.with_nullable(old.nullable or new.nullable)
    if pa.uint64() in (old.type, new.type) and any(map(pa.types.is_signed_integer, (old.type, new.type))):
        return pa.field(old.name, pa.float64())  # Arrow would choose int64, which cannot hold them all.
    try:
        return pa.unify_schemas([pa.schema([old]), pa.schema([new])], promote_options="permissive").field(0)
    except pa.ArrowException:
        if _is_text(old.type) and _is_text(new.type):
            return pa.field(old.name, pa.large_string())
        if kind_of(old.type) == kind_of(new.type) == "number":
            return pa.field(old.name, pa.float64())
        raise ValueError(f"column {old.name!r} is of type {new.type}, but in earlier rows it is {old.type}") from None


def _index_fields(tables: Sequence[Any], width: int) -> list[Any]:
    """Those of a pandas index, or none if the tables' indexes are not alike."""
    names = tables[0].column_names[width:]
    if any(table.column_names[width:] != names for table in tables):
        return []
    try:
        return [_common_field(tables, width + level) for level in range(len(names))]
    except ValueError:
        return []


def _is_text(kind: Any) -> bool:
    return kind_of(kind.value_type if pa.types.is_dictionary(kind) else kind) == "text"
