"""What generalised linear models with the log link share."""

from dataclasses import replace

import numpy as np

from ...data.checks import MAX_VALUE
from ...data.rows import Rows
from ...embeddings.base import Embedding
from ...numerics.arrays import Array
from ...queries import Queries, Region
from .base import LinearModel

PERFECT = 1e-7  # A mean loss that counts as none, against the mean curvature.


class Deviance(LinearModel):
    """Half the deviance of y from the mean exp(w.x + b). scikit-learn's alpha is l2 over the total weight.

    For counts or costs over unequal exposures, y is the rate and the weight is the exposure.
    """

    def intercept(self, rows: Rows) -> float:
        return float(np.log(rows.mean(rows.y) or 1 / MAX_VALUE))

    def scale(self, objective: float, slopes: Array, curvatures: Array, shares: Array) -> float:
        return objective + PERFECT * float(shares @ curvatures[:, 0])

    def optimum(self, rows: Rows, rng: np.random.Generator) -> Array:
        if rows.y.any():
            return super().optimum(rows, rng)
        return np.append(np.zeros(rows.width), self.intercept(rows))

    def default_regions(self, rows: Rows, rng: np.random.Generator) -> list[Region]:
        return super().default_regions(_with_events(rows, rng), rng)

    def embed(self, rows: Rows, queries: Queries, size: int, rng: np.random.Generator) -> Embedding:
        phi = super().embed(_with_events(rows, rng), queries, size, rng)
        if not rows.y.any():
            phi.judge = None
        return phi


def _with_events(rows: Rows, rng: np.random.Generator) -> Rows:
    """The rows from which to find the models that matter.

    Targets that are all zero have no optimum, and a stream may yet bring others. Noise then stands in for them.
    """
    return rows if rows.y.any() else replace(rows, y=rng.exponential(size=len(rows)))
