"""Coresets of data spread over a Dask cluster: sketch each partition, then merge the sketches in a tree.

Dask does all the scheduling. Every task is a pure function of its inputs, so a lost worker's tasks run again
elsewhere, and the result depends only on the data, its partitions and the seed.
"""

from functools import partial
from typing import Any

import numpy as np

from halver.harness.cluster.profile import Profile
from halver.harness.cluster.sketching import Sketched, part_seed, tree_sum
from halver.solvers import Coreset, Loss, Sketch, as_numbers, settled

try:
    from halver.harness.cluster.partitions import map_partitions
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
    if not loss.is_settled:
        profile = tree_sum(map_partitions(partial(_profile, seed), X, y, sample_weight)).compute()
        loss = settled(loss, *profile.sample)
    leaves = map_partitions(partial(_sketch, {"size": size, "loss": loss, **options}, seed), X, y, sample_weight)
    return tree_sum(leaves).compute().sketches[0]


def compress(X: Any, y: Any = None, **options: Any) -> Coreset:
    """The coreset of `sketch`, with the same arguments. Its indices count rows through the partitions in order."""
    return sketch(X, y, **options).coreset()


def _profile(seed: int, number: int, X: Any, y: Any, sample_weight: Any) -> Profile:
    weights = np.ones(len(X)) if sample_weight is None else as_numbers("sample_weight", sample_weight, 1)
    rng = np.random.default_rng(part_seed(seed, number))
    return Profile.of(np.asarray(as_numbers("X", X, 2), float), np.asarray(weights, float), rng)


def _sketch(options: dict[str, Any], seed: int, number: int, X: Any, y: Any, sample_weight: Any) -> Sketched:
    return Sketched.of([(X, y, sample_weight)] if len(X) else [], [options], seed=part_seed(seed, number))
