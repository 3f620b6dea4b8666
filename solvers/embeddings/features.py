"""phi as the loss at a finite list of queries."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from ..linalg import squared_norms
from ..rows import Rows
from .base import MASS, Embedding

LARGEST = 1e12  # Coordinates are clipped here, so that weighted inner products fit in float32.


class Features(Embedding):
    """phi(x) = (f(x, q_1) - mean_1, ..., f(x, q_m) - mean_m, constant), scaled to a typical norm of 1.

    The total weight is restored at the end, so the part of the loss that all rows share is free.
    """

    def __init__(self, values: Callable[[Rows], Array], sample: Rows, *, slack: float) -> None:
        losses = values(sample)
        self._values = values
        self._mean = np.average(losses, axis=0, weights=sample.weights)
        typical = np.average(np.sqrt(squared_norms(losses - self._mean)), weights=sample.weights)
        self._scale = 1 / typical if typical > 1e-12 * np.abs(self._mean).max() else 1.0
        self.width = losses.shape[1] + 1
        self.slack = slack

    def lift(self, rows: Rows) -> Array:
        losses = self._values(rows) - self._mean
        losses *= self._scale
        points = np.empty((len(rows), self.width), np.float32)
        np.clip(losses, -LARGEST, LARGEST, out=points[:, :-1], casting="same_kind")
        points[:, -1] = MASS
        return points

    def gram(self, a: Array, b: Array) -> Array:
        return a @ b.T

    def squared_norms(self, points: Array) -> Array:
        return squared_norms(points)

    def total(self, points: Array, weights: Array) -> Array:
        return np.einsum("i,ij->j", weights, points)

    def project(self, total: Array, points: Array) -> Array:
        return np.einsum("ij,j->i", points, total)
