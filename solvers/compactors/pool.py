"""One instance of the problem, and the pool of rows that its compactors pass along."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..data.rows import Rows
from ..data.sampling import inclusion
from ..embeddings.base import Embedding
from ..losses.base import Loss
from ..numerics.arrays import Array
from ..numerics.neighbours import kd_order
from ..queries import Queries
from .effort import Effort


@dataclass(eq=False)
class Instance:
    """The rows to compress, with phi and the scores worked out on first use, and once.

    `offered` holds the weights from which rows are chosen, while the aim stays the total under the rows' own.
    `context` is the data that decides phi, if that is more than `rows`: all that a stream has brought so far.
    """

    rows: Rows
    offered: Array
    size: int
    loss: Loss
    queries: Queries
    effort: Effort
    rng: np.random.Generator
    context: Rows | None = None
    scores: dict[str, Array] = field(default_factory=dict)
    total: Array | None = None  # The true total of phi, once a stage or a score has needed it.
    phi: Embedding | None = None

    @property
    def embedding(self) -> Embedding:
        if self.phi is None:
            self.phi = self.loss.embed(
                self.rows if self.context is None else self.context, self.queries, self.size, self.rng
            )
        return self.phi

    def after(self, index: Array, weights: Array) -> "Instance":
        """What is left to match once these rows are held. They then count negatively."""
        total = None
        if self.total is not None:
            total = self.embedding.add(self.total, self.embedding.total_of(self.rows.take(index, -weights)))
        unmatched = self.rows.weights.copy()
        unmatched[index] -= weights
        offered, whole = self.offered.copy(), self.rows.weights.sum()
        offered[index] = 0
        offered *= max(whole - weights.sum(), 1e-12 * whole) / offered.sum()
        context = self.rows if self.context is None else self.context
        return replace(self, rows=self.rows.weighted(unmatched), offered=offered, context=context, total=total)

    def within(self, index: Array, rng: np.random.Generator) -> "Instance":
        """The same instance on some of its rows."""
        scores = {name: values[index] for name, values in self.scores.items()}
        rows, offered = self.rows.take(index), self.offered[index]
        return replace(self, rows=rows, offered=offered, rng=rng, scores=scores, total=None, phi=self.embedding)


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows still held: positions in the instance's rows, with their present weights.

    A row's chance to stay is in proportion to weight times importance. A pool that is small enough is
    *lifted*: it is in kd order and has `points`, and may have `total_dots`, each point's inner product with
    the true total. The residual's inner product with a point is then its total_dots less that of the pool.
    """

    index: Array
    weights: Array
    importance: Array
    points: Array | None = None
    total_dots: Array | None = None

    def __len__(self) -> int:
        return len(self.index)

    def take(self, at: Array | slice, weights: Array | None = None) -> "Pool":
        points, total_dots = (None if values is None else values[at] for values in (self.points, self.total_dots))
        return Pool(
            self.index[at], self.weights[at] if weights is None else weights, self.importance[at], points, total_dots
        )

    def chances(self, size: int) -> Array:
        """Each row's probability of being among `size` kept."""
        return inclusion(self.weights * self.importance, size)

    def lifted(self, instance: Instance, rng: np.random.Generator) -> "Pool":
        phi = instance.embedding
        points = instance.rows.take(self.index).per_row(lambda block: np.ascontiguousarray(phi.lift(block)), phi.width)
        coordinates = phi.coordinates(points) / self.importance[:, None]
        return replace(self, points=points).take(kd_order(coordinates, rng))

    def known(self) -> tuple[Array, Array]:
        """Points and total_dots, of a pool that has both."""
        assert self.points is not None and self.total_dots is not None
        return self.points, self.total_dots
