"""The array type and the compiler settings that the solvers share."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numba
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

TINY = 1e-300  # Stands in for zero in a denominator.


def jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, cache on disk and release the GIL, so that `parallel.each` can thread the calls.

    The cache does not see edits to a callee in another file: keep jitted callers and callees together.
    """
    fast = {"contract", "reassoc", "nsz", "nnan"}
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fast)(function)
