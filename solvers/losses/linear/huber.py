"""Huber regression, which outliers in the target do not sway."""

from dataclasses import dataclass

import numpy as np

from ...data import checks
from ...embeddings.differences import LEAST_CURVATURE, Differences, newton_gain
from ...embeddings.fitting import Smooth
from ...numerics.arrays import Array
from .base import LinearModel

FEW = 0.05  # With a smaller share of the rows within delta, the loss is in effect the absolute error, kink and all.


@dataclass(frozen=True)
class Huber(LinearModel):
    """r^2 / 2 for a residual r = w.x + b - y within `delta`, and delta (|r| - delta / 2) beyond."""

    delta: float = 1.0
    l2: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("delta", self.delta)

    def value(self, scores: Array, y: Array) -> Array:
        slope = self.slope(scores, y)
        return slope * (scores - y - slope / 2)

    def slope(self, scores: Array, y: Array) -> Array:
        return np.clip(scores - y, -self.delta, self.delta)

    def curvature(self, scores: Array, y: Array) -> Array:
        size = np.abs(scores - y) / self.delta
        return np.where(size <= 1, 1, LEAST_CURVATURE / np.maximum(size, 1))

    def around(self, scores: Array, y: Array, shares: Array) -> Smooth:
        if shares @ (np.abs(scores[:, 0] - y) <= self.delta) >= FEW:
            return self
        return Differences(self.value, self.l2, rough=True).around(scores, y, shares)

    def scale(self, objective: float, slopes: Array, curvatures: Array, shares: Array) -> float:
        """The mean loss would not do: one far outlier can make it as large as it likes, and moves no fit."""
        return newton_gain(slopes, curvatures, shares, 0)
