"""Turn what users pass into `Rows`, or say what is wrong with it."""

from collections.abc import Collection
from itertools import combinations
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse

from ..numerics.arrays import Array
from ..numerics.linalg import scattered
from ..numerics.parallel import blocks, each
from .rows import BLOCK_VALUES, Rows

MAX_VALUE = 1e60  # Fourth powers of values must stay finite.
MAX_COLUMNS = 5_000  # Linear models hold several d x d matrices.
MAX_SPARSE_COLUMNS = 2**22  # They hold dozens of models, each with a number for every column.
MAX_CLASSES = 256  # Time grows with the classes, and more than this is nearly always a numeric target.


def whole(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}")
    return int(value)


def positive(name: str, value: Any, *, or_zero: bool = False) -> None:
    if not isinstance(value, Real) or not (0 < float(value) < np.inf or (or_zero and value == 0)):
        raise ValueError(f"{name} must be a finite number {'of at least' if or_zero else 'above'} 0, got {value!r}")


def one_of(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def _place(index: tuple[int, ...], columns: Any) -> str:
    if len(index) < 2:
        return f"row {index[0]}"
    return f"row {index[0]}, column {index[1]}" + ("" if columns is None else f" ({columns[index[1]]!r})")


def _array(name: str, values: Any) -> Array:
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is sparse: pass {name}.toarray()")
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has a masked value at {_place(tuple(np.argwhere(values.mask)[0]), None)}")
    try:
        return np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of equal length") from error


def column_names(X: Any) -> list[str] | None:
    """The names of a frame's or an Arrow table's columns."""
    if hasattr(type(X), "collect"):
        raise ValueError("X is lazy: pass X.collect(), or feed its batches to a Sketch")
    names = getattr(X, "column_names", None) if hasattr(X, "schema") else None
    names = getattr(X, "columns", None) if names is None else names
    return None if names is None else [str(name) for name in names]


def same_order(**given: Any) -> None:
    """Rows are paired by position, so pandas objects with the same index in different orders would be mispaired."""
    indexes = [(name, values.index) for name, values in given.items() if hasattr(values, "iloc")]
    for (name, index), (other_name, other) in combinations(indexes, 2):
        if len(index) == len(other) and not index.equals(other) and index.isin(other).all() and other.isin(index).all():
            raise ValueError(
                f"{name} and {other_name} have the same index labels in different orders, and rows are paired by "
                f"position: pass {other_name}.loc[{name}.index], or {other_name}.to_numpy() if the order is right"
            )


def as_numbers(name: str, values: Any, ndim: int, *, missing: bool = False) -> Array:
    """Finite numbers in `ndim` dimensions, or NaN if any may be `missing`. A numeric array is not copied."""
    columns = column_names(values)
    if (
        hasattr(values, "iloc")
        and columns is not None
        and all(getattr(dtype, "kind", "O") in "biuf" for dtype in values.dtypes)
    ):
        values = values.to_numpy(np.float64, na_value=np.nan)
    array = _array(name, values)
    if array.ndim != ndim:
        hint = "; for one feature use reshape(-1, 1)" if (array.ndim, ndim) == (1, 2) else ""
        raise ValueError(f"{name} must have {ndim} dimension{'s' * (ndim > 1)}, got shape {array.shape}{hint}")
    if array.dtype.kind not in "biuf":
        for index, value in np.ndenumerate(array if array.dtype.kind in "mM" else np.asarray(values, object)):
            if not isinstance(value, Real | np.bool_):
                raise ValueError(f"{name} must hold real numbers, but {_place(index, columns)} is {value!r}")
        array = array.astype(np.float64)

    def sound(part: slice) -> bool:  # One quick pass; it may doubt a good block, but passes no bad one.
        block = np.atleast_2d(array[part])
        return float(np.einsum("ij,ij", block, block)) < MAX_VALUE**2

    if array.dtype.kind == "f" and array.size and not (array.size < BLOCK_VALUES and sound(slice(None))):
        parts = blocks(len(array), 2 * BLOCK_VALUES * len(array) // array.size)
        for part, good in zip(parts, each(sound, parts), strict=True):
            if good:
                continue
            sizes = np.abs(array[part].astype(np.float64))
            for row, *column in np.argwhere(sizes >= MAX_VALUE if missing else ~(sizes < MAX_VALUE)):
                index = (row + part.start, *column)
                raise ValueError(
                    f"{name} must be finite and below {MAX_VALUE:g} in size, "
                    f"but {_place(index, columns)} is {array[index]}"
                )
    return array


def _sparse_numbers(X: Any) -> Array:
    """A sparse matrix as a CSR array of finite float64, with each entry once. The user's own is left as it is."""
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise ValueError(f"X must hold real numbers in 2 dimensions, got {X.dtype} of shape {X.shape}")
    rows = sparse.csr_array(X, dtype=np.float64)
    if not (rows.has_canonical_format and rows.data.all()):
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    if not (good := np.abs(rows.data) < MAX_VALUE).all():
        entry = int(good.argmin())
        place = _place((int(np.searchsorted(rows.indptr, entry, "right")) - 1, rows.indices[entry]), None)
        raise ValueError(f"X must be finite and below {MAX_VALUE:g} in size, but {place} is {rows.data[entry]}")
    return rows


def labels(values: Any) -> Array:
    """Class labels, as an array of numbers or of text."""
    y = _array("y", values)
    if y.dtype.kind == "U" and isinstance(values, list | tuple):  # NumPy would turn a NaN among text into "nan".
        y = np.array(values, object)
    if y.dtype.kind == "O" and y.ndim == 1:
        text = len(y) > 0 and isinstance(y[0], str)
        for row, value in enumerate(y):
            if not isinstance(value, str if text else Real | np.bool_) or value != value:
                raise ValueError(f"y must be all text or all numbers, with none missing, but row {row} is {value!r}")
        y = np.array(y.tolist())
    return y if y.dtype.kind in "US" and y.ndim == 1 else as_numbers("y", y, 1)


def as_weights(sample_weight: Any) -> Array:
    weights = as_numbers("sample_weight", sample_weight, 1).astype(float)
    if (weights < 0).any():
        row = int(np.argmax(weights < 0))
        raise ValueError(f"sample_weight must not be negative, but row {row} is {weights[row]}")
    return weights


def columns_of(
    X: Any, y: Any, sample_weight: Any, target: str, *, missing: bool = False
) -> tuple[Array, Array | None, Array]:
    """X, y and the weights as checked arrays of one length."""
    most = MAX_SPARSE_COLUMNS if sparse.issparse(X) else MAX_COLUMNS
    X = _sparse_numbers(X) if sparse.issparse(X) else as_numbers("X", X, 2, missing=missing)
    length, width = X.shape
    if not 0 < width <= most:
        raise ValueError(f"X must have 1 to {most:,} columns, got {width:,}")
    if y is None and target != "none":
        raise ValueError(f"y is needed: this loss takes a {target} for each row")
    if y is not None:
        y = _array("y", y) if target == "none" else labels(y) if target == "class" else as_numbers("y", y, 1)
    weights = np.ones(length) if sample_weight is None else as_weights(sample_weight)
    for name, column in (("y", y), ("sample_weight", weights)):
        if column is not None and column.shape[:1] != X.shape[:1]:
            raise ValueError(f"{name} must have one entry for each of X's {length:,} rows, got shape {column.shape}")
    return X, y, weights


def classes_of(y: Array) -> Array:
    """The distinct labels, in rising order."""
    classes = np.unique(y[scattered(len(y), 1024)])
    if len(classes) != 2 or not ((y == classes[0]) | (y == classes[1])).all():  # Two, as is usual, need no sort.
        classes = np.unique(y)
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, over the limit of {MAX_CLASSES}; use LeastSquares for a numeric target"
        )
    return classes


def as_rows(X: Array, y: Array | None, weights: Array, target: str, classes: Array | None = None) -> Rows:
    """The rows of non-zero weight, with `y` in the form that losses take. `classes` defaults to those present."""
    kept = None if weights.all() else np.flatnonzero(weights)
    if kept is not None:
        y, weights = None if y is None else y[kept], weights[kept]
    if not len(weights):
        raise ValueError("sample_weight is zero for every row" if X.shape[0] else "X has no rows")
    if y is None or target == "none":
        return Rows(X, np.zeros(len(weights), np.int8), weights, at=kept)
    if target == "number":
        return Rows(X, y.astype(np.float64, copy=False), weights, at=kept)
    classes = classes_of(y) if classes is None else classes
    codes = y == classes[1] if len(classes) == 2 else np.searchsorted(classes, y)
    return Rows(X, codes.astype(np.int16), weights, len(classes), kept)
