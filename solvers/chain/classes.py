"""Keep every class, and the total weight."""

from dataclasses import dataclass

import numpy as np

from ..compactors.pool import Instance
from .method import Chain
from .selection import Choice, Selector, together

SAFE = 30  # A class that expects this many rows is lost with a chance of about 1e-13.


@dataclass(frozen=True)
class KeepingClasses:
    """Reserve a row of each class that chance could lose, if the size has room for all, and let `inner` do the rest."""

    chain: Chain
    inner: Selector

    def select(self, instance: Instance, size: int) -> Choice:
        weights = instance.rows.weights
        equal = self.chain.importance(instance) is None and not self.chain.reweight and weights.min() == weights.max()
        reserved = self._reserved(instance, size, equal=equal)
        choices = [reserved]
        if len(reserved[0]) < size:
            rest = instance.after(*reserved) if len(reserved[0]) else instance
            choices.append(self.inner.select(rest, size - len(reserved[0])))
        index, chosen = together(choices)
        return index, np.full(size, weights.sum() / size) if equal else chosen * (weights.sum() / chosen.sum())

    def _reserved(self, instance: Instance, size: int, *, equal: bool) -> Choice:
        """Each row gets an even share of its class's weight or, if `equal`, the weight of every other row."""
        rows, index, weights = instance.rows, [], []
        mass = rows.class_totals(rows.weights) if rows.classes else np.empty(0)
        if 1 < np.count_nonzero(mass) <= size:
            chances = self.chain.chances(instance, size)
            expected = rows.class_totals(chances)
            for label in np.flatnonzero((mass > 0) & (expected < SAFE)):
                members = np.flatnonzero(rows.y == label)
                likeliest = members[chances[members].argmax()]
                if chances[likeliest] >= 1:  # Sampling would keep it, but reweighting might not.
                    index.append(likeliest)
                    weights.append(instance.offered[likeliest])
                else:
                    index.append(instance.rng.choice(members, p=chances[members] / chances[members].sum()))
                    weights.append(mass[label] / (expected[label] if equal else max(expected[label], 1)))
        return np.array(index, np.intp), np.array(weights)
