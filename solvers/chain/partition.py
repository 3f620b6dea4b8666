"""Choose a large coreset cell by cell, so that time is linear in its size."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..compactors.pool import Instance
from ..compactors.total import true_total
from ..data.cells import dealt, split
from ..numerics.arrays import Array
from ..numerics.parallel import each
from ..refine.weights import reweighted
from .method import Chain
from .selection import Choice, Selector, together

MANY_CELLS = 8  # Past this many, each cell is so compact that halving its quota costs little accuracy.
LEAST_CELL = 256
FEW_CELLS = 4
LONG = 12  # With more rows than this for each one kept, a total for each cell would cost more than all else.
OUTSTANDING = 0.25  # A row with this chance of being kept is too much of its kind for other rows to stand in for it.


@dataclass(frozen=True)
class InCells:
    """Cut the rows into cells, each with its share of the size, and let `inner` choose in each.

    The cells are those of a kd tree, and each aims at its own total. But when a long table is cut into few cells
    for training, they are dealt at random and aim at shares of the whole total, which saves a pass over it.

    A chain that reweights then does so once more, for all cells at once against the whole total. A kernel does
    not, since that would cost a pass over all rows for each member, and far cells have little to give each other.
    """

    chain: Chain
    inner: Selector

    def select(self, instance: Instance, size: int) -> Choice:
        effort = instance.effort
        many = size > MANY_CELLS * max(effort.cell, 2 * LEAST_CELL)
        if not self.chain.balances or size <= effort.whole * instance.embedding.cell(effort.cell):
            return self.inner.select(instance, size)
        phi, chances = instance.embedding, self.chain.chances(instance, size)
        most = phi.cell(max(effort.cell // 2, LEAST_CELL) if many else effort.cell)
        within: Callable[[Array, np.random.Generator], Instance] = instance.within
        if phi.judge and instance.total is not None and size <= FEW_CELLS * most and len(chances) > LONG * size:
            cells, within = dealt(chances, most, instance.rng), _sharing_the_total(instance, chances >= OUTSTANDING)
        else:
            cells = split(instance.rows, chances, most)
        rngs, joins = instance.rng.spawn(len(cells)), self.chain.reweight and phi.finite

        def in_cell(number: int) -> tuple[Choice, Array | float]:
            cell, quota = cells[number]
            part = within(cell, rngs[number])
            index, weights = self.inner.select(part, quota)
            return (cell[index], weights), true_total(part, 0) if joins else 0.0

        choices, total = [], np.zeros(())
        for choice, subtotal in each(in_cell, range(len(cells))):
            choices.append(choice)
            total = total + subtotal
        index, weights = together(choices)
        return index, reweighted(phi, instance.rows.take(index, weights), total, effort.steps) if joins else weights


def _sharing_the_total(instance: Instance, outstanding: Array) -> Callable[[Array, np.random.Generator], Instance]:
    """A random cell's instance. It aims at its own outstanding rows, and at its share by weight of all others."""
    rows, phi = instance.rows, instance.embedding

    def total_of(index: Array) -> Array | float:
        return phi.total_of(rows.take(index, instance.offered[index])) if len(index) else 0.0

    rest = true_total(instance, 0) - total_of(np.flatnonzero(outstanding))
    mass = instance.offered[~outstanding].sum()

    def within(cell: Array, rng: np.random.Generator) -> Instance:
        share = instance.offered[cell] @ ~outstanding[cell] / mass
        return replace(instance.within(cell, rng), total=share * rest + total_of(cell[outstanding[cell]]))

    return within
