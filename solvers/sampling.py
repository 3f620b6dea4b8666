"""Sampling without replacement, with unequal probabilities."""

import numpy as np

from .arrays import TINY, Array
from .rows import Rows


def inclusion(mass: Array, size: int) -> Array:
    """Probabilities min(1, c * mass) that sum to `size`."""
    n = len(mass)
    if size >= n:
        return np.ones(n)
    total = mass.sum()
    if mass.max() * size <= total:
        return mass * (size / total)
    ranked = np.partition(mass, n - size)
    # tails[k] is the mass left to share among k + 1 places, once the heavier rows are certain.
    top = np.sort(ranked[n - size :])
    tails = ranked[: n - size].sum() + np.cumsum(top)
    shared = np.flatnonzero(top * np.arange(1, size + 1) <= tails)[-1]
    return np.minimum(mass * ((shared + 1) / tails[shared]), 1.0)


def draw(p: Array, size: int, rng: np.random.Generator) -> Array:
    """`size` distinct positions, in rising order, each drawn with a probability very close to `p`.

    Pareto sampling (Rosen, 1997): keep the smallest ratios of a uniform's odds to the odds of p. O(n).
    """
    if p.min() == p.max():
        return np.sort(rng.choice(len(p), size, replace=False, shuffle=False))
    keys = rng.random(len(p))
    keys /= 1 - keys
    keys *= 1 - p
    keys /= np.maximum(p, 1e-200)
    return np.sort(np.argpartition(keys, size - 1)[:size])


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
    p = inclusion(np.maximum(np.abs(weights) * importance, TINY), size)
    chosen = draw(p, size, rng)
    return chosen, restored(weights[chosen] / p[chosen], p[chosen] >= 1, weights.sum())


def pilot(rows: Rows, size: int, rng: np.random.Generator, importance: Array | float = 1.0) -> Rows:
    """At most `size` weighted rows that stand in for all."""
    return rows.take(*sample(rows.weights, importance, size, rng))
