"""Time a call, leaving out what only a first call pays."""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

from numba.core import event

T = TypeVar("T")


def clocked(call: Callable[[], T]) -> tuple[float, T]:
    """The seconds that one call takes, and its result."""
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def warmed(call: Callable[[], T], *, always: bool = False) -> T:
    """The result of a call, made a second time if the first imported a module or had Numba compile or load code."""
    modules = len(sys.modules)
    with event.install_recorder("numba:compiler_lock") as compilations:
        result = call()
    if always or compilations.buffer or len(sys.modules) > modules:
        del result  # It must not count towards the second call's memory.
        return call()
    return result


def repeated(call: Callable[[], object], first: float, *, runs: int, within: float) -> list[float]:
    """The seconds of a first call and of further ones, up to `runs` in all or until they have taken `within`."""
    times = [first]
    while len(times) < runs and sum(times) < within:
        times.append(clocked(call)[0])
    return times
