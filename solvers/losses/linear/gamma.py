"""Gamma regression, for positive amounts whose spread grows with their mean."""

from dataclasses import dataclass

import numpy as np

from ...numerics.arrays import Array
from .base import ABOVE_ZERO
from .deviance import Deviance


@dataclass(frozen=True)
class Gamma(Deviance):
    """y / m - 1 - log(y / m), with the mean m = exp(w.x + b) and y > 0."""

    l2: float = 1.0

    target_range = (ABOVE_ZERO, np.inf)

    def value(self, scores: Array, y: Array) -> Array:
        log_ratio = np.log(y) - scores
        return np.expm1(log_ratio) - log_ratio

    def slope(self, scores: Array, y: Array) -> Array:
        return 1 - y * np.exp(-scores)

    def curvature(self, scores: Array, y: Array) -> Array:
        return y * np.exp(-scores)
