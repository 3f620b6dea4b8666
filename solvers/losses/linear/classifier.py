"""What linear classifiers share. A subclass gives its loss as a function of the margin y (w.x + b)."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...data import checks
from ...data.rows import Rows
from ...embeddings import anchors
from ...embeddings.anchored import Anchored
from ...embeddings.base import Embedding
from ...numerics.arrays import Array
from ...numerics.linalg import with_intercept
from ...queries import Queries, Region
from ..base import Loss


@dataclass(frozen=True)
class LinearClassifier(Loss):
    """The training objective is sum w_i f(x_i, q) + l2 / 2 |w|^2. The intercept is not penalised.

    *Scores* w.x + b have the shape (rows, outputs, queries), with one output for two classes.
    """

    l2: float = 1.0

    target: ClassVar[str] = "class"
    score: ClassVar[str] = "lewis"
    rough: ClassVar[bool] = False  # Whether `margin_terms` gives a stand-in, and not the true derivatives.

    def __post_init__(self) -> None:
        checks.positive("l2", self.l2, or_zero=True)

    @abstractmethod
    def margin_loss(self, t: Array) -> Array:
        """The loss at the margin t."""

    @abstractmethod
    def margin_slope(self, t: Array) -> Array:
        """Its derivative."""

    @abstractmethod
    def margin_terms(self, t: Array) -> tuple[Array, Array, Array]:
        """Value, slope and a positive curvature: of the loss, or of a smooth stand-in for it."""

    def outputs(self, classes: int) -> int:
        if classes > 2:
            raise ValueError(f"y has {classes} classes, but {type(self).__name__} takes two; Logistic takes more")
        return 1

    def query_width(self, d: int, classes: int) -> int:
        return self.outputs(classes) * (d + 1)

    def value(self, scores: Array, y: Array) -> Array:
        return self.margin_loss(scores * _signs(y))[:, 0]

    def slope(self, scores: Array, y: Array) -> Array:
        signs = _signs(y)
        return self.margin_slope(scores * signs) * signs

    def terms(self, scores: Array, y: Array) -> tuple[Array, Array, Array]:
        """Value, and slope and curvature along each output."""
        signs = _signs(y)
        value, slope, curvature = self.margin_terms(scores * signs)
        return value[:, 0], slope * signs, curvature

    def values(self, X: Array, y: Array, queries: Array) -> Array:
        return self.value(anchors.scores_of(with_intercept(X), queries), y)

    def gradient(self, X: Array, y: Array, weights: Array, queries: Array) -> Array:
        Z = with_intercept(X)
        slopes = self.slope(anchors.scores_of(Z, queries), y)
        return np.tensordot(slopes, Z * weights[:, None], (0, 0)).transpose(1, 0, 2).reshape(queries.shape)

    def features(self, rows: Rows, queries: Array) -> Array:
        return self.values(rows.X, rows.y, queries)

    def design(self, rows: Rows) -> Array:
        return with_intercept(rows.X)

    def optimum(self, rows: Rows, rng: np.random.Generator) -> Array:
        return anchors.Anchors(self, rows, rng).regions()[0].centers[0]

    def default_regions(self, rows: Rows, rng: np.random.Generator) -> list[Region]:
        return anchors.Anchors(self, rows, rng).regions()

    def embed(self, rows: Rows, queries: Queries, rng: np.random.Generator) -> Embedding:
        if queries is None:
            return Anchored(anchors.Anchors(self, rows, rng), rng)
        if rows.classes == 1:  # A stream may yet bring a lower or a higher label, so serve both signs.
            [region] = self.regions(rows, queries, rng)
            if region.centers.any():
                sample = region.sample(256, rng)
                queries = np.concatenate([sample, -sample])
        return super().embed(rows, queries, rng)


def _signs(y: Array) -> Array:
    return (2.0 * y - 1)[:, None, None]
