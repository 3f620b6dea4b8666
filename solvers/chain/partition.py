"""Choose a large coreset cell by cell, so that time is linear in its size."""

from dataclasses import dataclass

from ..compactors.pool import Instance
from ..data.cells import split
from ..numerics.parallel import each
from .method import Chain
from .selection import Choice, Selector, together

MANY_CELLS = 8  # Past this many, each cell is so compact that halving its quota costs little accuracy.


@dataclass(frozen=True)
class InCells:
    """Cut the rows into the cells of a kd tree, each with its share of the size, and let `inner` choose in each."""

    chain: Chain
    inner: Selector

    def select(self, instance: Instance, size: int) -> Choice:
        usual = instance.effort.cell // (2 if size > MANY_CELLS * instance.effort.cell else 1)
        if not self.chain.balances or size <= instance.embedding.cell(usual):
            return self.inner.select(instance, size)
        cells = split(instance.rows, self.chain.chances(instance, size), instance.embedding.cell(usual))
        rngs = instance.rng.spawn(len(cells))

        def in_cell(number: int) -> Choice:
            cell, quota = cells[number]
            index, weights = self.inner.select(instance.within(cell, rngs[number]), quota)
            return cell[index], weights

        return together(list(each(in_cell, range(len(cells)))))
