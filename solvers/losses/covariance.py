"""Second moments, as in principal component analysis."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..data.rows import Rows
from ..numerics.arrays import Array
from ..queries import Region
from .quadratic import Quadratic


@dataclass(frozen=True)
class Covariance(Quadratic):
    """(q.x)^2. Over the unit ball, the largest error is the spectral norm of the error in X^T X."""

    score: ClassVar[str] = "squared_norm"

    def values(self, X: Array, y: Array, queries: Array) -> Array:
        return np.square(X @ queries.T)

    def frame(self, rows: Rows, region: Region) -> Array:
        return np.column_stack([region.stretch(rows.X, adjoint=True), rows.X @ region.centers[0]])
