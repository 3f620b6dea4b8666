"""The stages of a chain. Each takes the rows held so far, and yields them again after each of its steps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

from ..compactors.base import Compactor
from ..compactors.pool import Instance, Pool
from ..compactors.total import true_total
from ..numerics.arrays import Array
from ..refine.exchange import refined
from ..refine.swaps import swapped


@dataclass(frozen=True)
class State:
    """The rows held, and the lifted pool that they were chosen from, once there is one."""

    held: Pool
    candidates: Pool | None = None


class Stage(Protocol):
    def run(self, instance: Instance, state: State) -> Iterator[State]: ...


@dataclass(frozen=True)
class Cut:
    """Compact straight to `size` rows."""

    compactor: Compactor
    size: int

    def run(self, instance: Instance, state: State) -> Iterator[State]:
        if len(state.held) > self.size:
            yield replace(state, held=self.compactor.compact(state.held, self.size, instance, instance.rng))


@dataclass(frozen=True)
class Halve:
    """Compactors take turns to halve the rows, down to `size`. The last of them makes the last step.

    The first pool of at most `room` rows is lifted, and becomes the candidates. With `witnesses`, it also
    learns the true total, at which the halvings aim if `residual` is set.
    """

    schedule: tuple[Compactor, ...]
    size: int
    room: int
    witnesses: int
    residual: bool
    importance: Array | None  # Of all rows. It sets the weight at which a candidate would enter.

    def run(self, instance: Instance, state: State) -> Iterator[State]:
        held, candidates = state.held, state.candidates
        for level in reversed(range(((len(held) - 1) // self.size).bit_length())):
            if candidates is None and len(held) <= self.room:
                candidates = held = aimed(instance, held, self.witnesses)
                if self.importance is not None:
                    candidates = replace(held, importance=self.importance[held.index])
            if not self.residual:
                held = replace(held, total_dots=None)
            compactor = self.schedule[-(level + 1) % len(self.schedule)]
            held = compactor.compact(held, self.size << level, instance, instance.rng)
            yield State(held, candidates)


def aimed(instance: Instance, pool: Pool, witnesses: int) -> Pool:
    """The pool, lifted. With any `witnesses`, it also has each point's inner product with the true total."""
    pool = pool.lifted(instance, instance.rng)
    if not witnesses:
        return pool
    assert pool.points is not None
    total = true_total(instance, max(witnesses, 4 * len(pool)))
    return replace(pool, total_dots=instance.embedding.project(total, pool.points))


@dataclass(frozen=True)
class Swap:
    """Exchange members for other candidates, at the weights that sampling gives."""

    def run(self, instance: Instance, state: State) -> Iterator[State]:
        if state.candidates is not None:
            held = swapped(instance.embedding, state.candidates, state.held, instance.effort, instance.rng)
            yield replace(state, held=held)


@dataclass(frozen=True)
class Reweight:
    """Choose the members again, for their best positive weights, and feed the worst queries back."""

    def run(self, instance: Instance, state: State) -> Iterator[State]:
        rows, phi, rng, pool = instance.rows, instance.embedding, instance.rng, state.candidates
        if pool is None or instance.total is None:
            return

        def feedback(members: Array, weights: Array) -> tuple[Array, Array] | None:
            if len(rows) > instance.effort.survey:  # The search would cost more than all else.
                return None
            coordinates = phi.feedback(rows, rows.take(pool.index[members], weights), rng)
            if coordinates is None:
                return None
            return rows.take(pool.index).per_row(coordinates), rows.summed(
                lambda part: part.weights @ coordinates(part)
            )

        yield replace(state, held=refined(phi, pool, state.held, instance.total, instance.effort, rng, feedback))
