"""The hinge loss of support vector machines."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...numerics.arrays import Array
from ...numerics.elementary import sigmoid, softplus
from .classifier import LinearClassifier

BLUR = 0.04  # Anchors see the kink spread over this much margin: about how far a sample's fit moves it.


@dataclass(frozen=True)
class Hinge(LinearClassifier):
    """max(0, 1 - y (w.x + b))."""

    rough: ClassVar[bool] = True

    def margin_loss(self, t: Array) -> Array:
        return np.maximum(1 - t, 0)

    def margin_slope(self, t: Array) -> Array:
        return np.where(t < 1, -1.0, 0.0)

    def margin_terms(self, t: Array) -> tuple[Array, Array, Array]:
        shortfall = (1 - t) / BLUR
        inside = sigmoid(shortfall)
        return BLUR * softplus(shortfall), -inside, inside * (1 - inside) / BLUR
