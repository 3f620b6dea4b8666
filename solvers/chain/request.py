"""A checked request for a coreset. `compress`, a sketch's compactions and its merges all run one."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..compactors.effort import EFFORTS
from ..compactors.pool import Instance
from ..compactors.sensitivity import Sensitivity, Uniform
from ..data import checks
from ..data.rows import Rows
from ..losses.base import Loss, as_loss
from ..numerics.arrays import Array
from ..queries import Queries, as_queries
from . import duplicates
from .classes import KeepingClasses
from .contest import BestTrained
from .method import Chain, as_chain
from .partition import InCells
from .selection import Selector, Staged


@runtime_checkable
class Selecting(Protocol):
    """A loss that has its own way to choose rows, for some requests."""

    def selector(self, request: "Request") -> Selector | None: ...


@dataclass(frozen=True)
class Request:
    """`final` says that the rows will be used as they are, and not compressed further."""

    size: int
    loss: Loss
    chain: Chain
    queries: Queries
    effort: str
    seed: int
    final: bool = True

    @staticmethod
    def of(size: Any, loss: Any, method: Any, queries: Any, effort: Any, seed: Any) -> "Request":
        checks.one_of("effort", effort, EFFORTS)
        size, seed = checks.whole("size", size, 1), checks.whole("seed", seed, 0)
        return Request(size, as_loss(loss), as_chain(method), as_queries(queries), effort, seed)

    def instance(self, rows: Rows, rng: np.random.Generator, context: Rows | None = None) -> Instance:
        loss = self.loss.settled(rows if context is None else context)
        loss.check(rows, self.queries)
        if rows.is_sparse and self.queries is None:  # Then no query names a column, and empty ones can go.
            used = np.unique(np.r_[0, (rows if context is None else context).X.indices])  # type: ignore[attr-defined]
            rows, context = rows.with_columns(used), context and context.with_columns(used)
        if self.chain.merge_duplicates and len(rows) > self.size:
            rows = duplicates.merged(rows, self.size, rng)
        return Instance(rows, rows.weights, self.size, loss, self.queries, self.chain.budget(self.effort), rng, context)

    def selector(self) -> Selector:
        if isinstance(self.loss, Selecting) and (own := self.loss.selector(self)) is not None:
            return own
        if not (self.final and self.chain.aims):
            return _wrapped(self.chain)
        # Only a chain that reweights may end with the unequal weights of importance sampling.
        samplers = (Uniform(), Sensitivity("phi")) if self.chain.reweight else (Uniform(),)
        return BestTrained(_wrapped(self.chain), tuple(_wrapped(Chain(opening=sampler)) for sampler in samplers))

    def run(self, rows: Rows, rng: np.random.Generator, context: Rows | None = None) -> tuple[Array, Array]:
        """Positions in the rows' source, in rising order, and their weights."""
        instance = self.instance(rows, rng, context)
        if len(instance.rows) <= self.size:
            return instance.rows.positions.astype(np.int64), instance.rows.weights.copy()
        index, weights = self.selector().select(instance, self.size)
        order = np.argsort(index)
        return instance.rows.take(index[order]).positions.astype(np.int64), weights[order]


def _wrapped(chain: Chain) -> Selector:
    return KeepingClasses(chain, InCells(chain, Staged(chain)))
