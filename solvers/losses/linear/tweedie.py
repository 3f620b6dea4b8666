"""Tweedie regression, for amounts that are often exactly zero, such as the cost of claims."""

from dataclasses import dataclass

import numpy as np

from ...data import checks
from ...numerics.arrays import Array
from .base import ABOVE_ZERO
from .deviance import Deviance


@dataclass(frozen=True)
class Tweedie(Deviance):
    """The integral of (u - y) / u^power from y to the mean m = exp(w.x + b).

    A power of 1 is `Poisson`, 2 is `Gamma` and 3 the inverse Gaussian. Below 2, y may be 0. Above 2, the loss is
    not convex.
    """

    power: float
    l2: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("power", self.power, or_zero=True)
        if self.power < 1:
            raise ValueError(f"power must be at least 1, got {self.power!r}; for normal errors use LeastSquares")

    @property
    def target_range(self) -> tuple[float, float]:
        return 0.0 if self.power < 2 else ABOVE_ZERO, np.inf

    def value(self, scores: Array, y: Array) -> Array:
        high, low, some = 2 - self.power, 1 - self.power, y > 0
        positive = np.where(some, y, 1)
        log_ratio = (scores - np.log(positive)) * some
        value = positive**high * (_integral_of_exp(high, log_ratio) - _integral_of_exp(low, log_ratio))
        return value if some.all() else np.where(some, value, np.exp(high * scores) / high)

    def slope(self, scores: Array, y: Array) -> Array:
        fitted, observed = self._parts(scores, y)
        return fitted - observed

    def curvature(self, scores: Array, y: Array) -> Array:
        fitted, observed = self._parts(scores, y)
        return np.abs((2 - self.power) * fitted + (self.power - 1) * observed)

    def _parts(self, scores: Array, y: Array) -> tuple[Array, Array]:
        """m^(2 - power) and y m^(1 - power). Where y is 0, the second must not overflow."""
        return np.exp((2 - self.power) * scores), y * np.exp((1 - self.power) * (y > 0) * scores)


def _integral_of_exp(rate: float, end: Array) -> Array:
    """Of exp(rate t), from 0 to `end`. It keeps its digits as the rate nears 0."""
    return np.expm1(rate * end) / rate if rate else end
