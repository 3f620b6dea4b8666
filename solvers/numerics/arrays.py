"""The array type and the compiler settings that the solvers share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeAlias

import numba
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

TINY = 1e-300  # Stands in for zero in a denominator.


def jit(
    function: Callable[..., Any], fastmath: tuple[str, ...] = ("contract", "reassoc", "nsz", "nnan")
) -> Callable[..., Any]:
    """Compile on first use, cache on disk and release the GIL, so that `parallel.each` can thread the calls.

    The cache does not see edits to a callee in another file: keep jitted callers and callees together.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy", fastmath=set(fastmath))(function)
    with suppress(RuntimeError):  # No folder can hold the cache, so each process compiles for itself.
        compiled.enable_caching()
    return compiled
