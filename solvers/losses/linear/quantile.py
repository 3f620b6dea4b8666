"""Quantile regression."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from ...data.rows import Rows
from ...embeddings.differences import Differences
from ...embeddings.fitting import Smooth
from ...numerics.arrays import Array
from .base import LinearModel


@dataclass(frozen=True)
class Quantile(LinearModel):
    """The pinball loss: level (y - w.x - b) for a target above the prediction, and 1 - level times the gap below."""

    level: float = 0.5
    l2: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.level, Real) or not 0 < self.level < 1:
            raise ValueError(f"level must be a number between 0 and 1, got {self.level!r}")

    def value(self, scores: Array, y: Array) -> Array:
        return self.slope(scores, y) * (scores - y)

    def slope(self, scores: Array, y: Array) -> Array:
        return (scores > y) - self.level

    def curvature(self, scores: Array, y: Array) -> Array:
        return np.zeros_like(scores)

    def linear_form(self, rows: Rows) -> Smooth:
        """All its curvature lies in the kink, which differences round off."""
        return Differences(self.value, self.l2, rough=True)
