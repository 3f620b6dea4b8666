"""Try the model that the coreset trains. If it is no better than a sample's, choose again, and keep the best."""

from dataclasses import dataclass, replace

import numpy as np

from ..compactors.pool import Instance
from ..numerics.arrays import Array
from ..numerics.parallel import each
from .selection import Choice, Selector

GOOD = 0.03  # A uniform sample's relative excess loss is near parameters / size. This share of it needs no second look.
LEAD = 4  # Nor does a coreset that is this many times better than that, and than every rival.
EASY_SHARES = (0.7, 0.35, 0.15)  # Shares of each class, lowest losses first, to which the choice is then narrowed.


@dataclass(frozen=True)
class BestTrained:
    """Matching phi can fail to give a good model when rows are few, or the loss is not convex.

    A few hard rows then tilt the model, which easy rows do not. So `inner` chooses again among those.
    """

    inner: Selector
    rivals: tuple[Selector, ...]

    def select(self, instance: Instance, size: int) -> Choice:
        rows, first = instance.rows, self.inner.select(instance, size)
        judge = instance.embedding.judge
        if judge is None:
            return first

        def regrets(choices: list[Choice]) -> list[float]:
            return list(each(lambda choice: judge.regret(rows.take(*choice)), choices))

        choices, found, usual = [first], regrets([first]), min(judge.parameters / size, 1)
        if found[0] < GOOD * usual:
            return first
        choices += [rival.select(instance, size) for rival in self.rivals]
        found += regrets(choices[1:])
        if LEAD * found[0] < min(usual, *found[1:]):
            return first
        groups = rows.y if rows.classes else np.zeros(len(rows), np.int8)
        for easy in _easiest(judge.losses(rows), groups, size):
            scale = np.bincount(groups, rows.weights)[groups] / np.bincount(groups, rows.weights * easy)[groups]
            choices.append(self.inner.select(replace(instance, offered=rows.weights * easy * scale), size))
        found += regrets(choices[len(found) :])
        return choices[np.argmin(found)]


def _easiest(losses: Array, groups: Array, size: int) -> list[Array]:
    """Masks of the `EASY_SHARES` of each group, where they leave room to choose `size` rows."""
    ranks = np.empty(len(losses))
    ranks[np.lexsort((losses, groups))] = np.concatenate([np.arange(n) / max(n, 1) for n in np.bincount(groups)])
    return [easy for share in EASY_SHARES if (easy := ranks < share).sum() >= 2 * size]
