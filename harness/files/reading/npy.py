"""NumPy's NPY files: a matrix, a vector or an array of records."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from halver.harness.files.reading.arrays import to_arrow
from halver.harness.files.reading.names import column_names
from halver.harness.files.reading.source import BLOCK_VALUES, Source


class Npy(Source):
    def read(self, names: Sequence[str]) -> Iterator[pa.RecordBatch]:
        step = 1 + BLOCK_VALUES // len(self.schema)
        for row in range(0, self.rows or 0, step):
            # A fresh map for each block lets the pages of the last one go.
            yield _block(np.load(self.path, mmap_mode="r")[row : row + step]).select(names)


def open_npy(path: Path, label: str) -> Npy:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(f"it holds an array of shape {array.shape}, where a table has rows and columns")
    return Npy(path=path, label=label, schema=_block(array[:1]).schema, rows=len(array))


def _block(rows: np.ndarray) -> pa.RecordBatch:
    fields = rows.dtype.names
    columns = [rows[field] for field in fields] if fields else np.array(rows.reshape(len(rows), -1).T, order="C")
    return pa.RecordBatch.from_arrays([*map(to_arrow, columns)], column_names(fields or [""] * len(columns)))
