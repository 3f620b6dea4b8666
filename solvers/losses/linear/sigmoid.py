"""The sigmoid loss, a smooth count of mistakes."""

from dataclasses import dataclass
from typing import ClassVar

from ...embeddings.fitting import Smooth
from ...numerics.arrays import Array
from ...numerics.elementary import sigmoid
from .classifier import LinearClassifier
from .logistic import Logistic


@dataclass(frozen=True)
class Sigmoid(LinearClassifier):
    """1 / (1 + exp(y (w.x + b))). It is not convex, so its anchors are local optima."""

    rough: ClassVar[bool] = True
    relaxation: ClassVar[Smooth | None] = Logistic()

    def margin_loss(self, t: Array) -> Array:
        return sigmoid(-t)

    def margin_slope(self, t: Array) -> Array:
        return self.margin_terms(t)[1]

    def margin_terms(self, t: Array) -> tuple[Array, Array, Array]:
        wrong = sigmoid(-t)
        steepness = wrong * (1 - wrong)  # It bounds the size of the second derivative.
        return wrong, -steepness, steepness
