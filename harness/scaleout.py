"""Coresets of data spread over a Dask cluster: sketch each partition, then merge the sketches in a tree.

Dask does all the scheduling. Every task is a pure function of its inputs, so a lost worker's tasks run again
elsewhere, and the result depends only on the data, its partitions and the seed.
"""

import copy
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from halver.harness.files.allocator import reusing_memory
from halver.harness.files.pilot import Pilot, part_seed
from halver.solvers import Coreset, Loss, Sketch, settled
from halver.solvers.data import checks

try:
    import dask
    from dask.delayed import Delayed

    from halver.harness.cluster.partitions import naming_partition, partitions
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
    parts = partitions(X, y, sample_weight)
    if not loss.is_settled:
        pilots = [dask.delayed(_pilot)(part, seed, number) for number, part in enumerate(parts)]
        loss = settled(loss, *fold(operator.add, pilots).compute().sample)
    empty = {"size": size, "loss": loss, **options}
    leaves = [
        dask.delayed(_sketch_partition)(part, number, dask.delayed(empty, traverse=False), seed)
        for number, part in enumerate(parts)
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


def _pilot(arrays: tuple, seed: int, number: int) -> Pilot:
    X, _, sample_weight = arrays
    with naming_partition(number):
        X, _, weights = checks.columns_of(X, None, sample_weight, "none")
    return Pilot.of(np.asarray(X, float), weights, np.random.default_rng(part_seed(seed, number)))


@reusing_memory()
def _sketch_partition(arrays: tuple, number: int, options: dict[str, Any], seed: int) -> Sketch:
    X, y, sample_weight = arrays
    part = Sketch(**options, seed=part_seed(seed, number))
    if len(X):
        with naming_partition(number):
            part.update(X, y, sample_weight)
    return part
