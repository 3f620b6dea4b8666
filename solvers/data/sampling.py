"""Sampling without replacement, with unequal probabilities."""

import numpy as np

from ..numerics.arrays import TINY, Array, jit
from ..numerics.parallel import blocks
from .rows import Rows

CHUNK = 2**18  # Rows whose random keys are held at once.


def inclusion(mass: Array, size: int, *, overwrite: bool = False) -> Array:
    """Probabilities min(1, c * mass) that sum to `size`."""
    n = len(mass)
    if size >= n:
        return np.ones(n)
    factor = size / mass.sum()
    if mass.max() * factor > 1:
        ranked = np.partition(mass, n - size)
        # tails[k] is the mass left to share among k + 1 places, once the heavier rows are certain.
        top = np.sort(ranked[n - size :])
        tails = ranked[: n - size].sum() + np.cumsum(top)
        shared = np.flatnonzero(top * np.arange(1, size + 1) <= tails)[-1]
        factor = (shared + 1) / tails[shared]
        del ranked
    p = np.multiply(mass, factor, out=mass if overwrite else None)
    return np.minimum(p, 1.0, out=p)


def draw(p: Array, size: int, rng: np.random.Generator) -> Array:
    """`size` distinct positions, in rising order, each drawn with a probability very close to `p`.

    Pareto sampling (Rosen, 1997): keep the smallest ratios of a uniform's odds to the odds of p. O(n).
    """
    if p.min() == p.max():
        return np.sort(rng.choice(len(p), size, replace=False, shuffle=False))
    chosen, keys, bar = np.empty(0, np.intp), np.empty(0), np.inf
    for part in blocks(len(p), max(CHUNK, size)):
        under, new = _keys_under(p[part], rng.random(part.stop - part.start), bar)
        chosen, keys = np.r_[chosen, part.start + under], np.r_[keys, new]
        if len(keys) > size:
            least = np.argpartition(keys, size - 1)[:size]
            chosen, keys, bar = chosen[least], keys[least], keys[least[-1]]
    return np.sort(chosen)


@jit
def _keys_under(p: Array, u: Array, bar: float) -> tuple[Array, Array]:
    positions, keys, count = np.empty(len(p), np.intp), np.empty(len(p)), 0
    for i in range(len(p)):
        key = u[i] * (1 - p[i]) / max((1 - u[i]) * p[i], 1e-200)
        if key < bar:
            positions[count], keys[count], count = i, key, count + 1
    return positions[:count], keys[:count]


def systematic(expected: Array, rng: np.random.Generator) -> Array:
    """Round each entry up or down, without bias, so that every running total stays within 1 of its own."""
    running = np.cumsum(expected)
    # Whole totals must stay whole whatever the rounding error, so the offset keeps clear of 0 and 1.
    counts = np.floor(running + rng.uniform(1e-4, 1 - 1e-4)).astype(np.int64)
    counts[1:] -= counts[:-1].copy()
    return counts


def restored(weights: Array, certain: Array, total: float) -> Array:
    """Scale the weights of the rows that were left to chance, so that all sum to `total`."""
    rest = total - weights[certain].sum()
    if certain.all() or rest <= 1e-9 * total:
        return weights * (total / weights.sum())
    return np.where(certain, weights, weights * (rest / weights[~certain].sum()))


def sample(weights: Array, importance: Array | float, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Positions drawn in proportion to weight times importance, and weights with the same total."""
    if size >= len(weights):
        return np.arange(len(weights)), weights
    mass = np.abs(weights)
    mass *= importance
    p = inclusion(np.maximum(mass, TINY, out=mass), size, overwrite=True)
    chosen = draw(p, size, rng)
    return chosen, restored(weights[chosen] / p[chosen], p[chosen] >= 1, weights.sum())


def subsample(rows: Rows, size: int, rng: np.random.Generator, importance: Array | float = 1.0) -> Rows:
    """At most `size` weighted rows that stand in for all."""
    return rows.take(*sample(rows.weights, importance, size, rng))
