"""Second moments, as in principal component analysis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..data.leverage import design_whitener
from ..data.rows import Rows
from ..embeddings.base import Embedding
from ..embeddings.quadratic import SecondMoments, worst_query
from ..numerics.arrays import Array
from ..numerics.linalg import squared_norms
from ..queries import Queries, Region
from .base import Loss


@dataclass(frozen=True)
class Covariance(Loss):
    """(q.x)^2. Over the unit ball, the largest error is the spectral norm of the error in X^T X.

    By default the coreset also matches the whitened rows, so that a column in small units counts as much as any.
    """

    score: ClassVar[str] = "squared_norm"

    def values(self, X: Array, y: Array, queries: Array) -> Array:
        return np.square(X @ queries.T)

    def embed(self, rows: Rows, queries: Queries, size: int, rng: np.random.Generator) -> Embedding:
        if isinstance(queries, np.ndarray):
            return super().embed(rows, queries, size, rng)
        [region] = self.regions(rows, queries, rng)
        if queries is None:
            # Half of a row's squared length comes from its whitened form, and half from the row as it is.
            whiten = design_whitener(rows, self.design) / np.sqrt(rows.width)
            probes = rows.probes(1024)
            plain = np.eye(rows.width) / np.sqrt(rows.weights.sum() * probes.mean(squared_norms(probes.X)) or 1.0)
            region = Region(region.centers, np.linalg.qr(np.vstack([whiten.T, plain])).R.T)
        return SecondMoments(_frame(region), rows, size, rng)

    def closed_form(self, rows: Rows, region: Region) -> Callable[[Rows], Array] | None:
        return worst_query(rows, region, _frame(region))


def _frame(region: Region) -> Callable[[Rows], Array]:
    return lambda rows: np.column_stack([region.stretch(rows.X, adjoint=True), rows.X @ region.centers[0]])
