"""What linear classifiers share. A subclass gives its loss as a function of the margin y (w.x + b)."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...data.rows import Rows
from ...embeddings.base import Embedding
from ...numerics.arrays import Array
from ...queries import Queries
from .base import LinearModel

SEPARATED = 1e-7  # A mean loss that counts as none. Without a penalty, separable classes have no optimum.


@dataclass(frozen=True)
class LinearClassifier(LinearModel):
    """A linear model of two classes, with y = -1 for the lesser label and +1 for the greater."""

    l2: float = 1.0

    target: ClassVar[str] = "class"
    score: ClassVar[str] = "lewis"
    bounded_slope: ClassVar[bool] = True

    @abstractmethod
    def margin_loss(self, t: Array) -> Array:
        """The loss at the margin t."""

    @abstractmethod
    def margin_slope(self, t: Array) -> Array:
        """Its derivative."""

    @abstractmethod
    def margin_terms(self, t: Array) -> tuple[Array, Array, Array]:
        """Value, slope and a positive curvature: of the loss or, if it is `rough`, of a smooth stand-in for it."""

    def outputs(self, classes: int) -> int:
        if classes > 2:
            raise ValueError(f"y has {classes} classes, but {type(self).__name__} takes two; Logistic takes more")
        return 1

    def intercept(self, rows: Rows) -> Array | float:
        return 0.0  # A start that leans to the larger class would trap a loss that is not convex.

    def scale(self, objective: float, slopes: Array, curvatures: Array, shares: Array) -> float:
        return objective + SEPARATED

    def value(self, scores: Array, y: Array) -> Array:
        return self.margin_loss(scores * _signs(y))

    def slope(self, scores: Array, y: Array) -> Array:
        signs = _signs(y)
        return self.margin_slope(scores * signs) * signs

    def curvature(self, scores: Array, y: Array) -> Array:
        return self.terms(scores, y)[2]

    def terms(self, scores: Array, y: Array) -> tuple[Array, Array, Array]:
        signs = _signs(y)
        value, slope, curvature = self.margin_terms(scores * signs)
        return value, slope * signs, curvature

    def features(self, rows: Rows, queries: Array) -> Array:
        return self.values(rows.X, rows.y, queries)  # They are always finite, so the check would be wasted.

    def embed(self, rows: Rows, queries: Queries, size: int, rng: np.random.Generator) -> Embedding:
        if queries is not None and rows.classes == 1:  # A stream may yet bring a lower or a higher label.
            [region] = self.regions(rows, queries, rng)
            if region.centers.any():
                sample = region.sample(256, rng)
                queries = np.concatenate([sample, -sample])
        return super().embed(rows, queries, size, rng)


def _signs(y: Array) -> Array:
    return 2.0 * y - 1
