"""Arrow to NumPy and back, through buffers: Arrow's own converters import pandas, which doubles a small job's time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

PACKED = pa.list_(pa.struct([("index", pa.int32()), ("value", pa.float64())]))


def to_numpy(array: pa.Array, dtype: type) -> np.ndarray:
    """The values of a primitive array, as a read-only view. Entries under nulls are arbitrary."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def to_mask(flags: pa.Array) -> np.ndarray:
    """A boolean array as a NumPy mask, with nulls as False."""
    return to_numpy(pc.and_kleene(flags, flags.is_valid()).cast(pa.uint8()), np.bool_)


def to_floats(array: pa.Array) -> np.ndarray:
    """Any array that casts to numbers as float64, with NaN for nulls."""
    values = to_numpy(array.cast(pa.float64(), safe=False), np.float64)
    return np.where(to_mask(array.is_valid()), values, np.nan) if array.null_count else values


def to_arrow(values: np.ndarray) -> pa.Array:
    """A one-dimensional NumPy array as an Arrow array of the same type."""
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    if values.dtype.kind not in "iuf":
        return pa.array(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def packed(matrix: sparse.csr_array) -> pa.Array:
    """The rows of a sparse matrix as one column."""
    entries = [to_arrow(matrix.indices.astype(np.int32, copy=False)), to_arrow(matrix.data)]
    starts = to_arrow(matrix.indptr.astype(np.int32, copy=False))
    return pa.ListArray.from_arrays(starts, pa.StructArray.from_arrays(entries, ["index", "value"]))


def unpacked(column: pa.Array, width: int) -> sparse.csr_array:
    indices, values = column.flatten().flatten()
    starts = to_numpy(column.offsets, np.int32)
    arrays = to_numpy(values, np.float64).copy(), to_numpy(indices, np.int32).copy(), starts - starts[0]
    return sparse.csr_array(arrays, (len(column), width))


def keep_rows(block: pa.RecordBatch, mask: np.ndarray) -> pa.RecordBatch:
    """The rows of a block where the mask is true."""
    return block if mask.all() else block.take(to_arrow(np.flatnonzero(mask)))
