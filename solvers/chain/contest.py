"""Where phi is a poor guide, choose several coresets and keep the one that trains the best model."""

from dataclasses import dataclass, replace

import numpy as np

from ..compactors.pool import Instance
from ..numerics.parallel import each
from .selection import Choice, Selector


@dataclass(frozen=True)
class BestTrained:
    """`inner` chooses among all rows, and among each of the embedding's shortlists. Then the `rivals` choose too."""

    inner: Selector
    rivals: tuple[Selector, ...]

    def select(self, instance: Instance, size: int) -> Choice:
        rows = instance.rows
        choices = [self.inner.select(instance, size)]
        for listed in instance.embedding.shortlists(rows, size):
            groups = rows.y if rows.classes else np.zeros(len(rows), np.int8)  # Each class keeps its weight.
            scale = np.bincount(groups, rows.weights)[groups] / np.bincount(groups, rows.weights * listed)[groups]
            choices.append(self.inner.select(replace(instance, offered=rows.weights * listed * scale), size))
        if len(choices) == 1:
            return choices[0]
        choices += [rival.select(instance, size) for rival in self.rivals]
        return choices[np.argmin(list(each(lambda choice: instance.embedding.regret(rows.take(*choice)), choices)))]
