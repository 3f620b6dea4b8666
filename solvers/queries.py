"""Query sets: the models, centres or points on which a coreset must match the full sum."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .data import checks
from .numerics.arrays import TINY, Array


@dataclass(frozen=True, eq=False)
class Ball:
    """The queries within `radius` of `center` (default: the origin), in the data's own coordinates."""

    radius: float
    center: Any = None

    def __post_init__(self) -> None:
        checks.positive("radius", self.radius)
        if self.center is not None:
            object.__setattr__(self, "center", checks.as_numbers("center", np.ravel(self.center), 1).astype(float))


@dataclass(frozen=True)
class PilotBall:
    """The queries within `radius` of the optimum, as estimated from a sample that no seed changes."""

    radius: float

    def __post_init__(self) -> None:
        checks.positive("radius", self.radius)


Queries: TypeAlias = Ball | PilotBall | Array | None


def as_queries(queries: Any) -> Queries:
    """Check a query set. An explicit array becomes one flat query a row."""
    if queries is None or isinstance(queries, Ball | PilotBall):
        return queries
    if np.ndim(queries) < 2 or not np.size(queries):
        raise ValueError(f"queries must be a Ball, a PilotBall or an array with one query a row, got {queries!r}")
    return checks.as_numbers("queries", np.reshape(queries, (len(queries), -1)), 2).astype(float)


@dataclass(frozen=True, eq=False)
class Region:
    """The queries c + shape @ v, for c among `centers` and |v| <= 1.

    Every query set is a list of these. `shape` is a radius, or a dense or sparse matrix that is applied to each
    stretch of its own length (each class's model, say). A radius of 0 leaves the centres alone.
    """

    centers: Array
    shape: Any = 0.0

    def stretch(self, offsets: Array, *, adjoint: bool = False) -> Array:
        """shape @ v for each row v, or shape.T @ v."""
        if np.isscalar(self.shape):
            return offsets * self.shape
        matrix = self.shape if adjoint else self.shape.T
        return (offsets.reshape(-1, matrix.shape[0]) @ matrix).reshape(offsets.shape)

    @property
    def finite(self) -> bool:
        return bool(np.isscalar(self.shape) and self.shape == 0)

    def spread(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Centres and offsets of queries that cover the region: several centres themselves, or points around one.

        Half lie on the surface, where the error of a linear model peaks, and half fill the volume.
        """
        if len(self.centers) > 1 or self.finite:
            return self.centers, np.zeros_like(self.centers)
        width = self.centers.shape[1]
        radii = np.minimum(2 * rng.random((count, 1)), 1) ** (1 / width)
        return np.repeat(self.centers, count, axis=0), unit(rng.normal(size=(count, width))) * radii

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        centers, offsets = self.spread(count, rng)
        return centers + self.stretch(offsets)


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), TINY)
