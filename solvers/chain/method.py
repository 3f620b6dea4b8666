"""The chain of compactors. Every method, from uniform sampling to the hybrid, is one configuration of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..compactors.base import Compactor
from ..compactors.discrepancy import Discrepancy
from ..compactors.effort import EFFORTS, REWEIGHTING_EFFORTS, Effort
from ..compactors.pool import Instance, Pool
from ..compactors.sensitivity import Sensitivity, Uniform
from ..data import checks
from ..data.sampling import inclusion
from ..numerics.arrays import Array
from .stages import Cut, Halve, Reweight, Stage, State, Swap

MOST_POOL = 2**15
POOL_VALUES = 2**19 * 5 // 4  # Numbers that a pool may hold, for each candidate that the effort allows for a place.


@dataclass(frozen=True, kw_only=True)
class Chain:
    """Compactors that take turns to halve the rows, then swaps, then reweighting.

    opening: cuts all rows down to a pool of a few times the size in one step, or to the size itself
        if there is no schedule. Without it, the schedule does every halving.
    schedule: the compactors that take turns. It repeats, and its last entry makes the last step.
    residual: each discrepancy step cancels the error of all steps before it, not just its own.
    swaps: exchange members for other rows of the pool while the error falls.
    reweight: solve for the best positive weights at the end.
    merge_duplicates: first turn identical rows into one.
    """

    opening: Compactor | None = None
    schedule: tuple[Compactor, ...] = ()
    residual: bool = False
    swaps: bool = False
    reweight: bool = False
    merge_duplicates: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "schedule", tuple(self.schedule))
        if not self.compactors:
            raise ValueError("method: a Chain needs an opening or a schedule")
        for compactor in self.compactors:
            if not isinstance(compactor, Compactor) or isinstance(compactor, type):
                raise ValueError(f"method: a Chain takes compactors such as Discrepancy(), got {compactor!r}")
        if self.opening is not None and self.opening.balances:
            raise ValueError("method: a Chain's opening must sample; put Discrepancy in its schedule")

    @property
    def compactors(self) -> tuple[Compactor, ...]:
        return self.schedule if self.opening is None else (self.opening, *self.schedule)

    @property
    def aims(self) -> bool:
        """Whether any step needs the true total."""
        return self.residual or self.swaps or self.reweight

    @property
    def balances(self) -> bool:
        """Whether any step works on phi."""
        return self.aims or any(compactor.balances for compactor in self.schedule)

    def budget(self, effort: str) -> Effort:
        return (REWEIGHTING_EFFORTS if self.reweight else EFFORTS)[effort]

    def importance(self, instance: Instance) -> Array | None:
        """The scores of the first compactor that has any. All are worked out now, so that cells can share them."""
        every = [compactor.importance(instance) for compactor in self.compactors]
        return next((scores for scores in every if scores is not None), None)

    def chances(self, instance: Instance, size: int) -> Array:
        """Each row's probability of being among `size` rows sampled by that importance."""
        importance = self.importance(instance)
        return inclusion(instance.offered * (1 if importance is None else importance), size, overwrite=True)

    def stages(self, instance: Instance, size: int) -> list[Stage]:
        effort, schedule = instance.effort, self.schedule or self.compactors
        room = size
        if self.balances:
            most = min(MOST_POOL, max(POOL_VALUES * effort.pool // instance.embedding.width, 3 * size))
            room = max(min(max(effort.pool * size, effort.least_pool), most), 2 * size)
        witnesses = effort.witnesses * size if self.aims else 0
        stages: list[Stage] = []
        if self.opening is not None:
            stages.append(Cut(self.opening, room))
        stages.append(Halve(schedule, size, room, witnesses, self.residual, self.importance(instance)))
        if self.swaps and effort.rounds:
            stages.append(Swap())
        if self.reweight:
            stages.append(Reweight())
        return stages

    def steps(self, instance: Instance, pool: Pool, size: int) -> Iterator[Pool]:
        """The rows held after each step. The last has `size` rows."""
        state = State(pool)
        for stage in self.stages(instance, size):
            for after in stage.run(instance, state):
                state = after
                yield state.held


PRESETS = {
    "uniform": Chain(opening=Uniform()),
    "sensitivity": Chain(opening=Sensitivity()),
    "discrepancy": Chain(opening=Uniform(), schedule=(Discrepancy(),), residual=True, swaps=True),
    "hybrid": Chain(
        opening=Sensitivity("phi"),
        schedule=(Sensitivity("phi"), Discrepancy()),
        residual=True,
        swaps=True,
        reweight=True,
        merge_duplicates=True,
    ),
}


def as_chain(method: Any) -> Chain:
    if isinstance(method, Chain):
        return method
    checks.one_of("method", method, PRESETS)
    return PRESETS[method]
