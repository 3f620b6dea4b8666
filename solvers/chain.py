"""The chain of compactors. Every method, from uniform sampling to the hybrid, is one configuration of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from . import checks
from .arrays import Array
from .compactors.base import Compactor
from .compactors.discrepancy import Discrepancy
from .compactors.sensitivity import Sensitivity, Uniform
from .effort import EFFORTS, REWEIGHTING_EFFORTS, Effort
from .problem import Pool, Problem
from .residual import true_total
from .reweight import reweighted
from .swaps import swapped

LEAST_POOL = 256  # Even the smallest coreset chooses among this many rows; it costs next to nothing.
MOST_POOL = 2**14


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

    def importance(self, problem: Problem) -> Array | None:
        """The scores of the first compactor that has any."""
        every = [compactor.importance(problem) for compactor in self.compactors]
        return next((scores for scores in every if scores is not None), None)

    def steps(self, problem: Problem, pool: Pool, size: int) -> Iterator[Pool]:
        """The pool after each step. The last has `size` rows."""
        rng, effort = problem.rng, problem.effort
        room = max(min(effort.pool * size, MOST_POOL), 2 * size, LEAST_POOL) if self.balances else size
        if self.opening is not None and len(pool) > room:
            pool = self.opening.compact(pool, room, problem, rng)
            yield pool
        sizes = [size << level for level in range(((len(pool) - 1) // size).bit_length())][::-1]
        schedule = self.schedule or self.compactors
        candidates = None
        for number, target in enumerate(sizes if self.schedule else sizes[-1:]):
            if self.balances and candidates is None and len(pool) <= room:
                candidates = pool = self._aimed(problem, pool, size)
            if not self.residual:
                pool = replace(pool, pull=None)
            pool = schedule[(number - len(sizes)) % len(schedule)].compact(pool, target, problem, rng)
            yield pool
        if candidates is None:
            return
        if (importance := self.importance(problem)) is not None:
            candidates = replace(candidates, importance=importance[candidates.index])
        if self.swaps:
            pool = swapped(problem.embedding, candidates, pool, effort, rng)
            yield pool
        if self.reweight:
            yield reweighted(problem.embedding, candidates, pool, effort)

    def _aimed(self, problem: Problem, pool: Pool, size: int) -> Pool:
        """The pool, lifted, and with each point's pull towards the true total if a step will use it."""
        pool = pool.lifted(problem, problem.rng)
        if not self.aims:
            return pool
        assert pool.points is not None
        total = true_total(problem, max(problem.effort.witnesses * size, 4 * len(pool)))
        return replace(pool, pull=problem.embedding.project(total, pool.points))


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
