"""Coresets of data spread over a Dask cluster: sketch each partition, then merge the sketches in a tree.

Dask does all the scheduling. Every task is a pure function of its inputs, so a lost worker's tasks run again
elsewhere, and the result depends only on the data, its partitions and the seed.
"""

import copy
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from halver.harness.files.allocator import reusing_memory
from halver.harness.files.pilot import Pilot, lacks_bandwidth, part_seed, with_bandwidth
from halver.solvers import Coreset, Loss, Sketch
from halver.solvers.data import checks

try:
    import dask
    from dask.delayed import Delayed
except ImportError as error:
    raise ImportError("scale-out needs Dask: pip install 'halver[dask]'") from error


def sketch(
    X: Any, y: Any = None, *, size: int, loss: Loss, sample_weight: Any = None, seed: int = 0, **options: Any
) -> Sketch:
    """The sketch of a Dask array or data frame, computed by Dask's current scheduler.

    `y` and `sample_weight` are Dask collections with the rows of `X`, or the names of columns of a frame.
    Other options are those of `Sketch`. A kernel with no bandwidth costs one more pass over the data.
    """
    Sketch(size=size, loss=loss, seed=seed, **options)  # Bad options fail here, not on every worker.
    partitions = _partitions(X, y, sample_weight)
    if lacks_bandwidth(loss):
        pilots = [
            dask.delayed(_pilot)(rows, weights, seed, number) for number, (rows, _, weights) in enumerate(partitions)
        ]
        loss = with_bandwidth(loss, fold(operator.add, pilots).compute().sample)
    empty = {"size": size, "loss": loss, **options}
    leaves = [
        dask.delayed(_sketch_partition)(*part, number, dask.delayed(empty, traverse=False), seed)
        for number, part in enumerate(partitions)
    ]
    return fold(merged, leaves).compute()


def compress(X: Any, y: Any = None, **options: Any) -> Coreset:
    """The coreset of `sketch`, with the same arguments. Its indices count rows through the partitions in order."""
    return sketch(X, y, **options).coreset()


def fold(combine: Callable[[Any, Any], Any], leaves: Sequence[Delayed]) -> Delayed:
    """Combine neighbours in a balanced tree, so that no row goes through more than log2(leaves) merges."""
    if len(leaves) == 1:
        return leaves[0]
    half = len(leaves) // 2
    return dask.delayed(combine)(fold(combine, leaves[:half]), fold(combine, leaves[half:]))


@reusing_memory()
def merged(left: Sketch, right: Sketch) -> Sketch:
    """A new sketch of both. Dask may hand the same inputs to a task twice, so they are left as they were."""
    both = copy.deepcopy(left)
    both.merge(right)
    return both


def _partitions(X: Any, y: Any, sample_weight: Any) -> list[tuple[Delayed, Delayed | None, Delayed | None]]:
    if not hasattr(X, "to_delayed") or getattr(X, "ndim", None) != 2:
        raise ValueError("X must be a two-dimensional Dask array or data frame; halver.solvers.compress takes others")
    extras = {"y": y, "sample_weight": sample_weight}
    is_array = hasattr(X, "chunks") and not hasattr(X, "columns")
    named = {argument: name for argument, name in extras.items() if isinstance(name, str)}
    for argument, name in named.items():
        if is_array or name not in X.columns:
            raise ValueError(f"{argument} is {name!r}, but X has no such column")
        extras[argument] = X[name]
    X = X.rechunk({1: -1}) if is_array else X.drop(columns=list(named.values()))
    rows = _pieces(X)
    columns: list[list] = [rows]
    for argument, values in extras.items():
        if values is None:
            columns.append([None] * len(rows))
            continue
        if not hasattr(values, "to_delayed"):
            raise ValueError(f"{argument} must be a Dask collection or the name of a column of X")
        if is_array and hasattr(values, "rechunk") and not np.isnan(X.shape[0] + values.shape[0]):
            if values.shape[0] != X.shape[0]:
                raise ValueError(f"{argument} has {values.shape[0]} rows, but X has {X.shape[0]}")
            values = values.rechunk({0: X.chunks[0]})
        columns.append(_pieces(values))
        if len(columns[-1]) != len(rows):
            raise ValueError(f"{argument} has {len(columns[-1])} partitions, but X has {len(rows)}")
    return list(zip(*columns, strict=True))


def _pieces(collection: Any) -> list[Delayed]:
    pieces = collection.to_delayed()
    return pieces if isinstance(pieces, list) else pieces.ravel().tolist()


@contextmanager
def _in_partition(number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"partition {number}: {error}") from error


def _pilot(X: Any, sample_weight: Any, seed: int, number: int) -> Pilot:
    with _in_partition(number):
        X, _, weights = checks.columns_of(X, None, sample_weight, "none")
    return Pilot.of(np.asarray(X, float), weights, np.random.default_rng(part_seed(seed, number)))


@reusing_memory()
def _sketch_partition(X: Any, y: Any, sample_weight: Any, number: int, options: dict[str, Any], seed: int) -> Sketch:
    part = Sketch(**options, seed=part_seed(seed, number))
    if len(X):
        with _in_partition(number):
            part.update(X, y, sample_weight)
    return part
