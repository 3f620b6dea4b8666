"""Add and drop rows by their exact effect under the best positive weights.

Let G be the Gram matrix of a working set of rows, b their inner products with the true total, and A the inverse
of the members' block of G. The best weights are z = A b. Then

    dropping the member j costs   z_j^2 / A_jj,
    adding the row i gains        r_i^2 / v_i   if r_i > 0,

where r = b - G z, and v_i = G_ii - G_i A G_i' is the part of row i that the members cannot express. A *tableau*
holds -A, G A and G - G A G in one symmetric matrix, and each change is a rank-one *pivot* of it (the sweep operator).
Only its lower triangle is kept.
"""

from dataclasses import dataclass

import numpy as np

from ..numerics.arrays import Array, jit
from ..numerics.parallel import blocks, each
from ..numerics.whitening import inverse_factor, triangular_product

PENDING = 96  # Pivots that are kept as vectors, until one matrix product applies them all.
BAND = 128  # Rows or columns in one matrix product.
BATCH = 8  # One in this many rows is added before as many are dropped. Single exchanges would stall sooner.
QUIET_SHARE = 0.25  # The last part of a search has no noise.


@dataclass(frozen=True, eq=False)
class Quadratic:
    """Minimise the energy z.(gram z) - 2 dots.z over z >= 0, with mass.z = total."""

    gram: Array
    dots: Array
    mass: Array
    total: float

    def best_weights(self, root: Array) -> Array:
        """The optimum over the first rows, whatever its signs. The inverse of their Gram matrix is root @ root.T."""
        mass, dots = self.mass[: len(root)], self.dots[: len(root)]
        free, along = (root @ (root.T @ vector) for vector in (dots, mass))
        return free + along * ((self.total - mass @ free) / (mass @ along))

    def exchanged(self, weights: Array, size: int, pivots: int, goal: float, noise: Array) -> Array:
        """Better weights than those of the first rows, of which at most `size` are positive.

        The search ends after about `pivots` changes, or once a full set of rows has an energy below `goal`.
        Early on, each cost of dropping is multiplied by exp of some `noise`, which is longer than the rows.
        For n rows it takes O(n^2 (size + pivots)) time.
        """
        held = len(weights)
        root = inverse_factor(self.gram[:held, :held])
        tableau = _tableau(self.gram, root)

        def swept(vector: Array) -> Array:
            return np.r_[root @ (root.T @ vector[:held]), vector[held:] - tableau[held:, :held] @ vector[:held]]

        # The fixed total is one more pivot, whose own row is never needed again.
        dots, along = swept(self.dots), swept(self.mass)
        reach = self.mass[:held] @ along[:held]
        multiplier = (self.total - self.mass[:held] @ dots[:held]) / reach
        values = dots + multiplier * along
        energy = multiplier * self.total - self.dots[:held] @ values[:held]
        weights = np.r_[weights, np.zeros(len(values) - held)]
        return _search(tableau, values, weights, along, -1 / reach, size, pivots, goal - energy, noise)


def _tableau(gram: Array, root: Array) -> Array:
    held, tableau = len(root), np.zeros_like(gram)
    expressed = triangular_product(gram[held:, :held], root, upper=True)

    def members() -> None:
        for band in blocks(held, BAND):
            tableau[band, : band.stop] = -root[band, band.start :] @ root[: band.stop, band.start :].T

    def others() -> None:
        np.subtract(gram[held:, held:], expressed @ expressed.T, out=tableau[held:, held:])
        tableau[held:, :held] = triangular_product(expressed, root.T, upper=False)

    list(each(lambda fill: fill(), [members, others]))
    return tableau


