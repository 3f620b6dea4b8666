"""Poisson regression, for counts and rates."""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from ...numerics.arrays import Array
from .deviance import Deviance


@dataclass(frozen=True)
class Poisson(Deviance):
    """m - y + y log(y / m), with the mean m = exp(w.x + b) and y >= 0."""

    l2: float = 1.0

    target_range = (0.0, np.inf)

    def value(self, scores: Array, y: Array) -> Array:
        return np.maximum(np.exp(scores) - y * scores + (xlogy(y, y) - y), 0)  # Rounding may leave less than 0.

    def slope(self, scores: Array, y: Array) -> Array:
        return np.exp(scores) - y

    def curvature(self, scores: Array, y: Array) -> Array:
        return np.exp(scores)
