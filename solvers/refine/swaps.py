"""Swap members for other rows of the pool while that shortens the residual, with annealing."""

from functools import cache

import numpy as np

from ..compactors.effort import Effort
from ..compactors.pool import Pool
from ..data.sampling import restored
from ..embeddings.base import Embedding
from ..numerics.arrays import Array, jit
from ..numerics.parallel import blocks, each

HOT, COLD = 0.5, 0.05  # First and last temperatures, against the median cost of a member's best swap.
DESCENT_PASSES = 8  # Most passes without noise, before and after annealing.
BAND = 256  # Rows of a Gram matrix that one thread computes at a time.
INDEX_BITS = 13  # Blocks hold at most 2^13 candidates.
NOISE = 2**14


@cache
def _noise() -> Array:
    """Gumbel noise: the least of costs plus it is a draw from their Boltzmann distribution."""
    return -np.random.default_rng(0).gumbel(size=NOISE + 2**INDEX_BITS).astype(np.float32)


def swapped(phi: Embedding, pool: Pool, held: Pool, effort: Effort, rng: np.random.Generator) -> Pool:
    """Improve `held`, a subset of the lifted `pool`.

    Each candidate would enter at the weight that sampling would give it. Blocks of neighbours take
    turns against the whole residual, so time is O(pool * (block + size)) and memory O(block^2).
    """
    points, total_dots = pool.known()
    chances = pool.chances(len(held))
    weights = pool.weights / chances
    member = np.isin(pool.index, held.index)
    free = np.flatnonzero(chances < 1)
    for round_ in range(effort.rounds):
        order = np.roll(free, round_ * effort.block // 2)
        for part in blocks(len(order), effort.block):
            at = order[part]
            slots = np.flatnonzero(member[at])
            if not 0 < len(slots) < len(at):
                continue
            block = points[at]
            residual = total_dots[at] - phi.project(phi.total(points[member], weights[member]), block)
            # Costs are in units of a typical candidate's squared norm, which float32 can hold.
            norms = phi.squared_norms(block) * weights[at] ** 2
            scale = weights[at] / np.sqrt(max(np.sort(norms)[len(at) // 2], 1e-24 * norms.max()) or 1.0)
            gram = _scaled_gram(phi, block, scale)
            costs = (np.diag(gram) / 2 - residual * scale**2 / weights[at]).astype(np.float32)
            _anneal(gram, costs, slots, effort.passes, rng)
            member[at] = False
            member[at[slots]] = True
    return pool.take(member, restored(weights[member], chances[member] >= 1, held.weights.sum()))


def _scaled_gram(phi: Embedding, points: Array, scale: Array) -> Array:
    gram = np.empty((len(points), len(points)), np.float32)

    def fill(band: slice) -> None:
        values = np.ascontiguousarray(phi.gram(points[band], points))
        _rescale(values, scale[band].astype(values.dtype), scale.astype(values.dtype), gram[band])

    list(each(fill, blocks(len(points), BAND)))
    return gram


def _anneal(gram: Array, costs: Array, slots: Array, passes: int, rng: np.random.Generator) -> None:
    barred = np.zeros(len(costs), np.float32)
    barred[slots] = 1e36
    gaps = np.zeros(len(slots), np.float32)

    def sweep(temperatures: Array) -> None:
        _sweeps(gram, costs, barred, slots, temperatures.astype(np.float32), _noise(), rng.integers(2**31), gaps)

    sweep(np.zeros(DESCENT_PASSES))
    if passes:
        best = slots.copy()
        start = costs.copy()
        gap = max(float(np.median(gaps)), 0)
        sweep(np.r_[gap * np.linspace(HOT, COLD, passes), np.zeros(DESCENT_PASSES)])
        # The energy is quadratic, so its change is the move times the mean of the gradients at both ends.
        gradients = (start.astype(float) + costs - np.diag(gram)) / 2
        if gradients[slots].sum() > gradients[best].sum():
            slots[:] = best


@jit
def _rescale(values: Array, left: Array, right: Array, out: Array) -> None:
    for i in range(len(left)):
        for j in range(len(right)):
            out[i, j] = values[i, j] * left[i] * right[j]


@jit
def _sweeps(
    gram: Array, costs: Array, barred: Array, slots: Array, temperatures: Array, noise: Array, state: int, gaps: Array
) -> None:
    """Replacing i by j changes |e|^2 / 2 by costs[j] - gram[i, j] - (costs[i] - gram[i, i])."""
    low = np.int32(2**INDEX_BITS - 1)
    for temperature in temperatures:
        moved = False
        for slot in range(len(slots)):
            i = slots[slot]
            row = gram[i]
            stay = np.float32(costs[i] - row[i])
            state = (state * 1103515245 + 12345) & (2**31 - 1)
            offset = (state >> 8) % NOISE
            jitter = noise[offset : offset + len(row)]
            # An argmin that vectorises: floats become integers of the same order, with j in the low bits.
            least = np.int32(2**31 - 1)
            for j in range(len(row)):
                change = np.float32(costs[j] - row[j] - stay + barred[j] + temperature * jitter[j])
                bits = change.view(np.int32)
                key = np.int32(np.int32(bits ^ np.int32(0x7FFFFFFF)) if bits < 0 else bits)
                key = np.int32(np.int32(key & np.int32(~low)) | np.int32(j))
                least = key if key < least else least
            best = least & low
            gaps[slot] = costs[best] - row[best] - stay
            if gaps[slot] + temperature * (jitter[best] - jitter[i]) < -1e-6 * row[i]:
                entering = gram[best]
                for j in range(len(row)):
                    costs[j] += entering[j] - row[j]
                barred[best], barred[i] = barred[i], 0
                slots[slot], moved = best, True
        if temperature == 0 and not moved:
            break