@jit
def _search(
    tableau: Array,
    values: Array,
    weights: Array,
    vector: Array,
    factor: float,
    size: int,
    pivots: int,
    goal: float,
    noise: Array,
) -> Array:
    """`values` holds z for members and r for the others. One pivot, of this vector and factor, is pending."""
    n = len(values)
    vectors, factors, pending = np.zeros((PENDING, n)), np.zeros(PENDING), 1
    vectors[0], factors[0] = vector, factor
    diagonal = np.diag(tableau) - factor * vector * vector
    member, luck = weights > 0, np.ones(n)
    barred = np.zeros(n, np.int64)  # The step until which a dropped row may not return, or it often would at once.
    count, energy, adding = member.sum(), 0.0, True
    best, least = weights.copy(), np.inf
    for done in range(4 * (pivots + size)):
        row = _first_to_reach_zero(weights, values, member)
        if row < 0 and count <= size:
            if energy < least:
                best[:], least = weights, energy
            if count == size and (done >= pivots or energy < goal):
                break
            if not adding:
                start = done * 7919 % (len(noise) - n)
                luck[:] = np.exp(noise[start : start + n] * max(0.0, 1 - QUIET_SHARE - done / pivots))
            adding = True
        if row < 0 and adding:
            row = _best_to_add(values, diagonal, member, barred, done) if count <= size + size // BATCH else -1
            if row < 0 and count <= size:
                row = _best_to_add(values, diagonal, member, barred, 2**62)
                if row < 0:
                    break
            adding = row >= 0
        if row < 0:
            row = _cheapest(values, diagonal, member, luck)
            barred[row] = done + 2 + 2 * (size // BATCH) if done < (1 - QUIET_SHARE) * pivots else 0
        if pending == PENDING:
            _apply(tableau, vectors, factors)
            pending = 0
        energy -= values[row] ** 2 / diagonal[row]
        _pivot(tableau, values, diagonal, vectors, factors, pending, row, -1.0 if member[row] else 1.0)
        count += -1 if member[row] else 1
        member[row], weights[row], pending = not member[row], 0.0, pending + 1
    return best


@jit
def _first_to_reach_zero(weights: Array, values: Array, member: Array) -> int:
    """Move the weights towards the members' optimum while all stay positive. Return the row that stops them, or -1."""
    row, share = -1, 1.0
    for i in range(len(values)):
        if member[i] and values[i] <= 0 and weights[i] <= share * (weights[i] - values[i]):
            row, share = i, weights[i] / max(weights[i] - values[i], 1e-300)
    for i in range(len(values)):
        weights[i] = max(weights[i] + share * (values[i] - weights[i]), 0.0) if member[i] else 0.0
    return row


@jit
def _best_to_add(values: Array, diagonal: Array, member: Array, barred: Array, step: int) -> int:
    row, most = -1, 0.0
    for i in range(len(values)):
        better = values[i] * abs(values[i]) > most * abs(diagonal[i])
        if better and diagonal[i] > 0 and not member[i] and barred[i] <= step:
            row, most = i, values[i] ** 2 / diagonal[i]
    return row


@jit
def _cheapest(values: Array, diagonal: Array, member: Array, luck: Array) -> int:
    row, least = -1, 0.0
    for i in range(len(values)):
        if member[i] and (row < 0 or luck[i] * values[i] ** 2 < -least * diagonal[i]):
            row, least = i, luck[i] * values[i] ** 2 / max(-diagonal[i], 1e-300)
    return row


@jit
def _pivot(
    tableau: Array, values: Array, diagonal: Array, vectors: Array, factors: Array, pending: int, row: int, sign: float
) -> None:
    """Add the row if `sign` is 1, and drop it if -1. The true tableau is `tableau` less the pending products.

    The row's own entries are written out at once, since as a product they would cancel.
    """
    column = vectors[pending]
    column[:row], column[row:] = tableau[row, :row], tableau[row:, row]
    if pending:
        column -= (vectors[:pending, row] * factors[:pending]) @ vectors[:pending]
    inverse, value = 1 / diagonal[row], values[row]
    for i in range(len(values)):
        values[i] -= column[i] * (value * inverse)
        diagonal[i] -= column[i] * (column[i] * inverse)
    for i in range(len(values)):
        tableau[max(row, i), min(row, i)] = sign * inverse * column[i]
    values[row], diagonal[row], factors[pending] = sign * value * inverse, -inverse, inverse
    vectors[: pending + 1, row] = 0


@jit
def _apply(tableau: Array, vectors: Array, factors: Array) -> None:
    """Subtract the pending products, a band of rows at a time so that it stays in cache."""
    columns = np.ascontiguousarray(vectors.T)
    scaled = columns * factors
    for top in range(0, len(tableau), BAND):
        band = scaled[top : top + BAND] @ columns[: top + BAND].T
        for i in range(len(band)):
            row, change = tableau[top + i], band[i]
            for j in range(len(change)):
                row[j] -= change[j]
