"""What all linear models share. A new one gives its loss, slope and curvature in the score, a line each."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from ...data import checks
from ...data.rows import Rows
from ...embeddings.differences import best_constant
from ...embeddings.fitting import Smooth, column, scores_of
from ...numerics.arrays import Array
from ...numerics.linalg import with_intercept
from ...queries import Queries
from ..base import Loss

ABOVE_ZERO = float(np.nextafter(0, 1))  # The lower end of a range of targets that leaves out 0.


class LinearModel(Loss):
    """A loss of the score w.x + b. Training minimises its weighted sum plus l2 / 2 |w|^2, with a free intercept.

    A subclass is a frozen dataclass with the field `l2`. Its methods work entry by entry on `scores`, of shape
    (rows, outputs, queries), and `y`, of shape (rows, 1, 1). Only the softmax has more than one output.
    """

    l2: float

    target: ClassVar[str] = "number"
    score: ClassVar[str] = "sqrt_leverage"
    takes_sparse: ClassVar[bool] = True
    rough: ClassVar[bool] = False
    bounded_slope: ClassVar[bool] = False
    relaxation: ClassVar[Smooth | None] = None

    def __post_init__(self) -> None:
        checks.positive("l2", self.l2, or_zero=True)

    @abstractmethod
    def value(self, scores: Array, y: Array) -> Array:
        """The loss, which is never negative."""

    @abstractmethod
    def slope(self, scores: Array, y: Array) -> Array:
        """Its derivative in the score."""

    @abstractmethod
    def curvature(self, scores: Array, y: Array) -> Array:
        """Its second derivative, or a stand-in that is not negative."""

    def intercept(self, rows: Rows) -> Array | float:
        """The best score for all rows alike. By default it is searched for."""
        return best_constant(self.value, rows)

    @property
    def target_range(self) -> tuple[float, float]:
        """The least and the greatest target that the loss takes."""
        return -np.inf, np.inf

    @property
    def target_rule(self) -> str:
        """That range in words, for an error."""
        least, greatest = self.target_range
        limits = [] if least == -np.inf else ["above 0" if least == ABOVE_ZERO else f"at least {least:g}"]
        limits += [] if greatest == np.inf else [f"at most {greatest:g}"]
        return f"{' and '.join(limits)} for {type(self).__name__}"

    def first_refused(self, y: Array) -> int | None:
        """The position of the first target outside that range."""
        least, greatest = self.target_range
        outside = (y < least) | (y > greatest)
        return int(outside.argmax()) if outside.any() else None

    def outputs(self, classes: int) -> int:
        return 1

    def terms(self, scores: Array, y: Array) -> tuple[Array, Array, Array]:
        return self.value(scores, y), self.slope(scores, y), self.curvature(scores, y)

    def around(self, scores: Array, y: Array, shares: Array) -> Smooth:
        return self

    def scale(self, objective: float, slopes: Array, curvatures: Array, shares: Array) -> float:
        return objective

    def linear_form(self, rows: Rows) -> Smooth:
        return self

    def query_width(self, d: int, classes: int) -> int:
        return self.outputs(classes) * (d + 1)

    def check(self, rows: Rows, queries: Queries) -> None:
        super().check(rows, queries)
        if self.target == "number" and (row := self.first_refused(rows.y)) is not None:
            raise ValueError(f"y must be {self.target_rule}, but row {rows.positions[row]} is {rows.y[row]:g}")

    def values(self, X: Array, y: Array, queries: Array) -> Array:
        return self.value(scores_of(with_intercept(X), queries), column(y))[:, 0]

    def gradient(self, X: Array, y: Array, weights: Array, queries: Array) -> Array:
        Z = with_intercept(X)
        slopes = self.slope(scores_of(Z, queries), column(y))
        by_model = (slopes.reshape(len(y), -1).T @ (Z * weights[:, None])).reshape(-1, len(queries), Z.shape[1])
        return by_model.transpose(1, 0, 2).reshape(queries.shape)
