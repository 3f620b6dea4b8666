"""What a loss must say, and what it may add."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from ..data.rows import Rows
from ..data.sampling import subsample
from ..embeddings.anchored import Anchored
from ..embeddings.anchors import Anchors, SampleFit
from ..embeddings.base import Embedding
from ..embeddings.differences import score_form
from ..embeddings.features import Features
from ..embeddings.fitting import Smooth
from ..embeddings.opaque import around_optimum
from ..numerics.arrays import Array
from ..numerics.linalg import with_intercept
from ..queries import Ball, PilotBall, Queries, Region
from ..search import Climbers, Gap

QUERIES = (
    768,
    1536,
)  # The fewest and the most queries that stand in for a region. Fewer than the size would be overfitted.
SAMPLED_SLACK = 1e-7
FEEDBACK_STARTS, FEEDBACK_ROUNDS = 128, ((32, 3),)  # The search whose worst queries are fed back.
LISTED_SLACK = 1e-9  # Listed queries leave nothing unseen but float32 rounding.
CONTROLS = 96  # Of the sampled queries, those that are totalled over all rows, however many there are.


class Loss(ABC):
    """A loss f(x, q) of a row x and a query q, which is a flat vector.

    A subclass needs only `values`, and `target` if it reads y. Everything else makes it faster or better.
    """

    target: ClassVar[str] = "none"  # "number": y arrives as floats. "class": as codes 0..K-1, in the labels' order.
    score: ClassVar[str] = "phi"  # The sensitivity score that the literature uses for this loss.
    # Whether X keeps one column for each of the user's, with NaN where a number is missing and a code for each level.
    as_given: ClassVar[bool] = False
    takes_sparse: ClassVar[bool] = False  # Whether X may be a CSR array.

    @abstractmethod
    def values(self, X: Array, y: Array, queries: Array) -> Array:
        """The matrix f(x_i, q_j)."""

    def query_width(self, d: int, classes: int) -> int:
        """The length of a query: by default a point, or (w, b) if there is a target."""
        return d + (self.target != "none")

    def gradient(self, X: Array, y: Array, weights: Array, queries: Array) -> Array:
        """The gradient of sum w_i f(x_i, q) at each query. By default, central differences."""

        def at(query: Array) -> Array:
            steps = 1e-5 * (1 + np.abs(query))
            ahead, behind = (self.values(X, y, query + side * np.diag(steps)) for side in (1, -1))
            return weights @ (ahead - behind) / (2 * steps)

        return np.stack([at(query) for query in queries])

    def design(self, rows: Rows) -> Array:
        """The matrix whose leverage scores measure the rows' importance."""
        has_intercept = self.target != "none" and self.query_width(rows.width, rows.classes) % (rows.width + 1) == 0
        return with_intercept(rows.X) if has_intercept else rows.X

    def settled(self, rows: Rows) -> "Loss":
        """This loss with any parameter that the data decides filled in."""
        return self

    @property
    def is_settled(self) -> bool:
        """Whether no parameter is left for the data to decide."""
        return True

    def check(self, rows: Rows, queries: Queries) -> None:
        """Refuse rows that this loss cannot take, and queries of another length, even if no step would read them."""
        if rows.is_sparse and not self.takes_sparse:
            raise ValueError(f"X is sparse, which only linear models take: pass X.toarray() for {type(self).__name__}")
        width = self.query_width(rows.width, rows.classes)
        given = queries.center if isinstance(queries, Ball) else queries
        if isinstance(given, np.ndarray) and given.shape[-1] != width:
            classes = f" and {rows.classes} classes" if rows.classes else ""
            raise ValueError(
                f"queries must have {width} coordinates for {type(self).__name__} with {rows.width} columns{classes}, "
                f"got {given.shape[-1]}"
            )

    def linear_form(self, rows: Rows) -> Smooth | None:
        """The loss as a function of the score w.x + b, if it is one. By default its values are tried."""
        if self.target == "none" or self.query_width(rows.width, rows.classes) != rows.width + 1:
            return None
        return score_form(self.values, rows)

    @property
    def has_optimum(self) -> bool:
        """Whether the loss is one to be minimised."""
        return self.target != "none" or type(self).optimum is not Loss.optimum

    def optimum(self, rows: Rows, rng: np.random.Generator) -> Array:
        """The best query, or a local optimum."""
        if self.target == "none":
            raise ValueError(f"PilotBall and fit need a loss that can be fitted, which {type(self).__name__} is not")
        form = self.linear_form(rows)
        return self.default_regions(rows, rng)[0].centers[0] if form is None else SampleFit(form, rows, rng).optimum()

    def default_regions(self, rows: Rows, rng: np.random.Generator) -> list[Region]:
        """The queries that matter when the user names none: with a target, the models near the best."""
        if self.target == "none":
            return self.regions(rows, Ball(1.0), rng)
        if (form := self.linear_form(rows)) is not None:
            return Anchors(form, rows, rng).regions()
        return [around_optimum(self.values, self.query_width(rows.width, rows.classes), rows, rng)]

    def regions(self, rows: Rows, queries: Queries, rng: np.random.Generator) -> list[Region]:
        if queries is None:
            return self.default_regions(rows, rng)
        if isinstance(queries, PilotBall):
            return [Region(self.optimum(rows, np.random.default_rng(0))[None], queries.radius)]
        if isinstance(queries, Ball):
            origin = np.zeros(self.query_width(rows.width, rows.classes))
            return [Region((origin if queries.center is None else queries.center)[None], queries.radius)]
        return [Region(queries)]

    def embed(self, rows: Rows, queries: Queries, size: int, rng: np.random.Generator) -> Embedding:
        """phi for these queries: a linear model's moments at its anchors, or else the loss at a sample of them.

        `size` is that of the coreset to come, which decides how much detail can be matched.
        """
        if queries is None and (form := self.linear_form(rows)) is not None:
            return Anchored(Anchors(form, rows, rng).polish(size), size, rng)
        regions = self.regions(rows, queries, rng)
        count = int(np.clip(2 * size, *QUERIES))
        chosen = Climbers.spread(regions, count, rng).queries()
        sample = subsample(rows, 256, rng)

        def values(block: Rows, part: slice) -> Array:
            return self.features(block, chosen[part])

        def worst(rows: Rows, core: Rows, rng: np.random.Generator) -> Callable[[Rows], Array]:
            gap, climbers = Gap(self, rows, core), Climbers.spread(regions, FEEDBACK_STARTS, rng)
            found, gaps = gap.climbed(climbers, gap.at(climbers.queries()), FEEDBACK_ROUNDS)
            return lambda block: self.features(block, np.where(np.isfinite(gaps)[:, None], found, chosen[0]))

        if regions[0].finite:
            return Features(values, sample, slack=LISTED_SLACK, controls=len(chosen))
        return Features(values, sample, slack=SAMPLED_SLACK, controls=CONTROLS, worst=worst)

    def features(self, rows: Rows, queries: Array) -> Array:
        """`values`, checked."""
        values = np.asarray(self.values(rows.X, rows.y, queries))
        name = type(self).__name__
        if values.shape != (len(rows), len(queries)):
            raise ValueError(f"loss {name} must return shape {(len(rows), len(queries))}, got {values.shape}")
        if not np.isfinite(values.sum()):
            raise ValueError(f"loss {name} is not finite for the row {rows.X[np.argmin(np.isfinite(values.sum(1)))]}")
        return values

    def starts(self, core: Rows) -> Array:
        """Queries at which this coreset's error is likely to peak: by default, the model that it trains."""
        return self.optimum(core, np.random.default_rng(0))[None] if self.has_optimum else np.empty((0, 0))

    def closed_form(self, rows: Rows, region: Region) -> Callable[[Rows], Array] | None:
        """If there is a formula for it, the function from a coreset to its worst query in the region."""
        return None

    def search(self, rows: Rows, rng: np.random.Generator) -> Callable[[Rows], tuple[float, Any]] | None:
        """If queries are not flat vectors, the function from a coreset to its largest gap, and the query there."""
        return None

    def stream_rows(self, size: int) -> int:
        """The fewest rows that a stream must keep for a coreset of this size to be chosen from them."""
        return size

    def bound(self, rows: Rows) -> Callable[[Rows], float] | None:
        """If there is one, the function from a coreset to a bound on |full sum - coreset sum| for all queries."""
        return None


def as_loss(loss: Any) -> Loss:
    if not isinstance(loss, Loss):
        raise ValueError(f"loss must be an instance of a Loss, such as Logistic(), got {loss!r}")
    return loss
