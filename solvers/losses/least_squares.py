"""Linear regression."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..arrays import Array
from ..linalg import second_moment, typical_row, whitener, with_intercept
from ..queries import Region
from ..rows import Rows
from .quadratic import Quadratic


@dataclass(frozen=True)
class LeastSquares(Quadratic):
    """(w.x + b - y)^2.

    Matching the second moments of (x, 1, y) serves every (w, b). The additive error grows with the
    query, so it is measured over the models whose loss is at most twice the least.
    """

    target: ClassVar[str] = "number"
    score: ClassVar[str] = "leverage"

    def values(self, X: Array, y: Array, queries: Array) -> Array:
        return np.square(with_intercept(X) @ queries.T - y[:, None])

    def design(self, rows: Rows) -> Array:
        return with_intercept(np.column_stack([rows.X, rows.y]))

    def frame(self, rows: Rows, region: Region) -> Array:
        Z = with_intercept(rows.X)
        return np.column_stack([region.stretch(Z, adjoint=True), Z @ region.centers[0] - rows.y])

    def optimum(self, rows: Rows, rng: np.random.Generator) -> Array:
        return self.default_regions(rows, rng)[0].centers[0]

    def default_regions(self, rows: Rows, rng: np.random.Generator) -> list[Region]:
        center = typical_row(self.design(rows.probes(256))[:, :-1])
        moments = rows.summed(lambda block: second_moment(self.design(block) - np.append(center, 0), block.weights))
        inputs = np.r_[: rows.width, -1]
        whiten = whitener(moments[np.ix_(inputs, inputs)])
        explained = whiten.T @ moments[inputs, -2]
        best = whiten @ explained
        # A perfect fit would leave no room at all, so the least loss counts as a millionth of the variance or more.
        least = max(moments[-2, -2] - explained @ explained, 1e-6 * moments[-2, -2]) or moments[-1, -1]
        shape = whiten * np.sqrt(least)
        best[-1] += center[-1] - best[:-1] @ center[:-1]
        shape[-1] -= center[:-1] @ shape[:-1]
        return [Region(best[None], shape)]
