"""Choose a large coreset cell by cell, so that time is linear in its size."""

from dataclasses import dataclass

from ..compactors.pool import Instance
from ..compactors.total import true_total
from ..data.cells import split
from ..numerics.arrays import Array
from ..numerics.parallel import each
from ..refine.weights import reweighted
from .method import Chain
from .selection import Choice, Selector, together

MANY_CELLS = 8  # Past this many, each cell is so compact that halving its quota costs little accuracy.


@dataclass(frozen=True)
class InCells:
    """Cut the rows into the cells of a kd tree, each with its share of the size, and let `inner` choose in each.

    A chain that reweights then does so once more, for all cells at once against the whole total. A kernel does
    not, since that would cost a pass over all rows for each member, and far cells have little to give each other.
    """

    chain: Chain
    inner: Selector

    def select(self, instance: Instance, size: int) -> Choice:
        usual = instance.effort.cell // (2 if size > MANY_CELLS * instance.effort.cell else 1)
        if not self.chain.balances or size <= instance.effort.whole * instance.embedding.cell(usual):
            return self.inner.select(instance, size)
        cells = split(instance.rows, self.chain.chances(instance, size), instance.embedding.cell(usual))
        phi, rngs = instance.embedding, instance.rng.spawn(len(cells))

        def in_cell(number: int) -> tuple[Choice, Array | None]:
            cell, quota = cells[number]
            part = instance.within(cell, rngs[number])
            index, weights = self.inner.select(part, quota)
            joins = self.chain.reweight and phi.finite
            return (cell[index], weights), true_total(part, 0) if joins else None

        choices, total = [], None
        for choice, subtotal in each(in_cell, range(len(cells))):
            choices.append(choice)
            total = subtotal if total is None else total + subtotal
        index, weights = together(choices)
        if total is None:
            return index, weights
        return index, reweighted(phi, instance.rows.take(index, weights), total, instance.effort.steps)
