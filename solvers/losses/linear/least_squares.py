"""Linear regression."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...data.leverage import design_whitener
from ...data.rows import Rows
from ...embeddings.base import Embedding
from ...embeddings.judge import Judge
from ...embeddings.quadratic import SecondMoments, worst_query
from ...numerics.arrays import Array
from ...numerics.linalg import typical_row, with_intercept
from ...queries import Queries, Region
from .base import LinearModel


@dataclass(frozen=True)
class LeastSquares(LinearModel):
    """(w.x + b - y)^2.

    Matching the second moments of (x, 1, y) serves every (w, b), so it needs no anchors. The additive error grows
    with the query, so it is measured over the models whose loss is at most twice the least. Sparse rows may be too wide
    for their moments, and get anchors like any other linear model.
    """

    l2: ClassVar[float] = 0.0  # type: ignore[misc]
    score: ClassVar[str] = "leverage"

    def value(self, scores: Array, y: Array) -> Array:
        return np.square(scores - y)

    def slope(self, scores: Array, y: Array) -> Array:
        return 2 * (scores - y)

    def curvature(self, scores: Array, y: Array) -> Array:
        return np.full_like(scores, 2.0)

    def design(self, rows: Rows) -> Array:
        return with_intercept(rows.X if rows.is_sparse else np.column_stack([rows.X, rows.y]))

    def optimum(self, rows: Rows, rng: np.random.Generator) -> Array:
        return super().optimum(rows, rng) if rows.is_sparse else _best_models(rows).centers[0]

    def default_regions(self, rows: Rows, rng: np.random.Generator) -> list[Region]:
        return super().default_regions(rows, rng) if rows.is_sparse else [_best_models(rows)]

    def embed(self, rows: Rows, queries: Queries, size: int, rng: np.random.Generator) -> Embedding:
        if isinstance(queries, np.ndarray) or rows.is_sparse:
            return super().embed(rows, queries, size, rng)
        [region] = self.regions(rows, queries, rng)
        phi = SecondMoments(_frame(region), rows, size, rng)
        if queries is None:
            phi.judge = _LeastSquaresJudge(region)
        return phi

    def closed_form(self, rows: Rows, region: Region) -> Callable[[Rows], Array] | None:
        return None if rows.is_sparse else worst_query(rows, region, _frame(region))


def _frame(region: Region) -> Callable[[Rows], Array]:
    def frame(rows: Rows) -> Array:
        Z = with_intercept(rows.X)
        return np.column_stack([region.stretch(Z, adjoint=True), Z @ region.centers[0] - rows.y])

    return frame


def _best_models(rows: Rows) -> Region:
    """The weighted least-squares fit, and the ellipsoid of models with at most twice its loss.

    Whitening (x, 1, y) gives both: the last column of a triangular whitener is (-fit, 1) over the residual's norm.
    """
    probes = rows.probes(256)
    center, middle = typical_row(probes.X), typical_row(probes.y)
    whiten = design_whitener(rows, lambda block: np.column_stack([with_intercept(block.X, center), block.y - middle]))
    best = -whiten[:-1, -1] / whiten[-1, -1]
    # A perfect fit would leave no room at all, so the least loss counts as a millionth of the variance or more.
    least = max(whiten[-1, -1] ** -2, 1e-6 * float(rows.weights @ (rows.y - middle) ** 2))
    shape = whiten[:-1, :-1] * np.sqrt(least)
    best[-1] += middle - best[:-1] @ center
    shape[-1] -= center @ shape[:-1]
    return Region(best[None], shape)


@dataclass(frozen=True, eq=False)
class _LeastSquaresJudge(Judge):
    """In the region's coordinates, the excess loss of a model is its squared length."""

    region: Region

    @property
    def parameters(self) -> int:
        return self.region.centers.size

    def losses(self, rows: Rows) -> Array:
        return rows.per_row(lambda block: (with_intercept(block.X) @ self.region.centers[0] - block.y) ** 2)

    def regret(self, core: Rows) -> float:
        """Too few rows leave a choice of fits, of which users' tools take the shortest."""
        root = np.sqrt(core.weights)
        if len(core) > self.parameters:
            fit = _best_models(core).centers[0]
        else:
            fit = np.linalg.lstsq(with_intercept(core.X) * root[:, None], core.y * root)[0]
        return float(np.sum(np.linalg.solve(self.region.shape, fit - self.region.centers[0]) ** 2))
