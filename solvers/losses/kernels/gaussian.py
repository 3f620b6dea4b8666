"""The Gaussian kernel."""

from dataclasses import dataclass
from typing import ClassVar

from ...numerics.arrays import Array
from ...numerics.elementary import LOG2_E
from .radial import RadialKernel


@dataclass(frozen=True)
class GaussianKernel(RadialKernel):
    """exp(-|x - q|^2 / (2 bandwidth^2))."""

    root: ClassVar[bool] = False
    rate: ClassVar[float] = (LOG2_E / 2) ** 0.5

    def attraction(self, values: Array) -> Array:
        return values / self.length**2
