"""Call a function on each partition of Dask collections, with each row beside its own target and weight."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array
import numpy as np
from dask.delayed import Delayed
from dask.utils import key_split

SHUFFLE_TASK = re.compile(r"(disk|p2p|simple|task)shuffle|hashjoinp2p")
"""How Dask names the results of `set_index`, `merge` and `sort_values`, whose order of rows may differ in each run."""

ADVICE = "Make it a column of X, and pass that column's name"


def map_partitions(function: Callable[..., Any], X: Any, y: Any, sample_weight: Any) -> list[Delayed]:
    """function(number, X, y, sample_weight) of each partition. The last two are collections, column names or None."""
    if not hasattr(X, "to_delayed") or getattr(X, "ndim", None) != 2:
        raise ValueError("X must be a two-dimensional Dask array or data frame; halver.solvers.compress takes others")
    names, separate = {}, {}
    for argument, value in {"y": y, "sample_weight": sample_weight}.items():
        if hasattr(value, "to_delayed"):
            separate[argument] = value
        elif isinstance(value, str):
            if value not in getattr(X, "columns", ()):
                raise ValueError(f"{argument} is {value!r}, but X has no such column")
            names[argument] = value
        elif value is not None:
            raise ValueError(f"{argument} must be a Dask collection or the name of a column of X")
    # Optimised apart, two collections would each repeat the steps that they share, perhaps with different results.
    rows = _pieces(X.rechunk({1: -1}) if _is_array(X) else X, optimize=not separate)
    beside = {argument: _pieces_beside(X, rows, argument, values) for argument, values in separate.items()}
    task = dask.delayed(partial(_call, function, names))
    return [
        task(number, piece, {argument: beside[argument][number] for argument in beside})
        for number, piece in enumerate(rows)
    ]


def _is_array(collection: Any) -> bool:
    return isinstance(collection, dask.array.Array)


def _pieces(collection: Any, *, optimize: bool) -> list[Delayed]:
    pieces = collection.to_delayed(optimize_graph=optimize)
    return pieces if isinstance(pieces, list) else pieces.ravel().tolist()


def _pieces_beside(X: Any, rows: list[Delayed], argument: str, values: Any) -> list[Delayed]:
    """A separate collection in pieces that match those of X, as far as that can be known before they are computed."""
    if _is_array(X) and _is_array(values) and not np.isnan(X.shape[0] + values.shape[0]):
        if values.shape[0] != X.shape[0]:
            raise ValueError(f"{argument} has {values.shape[0]} rows, but X has {X.shape[0]}")
        values = values.rechunk({0: X.chunks[0]})
    pieces = _pieces(values, optimize=False)
    if len(pieces) != len(rows):
        raise ValueError(f"{argument} has {len(pieces)} partitions, but X has {len(rows)}. {ADVICE}")
    if _shuffles(pieces) != _shuffles(rows):
        raise ValueError(f"X and {argument} are shuffled apart, so their rows need not line up. {ADVICE}")
    return pieces


def _shuffles(pieces: list[Delayed]) -> set:
    return {key for key in pieces[0].dask if SHUFFLE_TASK.search(key_split(key))}


def _call(function: Callable[..., Any], names: dict[str, str], number: int, X: Any, beside: dict[str, Any]) -> Any:
    try:
        for argument, values in beside.items():
            if len(values) != len(X):
                raise ValueError(f"{argument} has {len(values)} rows, but X has {len(X)}. {ADVICE}")
            if hasattr(X, "index") and hasattr(values, "index") and not X.index.equals(values.index):
                raise ValueError(f"X and {argument} differ in their index, so their rows do not line up. {ADVICE}")
        given = beside | {argument: X[name] for argument, name in names.items()}
        features = X.drop(columns=list(names.values())) if names else X
        return function(number, features, given.get("y"), given.get("sample_weight"))
    except ValueError as error:
        raise ValueError(f"partition {number}: {error}") from error
