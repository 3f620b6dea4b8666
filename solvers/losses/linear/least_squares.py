"""Linear regression."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...data.rows import Rows
from ...embeddings.base import ROWS_PER_PARAMETER, Embedding, easiest
from ...numerics.arrays import Array
from ...numerics.linalg import second_moment, typical_row, whitener, with_intercept
from ...queries import Queries, Region
from ..quadratic import Quadratic, SecondMoments

EASY_SHARES = (0.5, 0.15)  # Shares of the rows, smallest residuals first, to which a starved choice is also narrowed.


class _Regression(SecondMoments):
    """With about as few rows as columns the fit passes through every row, so it is better off without noisy ones."""

    def __init__(self, loss: "LeastSquares", rows: Rows, rng: np.random.Generator) -> None:
        [region] = loss.default_regions(rows, rng)
        super().__init__(lambda block: loss.frame(block, region), rows, rng)
        self._loss, self._rows, self._best = loss, rows, region.centers

    def shortlists(self, rows: Rows, size: int) -> list[Array]:
        if size >= ROWS_PER_PARAMETER * (rows.width + 1):
            return []
        losses = rows.per_row(lambda block: self._loss.values(block.X, block.y, self._best)[:, 0])
        return easiest(losses, np.zeros(len(rows), np.int8), EASY_SHARES, size)

    def regret(self, core: Rows) -> float:
        root = np.sqrt(core.weights)
        fit = np.linalg.lstsq(with_intercept(core.X) * root[:, None], core.y * root)[0][None]
        return float(self._rows.summed(lambda block: block.weights @ self._loss.values(block.X, block.y, fit)[:, 0]))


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

    def embed(self, rows: Rows, queries: Queries, rng: np.random.Generator) -> Embedding:
        return _Regression(self, rows, rng) if queries is None else super().embed(rows, queries, rng)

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
