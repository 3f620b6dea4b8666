"""One compression task, and the pool of rows that its compactors pass along."""

from dataclasses import dataclass, field, replace

import numpy as np

from .arrays import Array
from .effort import Effort
from .embeddings.base import Embedding
from .losses.base import Loss
from .neighbours import kd_order
from .queries import Queries
from .rows import Rows
from .sampling import inclusion


@dataclass(eq=False)
class Problem:
    """The rows to compress, with phi and the scores worked out on first use, and once.

    `context` is the data that decides phi, if that is more than `rows`: all that a stream has brought so far.
    """

    rows: Rows
    loss: Loss
    queries: Queries
    effort: Effort
    rng: np.random.Generator
    context: Rows | None = None
    scores: dict[str, Array] = field(default_factory=dict)
    total: Array | None = None  # The true total of phi, if computing the scores gave it.
    phi: Embedding | None = None

    @property
    def embedding(self) -> Embedding:
        if self.phi is None:
            self.phi = self.loss.embed(self.rows if self.context is None else self.context, self.queries, self.rng)
        return self.phi

    def after(self, index: Array, weights: Array) -> "Problem":
        """What is left to match once these rows are held. They then count negatively."""
        total = None if self.total is None else self.total - self.embedding.total_of(self.rows.take(index, weights))
        owed = self.rows.weights.copy()
        owed[index] -= weights
        context = self.rows if self.context is None else self.context
        return replace(self, rows=self.rows.weighted(owed), context=context, total=total)

    def within(self, index: Array, rng: np.random.Generator) -> "Problem":
        """The same problem on some of its rows."""
        scores = {name: values[index] for name, values in self.scores.items()}
        return replace(self, rows=self.rows.take(index), rng=rng, scores=scores, total=None, phi=self.embedding)


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows still held: positions in the problem's rows, with their present weights.

    A row's chance to stay is in proportion to weight times importance. A pool that is small enough is
    *lifted*: it is in kd order and has `points`, and may have `pull`, each point's inner product with
    the true total. The residual's inner product with a point is then its pull less that of the pool.
    """

    index: Array
    weights: Array
    importance: Array
    points: Array | None = None
    pull: Array | None = None

    def __len__(self) -> int:
        return len(self.index)

    def take(self, at: Array | slice, weights: Array | None = None) -> "Pool":
        points, pull = (None if values is None else values[at] for values in (self.points, self.pull))
        return Pool(self.index[at], self.weights[at] if weights is None else weights, self.importance[at], points, pull)

    def chances(self, size: int) -> Array:
        """Each row's probability of being among `size` kept."""
        return inclusion(self.weights * self.importance, size)

    def lifted(self, problem: Problem, rng: np.random.Generator) -> "Pool":
        phi = problem.embedding
        points = problem.rows.take(self.index).per_row(lambda block: np.ascontiguousarray(phi.lift(block)), phi.width)
        coordinates = phi.coordinates(points) / self.importance[:, None]
        return replace(self, points=points).take(kd_order(coordinates, rng))

    def known(self) -> tuple[Array, Array]:
        """Points and pull, of a pool that has both."""
        assert self.points is not None and self.pull is not None
        return self.points, self.pull
