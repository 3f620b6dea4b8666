"""The Laplace kernel."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...numerics.arrays import Array
from ...numerics.elementary import LOG2_E
from .radial import RadialKernel


@dataclass(frozen=True)
class LaplaceKernel(RadialKernel):
    """exp(-|x - q| / bandwidth), with the Euclidean distance."""

    root: ClassVar[bool] = True
    rate: ClassVar[float] = LOG2_E

    def attraction(self, values: Array) -> Array:
        distances = -np.log(values)
        # The kernel has a cusp at each row, where 0 serves as its gradient.
        return np.divide(values, distances * self.length**2, out=np.zeros_like(values), where=distances > 1e-6)
