"""Choose the weights that bring a coreset's total of phi nearest the true one."""

import numpy as np
from scipy.linalg import lapack

from ..compactors.effort import Effort
from ..compactors.pool import Pool
from ..embeddings.base import Embedding
from ..numerics.arrays import TINY, Array
from ..numerics.parallel import blocks, each

FLOOR = 0.01  # No weight falls below this share of what sampling would give it.
FIRST_RIDGE = 1e-3  # The active set settles in a few pivots here; smaller ridges start from its result.
MAX_PIVOTS = 6  # Rounds of fixing and freeing weights at the floor. Later ones only fix, so they end.
BAND = 128  # Rows of the Gram matrix that one thread computes at a time.


def reweighted(phi: Embedding, pool: Pool, held: Pool, effort: Effort) -> Pool:
    """Bounded least squares, with a ridge towards the present weights and the total fixed. O(size^3).

    The ridge falls in stages to the embedding's slack. Between stages, each row whose weight ends at the
    floor is exchanged for one from the pool that points along the residual. The stage with the shortest
    residual wins, so the result is never further from the true total than `held` is.
    """
    points, total_dots = pool.known()
    start = np.flatnonzero(np.isin(pool.index, held.index))
    prior = pool.weights / pool.chances(len(held))
    prior[start] = held.weights
    norms = np.sqrt(np.maximum(phi.squared_norms(points), 0), dtype=float)
    norms = np.maximum(norms, max(1e-6 * np.median(norms), 1e-100))

    def residual_at(at: Array | slice, members: Array, weights: Array) -> Array:
        return total_dots[at] - phi.project(phi.total(points[members], weights), points[at])

    members, size = start.copy(), len(start)
    gram, stale, floored = np.empty((size, size)), np.arange(size), np.zeros(size, bool)
    best, best_weights, best_residual = start, held.weights, residual_at(slice(None), start, held.weights)
    # Larger sizes get fewer stages: each costs the cube of the size, and has less left to gain.
    stages = 1 + max(1, min(effort.exchanges, effort.exchanges * effort.cell // (2 * size)))
    for ridge in np.geomspace(max(FIRST_RIDGE, phi.slack), phi.slack, stages):
        _refresh(gram, stale, phi, points[members].astype(float, copy=False), norms[members])
        target = residual_at(members, members, prior[members]) / norms[members]
        weights, floored = _solve(gram, target, prior[members], norms[members], held.weights.sum(), floored, ridge)
        residual = residual_at(slice(None), members, weights)
        # |e|^2 - |e'|^2 = <e + e', e - e'>, which has no cancellation however short both are.
        moved = np.bincount(members, weights, len(pool)) - np.bincount(best, best_weights, len(pool))
        if moved @ (residual + best_residual) > 0:
            best, best_weights, best_residual = members.copy(), weights, residual
        appeal = (residual - np.median(residual[members[~floored]])) / norms  # The median prices the fixed total.
        appeal[members] = -np.inf
        newcomers = _leaders(appeal, size, floored.sum())
        stale = np.flatnonzero(floored)[: len(newcomers)]
        members[stale], floored[stale] = newcomers, False
    order = np.argsort(best)
    return pool.take(best[order], best_weights[order])


def _refresh(gram: Array, stale: Array, phi: Embedding, points: Array, norms: Array) -> None:
    """Recompute some rows and columns of the Gram matrix of the unit vectors phi / |phi|."""

    def fill(band: slice) -> None:
        at = stale[band]
        gram[at] = phi.gram(points[at], points) / norms / norms[at, None]

    if len(stale):
        list(each(fill, blocks(len(stale), BAND)))
    if len(stale) < len(gram):
        gram[:, stale] = gram[stale].T


def _leaders(appeal: Array, runs: int, most: int) -> Array:
    """The most appealing rows, at most one from each run of neighbours, so that they differ from each other."""
    length = -(-len(appeal) // runs)
    padded = np.r_[appeal, np.full(runs * length - len(appeal), -np.inf)]
    leaders = padded.reshape(runs, length).argmax(1) + length * np.arange(runs)
    leaders = leaders[np.argsort(-padded[leaders], kind="stable")][:most]
    return leaders[padded[leaders] > 0]


def _solve(
    gram: Array, target: Array, prior: Array, norms: Array, total: float, floored: Array, ridge: float
) -> tuple[Array, Array]:
    """The weights, and which are at the floor: a primal-dual active set method in z = (w - prior) * norm."""
    lowest, mass, missing = (FLOOR - 1) * prior * norms, 1 / norms, total - prior.sum()
    pivots = 0
    while not floored.all():  # The total is fixed, so only rounding could floor every weight.
        free = np.flatnonzero(~floored)
        z = np.where(floored, lowest, 0.0)
        system = gram.take(free, 0).take(free, 1)
        system.flat[:: len(free) + 1] += ridge
        try:
            factor = np.linalg.cholesky(system.T).T  # Unlike SciPy's, it lets other threads run.
        except np.linalg.LinAlgError:
            if ridge > 0.01:
                raise ValueError("loss: the kernel is not positive semi-definite") from None
            ridge *= 30
            continue
        plain, lift = lapack.dpotrs(factor, np.column_stack([target - gram @ z, mass])[free])[0].T
        multiplier = (missing - mass @ z - mass[free] @ plain) / max(mass[free] @ lift, TINY)
        z[free] = plain + multiplier * lift
        sinking = ~floored & (z < lowest)
        rising = floored & (gram @ z + ridge * z - target - multiplier * mass < 0) & (pivots < MAX_PIVOTS)
        if not sinking.any() and rising.sum() <= len(z) // 50:
            weights = np.maximum(prior + z / norms, FLOOR * prior)
            return weights * (total / weights.sum()), floored
        # Once few weights sink, freeing others would cost more factorisations than it gains.
        floored, pivots = (floored | sinking) & ~(rising & (rising.sum() > len(z) // 50)), pivots + 1
    return prior * (total / prior.sum()), np.zeros(len(prior), bool)
