"""Choose the weights that bring a coreset's total of phi nearest the true one."""

import numpy as np
from scipy.linalg import lapack

from .arrays import TINY, Array
from .effort import Effort
from .embeddings.base import Embedding
from .parallel import blocks, each
from .problem import Pool

FLOOR = 0.01  # No weight falls below this share of what sampling would give it.
MAX_PIVOTS = 12  # Rounds of fixing and freeing weights at the floor. Later ones only fix, so they end.
BAND = 128


def reweighted(phi: Embedding, pool: Pool, held: Pool, effort: Effort) -> Pool:
    """Bounded least squares, with a ridge towards the present weights and the total fixed. O(size^3).

    A row whose weight ends at the floor is of no use. It is exchanged for a neighbour in the pool
    that points along the residual, and the weights are solved again.
    """
    points, pull = pool.known()
    natural = pool.weights / pool.chances(len(held))
    total = held.weights.sum()
    members = np.flatnonzero(np.isin(pool.index, held.index))
    natural[members] = held.weights
    norms = np.sqrt(np.maximum(phi.squared_norms(points), 0), dtype=float)
    norms = np.maximum(norms, max(1e-6 * np.median(norms), 1e-100))
    floored = np.zeros(len(members), bool)
    for exchange in range(effort.exchanges + 1):
        weights, floored = _solve(phi, points[members], pull[members], natural[members], norms[members], total, floored)
        if exchange == effort.exchanges or not floored.any() or len(pool) < 2 * len(held):
            break
        residual = pull - phi.project(phi.total(points[members], weights), points)
        level = np.median(residual[members[~floored]])  # The multiplier of the fixed total.
        appeal = (residual - level) / norms
        appeal[members] = -np.inf
        # The best of each run of neighbours, so that the newcomers differ from each other.
        leaders = np.array([run.start + appeal[run].argmax() for run in blocks(len(pool), len(pool) // len(held))])
        leaders = leaders[np.argsort(-appeal[leaders], kind="stable")][: floored.sum()]
        leaders = leaders[appeal[leaders] > 0]
        places = np.flatnonzero(floored)[: len(leaders)]
        members[places], floored[places] = leaders, False
    order = np.argsort(members)
    return pool.take(members[order], weights[order])


def _solve(
    phi: Embedding, points: Array, pull: Array, prior: Array, norms: Array, total: float, floored: Array
) -> tuple[Array, Array]:
    """A primal-dual active set method, in the variables z = (w - prior) * norm, which have a unit diagonal."""
    exact = points.astype(float, copy=False)
    gram = np.concatenate(list(each(lambda band: phi.gram(exact[band], exact), blocks(len(exact), BAND))))
    gram /= norms
    gram /= norms[:, None]
    target = (pull - phi.project(phi.total(exact, prior), exact)) / norms
    lowest, mass, missing = (FLOOR - 1) * prior * norms, 1 / norms, total - prior.sum()
    ridge, pivots = phi.slack, 0
    while True:
        free = np.flatnonzero(~floored)
        z = np.where(floored, lowest, 0.0)
        system = gram.take(free, 0).take(free, 1)
        system.flat[:: len(free) + 1] += ridge
        factor, failed = lapack.dpotrf(system.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            if ridge > 1:
                raise ValueError("loss: the kernel is not positive semi-definite")
            ridge *= 100
            continue
        plain, lift = lapack.dpotrs(factor, np.column_stack([target - gram @ z, mass])[free], lower=True)[0].T
        multiplier = (missing - mass @ z - mass[free] @ plain) / max(mass[free] @ lift, TINY)
        z[free] = plain + multiplier * lift
        sinking = ~floored & (z < lowest)
        rising = floored & (gram @ z + ridge * z - target - multiplier * mass < 0) & (pivots < MAX_PIVOTS)
        if sinking.sum() == len(free):  # Only rounding can do this, since the total is fixed.
            return prior * (total / prior.sum()), np.zeros(len(prior), bool)
        if not sinking.any() and rising.sum() <= len(z) // 100:
            weights = np.maximum(prior + z / norms, FLOOR * prior)
            return weights * (total / weights.sum()), floored
        floored, pivots = (floored | sinking) & ~rising, pivots + 1
